# A project that uses the library.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(cleat GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_COMMIT})
    FetchContent_MakeAvailable(cleat)
else()
    find_package(cleat REQUIRED COMPONENTS library)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE cleat::cleat)
