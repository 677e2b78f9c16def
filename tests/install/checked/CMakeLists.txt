# A project in C, which wants only cleat_add_test().
cmake_minimum_required(VERSION 3.25)
project(checked C)
enable_testing()

if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(cleat GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_COMMIT})
    FetchContent_MakeAvailable(cleat)
else()
    find_package(cleat REQUIRED)
endif()

cleat_add_test(NAME passes-when-correct COMMAND leaky)
cleat_add_test(NAME passes-with-options COMMAND $<TARGET_FILE:leaky> leak OPTIONS --disable leak)
cleat_add_test(NAME passes-in-directory COMMAND sh -c "test -f leaky.c && \"$0\"" $<TARGET_FILE:leaky>
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
cleat_add_test(NAME "passes with odd words"
    COMMAND sh -c [[test "$#|$1|$2|$3" = "3||a;b|c \"d\"" && "$0"]] $<TARGET_FILE:leaky> "" "a;b" "c \"d\"")
cleat_add_test(NAME leaks COMMAND leaky leak)
cleat_add_test(NAME no-calls COMMAND true)

find_package(OpenCL REQUIRED)
add_executable(leaky leaky.c)
target_compile_options(leaky PRIVATE -g)
target_link_libraries(leaky PRIVATE OpenCL::OpenCL)
