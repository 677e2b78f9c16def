find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
    message(STATUS "Google Benchmark is not installed, so cleat-bench is left out")
    return()
endif()

add_executable(cleat-bench continuation.cpp latency.cpp launch.cpp main.cpp)
target_link_libraries(cleat-bench PRIVATE cleat::cleat benchmark::benchmark)

# Each peer is measured through its own interface, from its own file.
function(cleat_add_peer name header)
    find_path(${name}_INCLUDE_DIR ${header} HINTS ${OpenCL_INCLUDE_DIRS})
    if(${name}_INCLUDE_DIR)
        target_sources(cleat-bench PRIVATE launch_${name}.cpp)
        target_include_directories(cleat-bench SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
    else()
        message(STATUS "${header} is not installed, so launch/${name} is left out")
    endif()
endfunction()
cleat_add_peer(opencl_hpp CL/opencl.hpp)
cleat_add_peer(boost_compute boost/compute/core.hpp)

# Only that the benchmarks run and get the right results: no test asserts a time.
include(${PROJECT_SOURCE_DIR}/tests/library/drivers.cmake)
cleat_add_driver_test(bench.results pocl $<TARGET_FILE:cleat-bench> --benchmark_min_time=0.01)
