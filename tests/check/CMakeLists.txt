find_package(nlohmann_json REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
include_directories(SYSTEM ${OpenCL_INCLUDE_DIRS})

# Programs to check. Unoptimized, so that each fault stays on its line.
function(add_checked_program name)
    add_executable(${name} ${ARGN})
    target_compile_options(${name} PRIVATE -g -O0)
endfunction()

file(GLOB scenario_sources CONFIGURE_DEPENDS scenarios/*.cpp)
add_checked_program(check-scenarios ${scenario_sources})
add_library(check-made-up-extensions SHARED routes/made_up_extensions.c)
target_link_libraries(check-scenarios PRIVATE check-made-up-extensions)
file(GLOB mend_sources CONFIGURE_DEPENDS mend/*.cpp)
add_checked_program(check-mend-scenarios ${mend_sources} scenarios/main.cpp scenarios/world.cpp)
target_link_libraries(check-mend-scenarios PRIVATE OpenCL::OpenCL)
add_checked_program(check-linked routes/linked.c)
add_checked_program(check-family routes/family.c)
add_checked_program(check-own-allocator routes/linked.c routes/own_allocator.c)
add_checked_program(check-sanitized routes/linked.c)
target_compile_options(check-sanitized PRIVATE -fsanitize=address)
target_link_options(check-sanitized PRIVATE -fsanitize=address)
add_library(check-plugin MODULE routes/linked.c)
target_compile_definitions(check-plugin PRIVATE PLUGIN)
target_compile_options(check-plugin PRIVATE -g -O0)
foreach(target check-scenarios check-linked check-family check-own-allocator check-sanitized check-plugin)
    target_link_libraries(${target} PRIVATE OpenCL::OpenCL)
endforeach()

add_checked_program(check-opener routes/opener.c)
add_library(check-plain-loader SHARED routes/plain_loader.c)
set_target_properties(check-plain-loader PROPERTIES
    OUTPUT_NAME OpenCL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bundled)
add_checked_program(check-bundling routes/linked.c)
target_link_libraries(check-bundling PRIVATE check-plain-loader)

# Programs that could tell that the checker stands in front of OpenCL's and the allocator's names.
add_checked_program(check-weak bystanders/weak_reference.c)
add_library(check-namesake SHARED bystanders/namesake.c)
add_checked_program(check-namesake-user bystanders/namesake_user.c)
target_link_libraries(check-namesake-user PRIVATE check-namesake)
add_library(check-other-layer MODULE bystanders/other_layer.c)
add_checked_program(check-locked-allocator bystanders/locked_allocator.c)
add_checked_program(check-realloc-leak bystanders/realloc_leak.c)
target_compile_options(check-realloc-leak PRIVATE -fsanitize=address)
target_link_options(check-realloc-leak PRIVATE -fsanitize=address)
add_checked_program(check-short-of-memory bystanders/short_of_memory.c)
target_link_libraries(check-locked-allocator PRIVATE OpenCL::OpenCL)
target_link_libraries(check-short-of-memory PRIVATE OpenCL::OpenCL)

add_executable(check-tests bystander_test.cpp checked_run.cpp explanation_test.cpp mend_test.cpp route_test.cpp scenario_test.cpp)
target_compile_options(check-tests PRIVATE -O0)
target_compile_definitions(check-tests PRIVATE
    CLEAT_COMMAND="$<TARGET_FILE:cleat-cli>"
    CLEAT_CHECKER="$<TARGET_FILE:cleat-check>"
    CLEAT_EXPLAINED="${CMAKE_CURRENT_SOURCE_DIR}/scenarios/explained.cpp"
    CLEAT_SYSTEM_LOADER="${OpenCL_LIBRARY}")
foreach(program scenarios mend-scenarios linked family own-allocator sanitized plugin opener plain-loader bundling
        weak namesake namesake-user other-layer locked-allocator realloc-leak short-of-memory)
    string(MAKE_C_IDENTIFIER ${program} name)
    string(TOUPPER ${name} name)
    target_compile_definitions(check-tests PRIVATE CLEAT_${name}="$<TARGET_FILE:check-${program}>")
    add_dependencies(check-tests check-${program})
endforeach()
target_link_libraries(check-tests PRIVATE cleat-test-support GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)
add_dependencies(check-tests cleat-cli)
gtest_discover_tests(check-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)

file(GLOB model_test_sources CONFIGURE_DEPENDS model/*_test.cpp)
add_executable(check-model-tests ${model_test_sources})
target_compile_options(check-model-tests PRIVATE -O1)
target_link_libraries(check-model-tests PRIVATE cleat-check-core cleat-test-support rapidcheck GTest::gmock GTest::gtest_main)
gtest_discover_tests(check-model-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
