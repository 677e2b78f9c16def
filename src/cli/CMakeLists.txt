find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp ../protocol/mailbox.cpp ../protocol/options.cpp)
add_executable(cleat-cli ${cli_sources})
set_target_properties(cleat-cli PROPERTIES OUTPUT_NAME cleat UNITY_BUILD_BATCH_SIZE 0)
# Nothing here is hot, and -O3 makes the option parser slow to build.
target_compile_options(cleat-cli PRIVATE $<$<CONFIG:Release>:-O1>)
# Only OpenCL's headers: `cleat doctor` must run where the loader is missing.
target_include_directories(cleat-cli SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(cleat-cli PRIVATE cleat-report CLI11::CLI11 ${CMAKE_DL_LIBS})
if(TARGET cleat-check)
    add_dependencies(cleat-cli cleat-check cleat-rewrite)
endif()

add_executable(cleat-demo demo/demo.c)
target_compile_options(cleat-demo PRIVATE -g -O0)
target_link_libraries(cleat-demo PRIVATE OpenCL::OpenCL)
