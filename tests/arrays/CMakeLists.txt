include(${PROJECT_SOURCE_DIR}/tests/library/drivers.cmake)

cleat_add_test_layer(traffic)

# Suites named Layer* run under the traffic layer, and Refused* provoke errors in the driver.
file(GLOB suites CONFIGURE_DEPENDS *_test.cpp)
add_executable(array-tests ${suites})
target_include_directories(array-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(array-tests PRIVATE cleat::cleat cleat-traffic-layer GTest::gtest_main)
target_compile_options(array-tests PRIVATE -O0 -fno-sanitize=undefined -Wno-psabi)
set_target_properties(array-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# Adds the test NAME.DRIVER, with more of an environment.
function(cleat_add_array_test name driver environment)
    cleat_add_driver_test(${name} ${driver} ${ARGN})
    set_property(TEST ${name}.${driver} APPEND PROPERTY ENVIRONMENT ${environment})
endfunction()

set(program $<TARGET_FILE:array-tests>)
set(contract ${program} --gtest_filter=-Layer*:Refused*)
set(layer OPENCL_LAYERS=$<TARGET_FILE:cleat-traffic-layer>)
cleat_add_driver_test(arrays.contract pocl ${contract})
cleat_add_driver_test(arrays.refused pocl ${program} --gtest_filter=Refused*)
cleat_add_array_test(arrays.faults pocl ${layer} ${program} --gtest_filter=Layer*)
cleat_add_array_test(arrays.pinned pocl "${layer};CLEAT_TEST_SEPARATE_MEMORY=1"
    ${program} --gtest_filter=ContextCopies.*:Eviction.*)

set(all_drivers OCL_ICD_VENDORS=/etc/OpenCL/vendors/)
if(CLEAT_CHECKER)
    cleat_add_array_test(arrays.contract.checked mixed ${all_drivers} ${CLEAT_CHECK_COMMAND} ${contract})
else()
    cleat_add_array_test(arrays.contract mixed ${all_drivers} ${contract})
endif()
if(NOT CMAKE_CROSSCOMPILING)
    cleat_add_array_test(example.stencil mixed ${all_drivers}
        ${CMAKE_COMMAND} -DEXAMPLE=$<TARGET_FILE:example-stencil> -P ${CMAKE_CURRENT_SOURCE_DIR}/same_checksum.cmake)
endif()

add_test(NAME arrays.compile COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
    -I${PROJECT_SOURCE_DIR}/include -I${OpenCL_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/wrong_use.cpp)
set_tests_properties(arrays.compile PROPERTIES TIMEOUT 120
    PASS_REGULAR_EXPRESSION "error: [^\n]*argument 1 .* another element type" FAIL_REGULAR_EXPRESSION "error: .*error: ")
