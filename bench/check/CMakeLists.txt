add_executable(cleat-check-load load.cpp)
target_compile_definitions(cleat-check-load PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_compile_options(cleat-check-load PRIVATE -g)
target_link_libraries(cleat-check-load PRIVATE OpenCL::OpenCL Threads::Threads)

# Only that each load runs clean: no test asserts a time.
foreach(load launches threads stream queues ranges unordered-ranges uploads)
    add_test(NAME bench.check.${load} COMMAND cleat-cli check --fail-on warning -- $<TARGET_FILE:cleat-check-load> ${load} 2000)
    set_tests_properties(bench.check.${load} PROPERTIES TIMEOUT 120 ENVIRONMENT OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd)
endforeach()

add_executable(cleat-check-growth growth.cpp ${PROJECT_SOURCE_DIR}/tests/check/scenarios/world.cpp)
target_include_directories(cleat-check-growth PRIVATE ${PROJECT_SOURCE_DIR}/tests/check)
target_compile_definitions(cleat-check-growth PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(cleat-check-growth PRIVATE OpenCL::OpenCL)
foreach(load fan-in polled-stream queue-for-each-step live-queues windows columns held-callbacks open-maps)
    add_test(NAME bench.growth.${load} COMMAND cleat-cli check --fail-on warning -- $<TARGET_FILE:cleat-check-growth> ${load} 300)
    set_tests_properties(bench.growth.${load} PROPERTIES TIMEOUT 120 ENVIRONMENT OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd)
endforeach()
