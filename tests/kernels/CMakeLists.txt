find_package(nlohmann_json REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Unoptimized, so that each call stays on its line.
add_executable(kernel-player player/main.cpp player/memory.cpp player/programs.cpp)
target_compile_options(kernel-player PRIVATE -g -O0)
target_compile_definitions(kernel-player PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(kernel-player PRIVATE OpenCL::OpenCL)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernel-tests ${test_sources} ../check/checked_run.cpp)
target_compile_options(kernel-tests PRIVATE -O0)
target_compile_definitions(kernel-tests PRIVATE
    CLEAT_COMMAND="$<TARGET_FILE:cleat-cli>"
    CLEAT_PLAYER="$<TARGET_FILE:kernel-player>"
    CLEAT_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
target_link_libraries(kernel-tests PRIVATE
    cleat-test-support GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)
add_dependencies(kernel-tests cleat-cli kernel-player)
gtest_discover_tests(kernel-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
