# PoCL is the usual CPU driver, and Rusticl is the one that runs nothing unflushed.
set(CLEAT_TEST_DRIVERS pocl rusticl)
set(CLEAT_CHECK_COMMAND $<TARGET_FILE:cleat-cli> check --require-calls --fail-on warning --)

# GoogleTest passes when its filter selects nothing, or all that it selects is skipped.
set(CLEAT_NO_TEST_RAN "PASSED  . 0 tests")

# Adds the test NAME.DRIVER, which runs a command with only that driver visible.
function(cleat_add_driver_test name driver)
    add_test(NAME ${name}.${driver} COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${ARGN})
    set(environment
        OCL_ICD_VENDORS=/etc/OpenCL/vendors/${driver}.icd
        RUSTICL_ENABLE=llvmpipe
        CLEAT_DEVICE=
        CLEAT_CACHE_DIR=${PROJECT_BINARY_DIR}/program-cache)
    set_tests_properties(${name}.${driver} PROPERTIES
        TIMEOUT 240 ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "${CLEAT_NO_TEST_RAN}")
endfunction()

# Adds the layer cleat-NAME-layer, from NAME_layer.cpp.
function(cleat_add_test_layer name)
    add_library(cleat-${name}-layer SHARED ${name}_layer.cpp ${PROJECT_SOURCE_DIR}/tests/library/layer_entry.cpp)
    target_compile_definitions(cleat-${name}-layer PRIVATE CL_TARGET_OPENCL_VERSION=300)
    target_link_libraries(cleat-${name}-layer PRIVATE OpenCL::OpenCL Threads::Threads)
endfunction()
