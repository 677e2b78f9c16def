if(WIN32)
    return()
endif()

add_library(cleat-test-support STATIC command.cpp temporary_directory.cpp)
target_include_directories(cleat-test-support PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
