# On x86-64 the processor steps by itself, and the scenarios cover the rest.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    return()
endif()

set(platform ${PROJECT_SOURCE_DIR}/src/platform)
file(GLOB processor_sources CONFIGURE_DEPENDS ${platform}/aarch64/*.cpp)
add_executable(platform-tests aarch64_stepping_test.cpp ${processor_sources} ${platform}/region.cpp
    ${platform}/linux/debugger.cpp ${platform}/linux/modules.cpp ${platform}/linux/own_signals.cpp
    ${platform}/linux/page_watch.cpp ${platform}/linux/watched_pages.cpp)
set_target_properties(platform-tests PROPERTIES UNITY_BUILD OFF)
target_include_directories(platform-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(platform-tests PRIVATE -O1 -fno-sanitize=all)
target_link_libraries(platform-tests PRIVATE GTest::gtest_main)
add_test(NAME platform.stepping COMMAND platform-tests)
set_tests_properties(platform.stepping PROPERTIES TIMEOUT 120)
