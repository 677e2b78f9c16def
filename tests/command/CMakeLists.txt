find_package(nlohmann_json REQUIRED)

function(add_subject name source optimization)
    add_executable(${name} programs/${source})
    target_compile_options(${name} PRIVATE -g ${optimization})
    target_link_options(${name} PRIVATE LINKER:--build-id)
    target_link_libraries(${name} PRIVATE OpenCL::OpenCL)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_subject(command-subject subject.c -O0)
add_subject(command-subject-optimized subject.c -O2)
target_link_options(command-subject-optimized PRIVATE -no-pie)
add_subject(command-subject-recorded recorded.c -O0)
add_subject(command-service service.c -O0)
add_subject(command-workloads workloads.c -O0)
add_subject(command-confined confined.c -O0)
add_subject(command-subject-bindings bindings.cpp -O1)

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(command-tests ${test_sources} ${PROJECT_SOURCE_DIR}/src/check/record/census_keeper.cpp
    ${PROJECT_SOURCE_DIR}/src/cli/run/ended_processes.cpp)
set_target_properties(command-tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} UNITY_BUILD_BATCH_SIZE 0)
# Most of these tests' cost is their build.
target_compile_options(command-tests PRIVATE -O0 -fno-sanitize=undefined)
target_compile_definitions(command-tests PRIVATE
    CLEAT_COMMAND="$<TARGET_FILE:cleat-cli>"
    CLEAT_CHECKER="$<TARGET_FILE:cleat-check>"
    CLEAT_DEMO="$<TARGET_FILE:cleat-demo>"
    CLEAT_SUBJECT="$<TARGET_FILE:command-subject>"
    CLEAT_OPTIMIZED_SUBJECT="$<TARGET_FILE:command-subject-optimized>"
    CLEAT_BINDINGS_SUBJECT="$<TARGET_FILE:command-subject-bindings>"
    CLEAT_RECORDED_SUBJECT="$<TARGET_FILE:command-subject-recorded>"
    CLEAT_SERVICE="$<TARGET_FILE:command-service>"
    CLEAT_WORKLOADS="$<TARGET_FILE:command-workloads>"
    CLEAT_CONFINED="$<TARGET_FILE:command-confined>"
    CLEAT_RELEASED="${CMAKE_CURRENT_SOURCE_DIR}/released"
    CLEAT_PROGRAM_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/programs")
target_link_libraries(command-tests PRIVATE
    cleat-report cleat-test-support GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)
add_dependencies(command-tests
    cleat-cli cleat-demo command-subject command-subject-optimized command-subject-bindings
    command-subject-recorded command-confined command-service command-workloads)
gtest_discover_tests(command-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
