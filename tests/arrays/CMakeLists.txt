include(${PROJECT_SOURCE_DIR}/tests/library/drivers.cmake)

add_library(cleat-traffic-layer SHARED traffic_layer.cpp)
target_compile_definitions(cleat-traffic-layer PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(cleat-traffic-layer PRIVATE OpenCL::OpenCL Threads::Threads)

# Suites named Layer* run under the traffic layer, and Refused* provoke errors in the driver.
file(GLOB suites CONFIGURE_DEPENDS *_test.cpp)
add_executable(array-tests ${suites})
target_include_directories(array-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(array-tests PRIVATE cleat::cleat cleat-traffic-layer GTest::gtest_main)
target_compile_options(array-tests PRIVATE -O0 -fno-sanitize=undefined -Wno-psabi)
set_target_properties(array-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

set(contract $<TARGET_FILE:array-tests> --gtest_filter=-Layer*:Refused*)
set(layered ${CMAKE_COMMAND} -E env OPENCL_LAYERS=$<TARGET_FILE:cleat-traffic-layer>)
cleat_add_driver_test(arrays.contract pocl ${contract})
cleat_add_driver_test(arrays.faults pocl ${layered} $<TARGET_FILE:array-tests> --gtest_filter=Layer*:Refused*)
cleat_add_driver_test(arrays.pinned pocl ${layered} CLEAT_TEST_SEPARATE_MEMORY=1
    $<TARGET_FILE:array-tests> --gtest_filter=ContextCopies.*:Eviction.*)

# Adds the test NAME.mixed, which sees all drivers at once.
function(cleat_add_mixed_test name)
    cleat_add_driver_test(${name} mixed ${CMAKE_COMMAND} -E env --unset=OCL_ICD_VENDORS ${ARGN})
endfunction()
if(CLEAT_CHECKER)
    cleat_add_mixed_test(arrays.contract.checked ${CLEAT_CHECK_COMMAND} ${contract})
else()
    cleat_add_mixed_test(arrays.contract ${contract})
endif()
cleat_add_mixed_test(example.stencil ${CMAKE_COMMAND} -DEXAMPLE=$<TARGET_FILE:example-stencil>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/same_checksum.cmake)

add_test(NAME arrays.compile COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
    -I${PROJECT_SOURCE_DIR}/include -I${OpenCL_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/wrong_use.cpp)
set_tests_properties(arrays.compile PROPERTIES TIMEOUT 120
    PASS_REGULAR_EXPRESSION "error: [^\n]*argument 1 .* another element type" FAIL_REGULAR_EXPRESSION "error: .*error: ")
