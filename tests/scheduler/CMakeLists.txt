include(${PROJECT_SOURCE_DIR}/tests/library/drivers.cmake)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

# Suites named Simulated* need no driver, and Refused* provoke errors in it.
add_executable(scheduler-tests batch_test.cpp cpu_test.cpp data_test.cpp failure_test.cpp simulated_test.cpp)
target_include_directories(scheduler-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(scheduler-tests PRIVATE cleat::cleat GTest::gtest_main)

# The client of scripts/remote-failover, and a benchmark. Neither is a test by itself.
foreach(name failover efficiency)
    add_executable(scheduler-${name} ${name}.cpp)
    target_link_libraries(scheduler-${name} PRIVATE cleat::cleat)
endforeach()

foreach(target scheduler-tests scheduler-failover)
    target_compile_options(${target} PRIVATE -O0)
endforeach()

add_test(NAME scheduler.simulated COMMAND scheduler-tests --gtest_filter=Simulated*)
set_tests_properties(scheduler.simulated PROPERTIES FAIL_REGULAR_EXPRESSION "${CLEAT_NO_TEST_RAN}")
set_tests_properties(scheduler.simulated PROPERTIES TIMEOUT 120)

set(checked "")
if(CLEAT_CHECKER)
    set(checked ${CLEAT_CHECK_COMMAND})
endif()
foreach(driver IN LISTS CLEAT_TEST_DRIVERS)
    cleat_add_driver_test(scheduler.contract ${driver} $<TARGET_FILE:scheduler-tests> --gtest_filter=-Simulated*)
    if(CLEAT_CHECKER)
        cleat_add_driver_test(scheduler.contract.checked ${driver}
            ${CLEAT_CHECK_COMMAND} $<TARGET_FILE:scheduler-tests> --gtest_filter=Devices.*:Cpu.*)
    endif()
endforeach()

# These drive the example through a POSIX shell.
if(NOT WIN32)
    add_executable(stereo-tests stereo_test.cpp)
    target_compile_definitions(stereo-tests PRIVATE EXAMPLE_STEREO="$<TARGET_FILE:example-stereo>")
    target_link_libraries(stereo-tests PRIVATE cleat::cleat GTest::gtest_main PkgConfig::stb)
    add_dependencies(stereo-tests example-stereo)
    target_compile_options(stereo-tests PRIVATE -O0)
    cleat_add_driver_test(example.stereo.files pocl $<TARGET_FILE:stereo-tests> --gtest_filter=StereoFiles.*)
    foreach(driver IN LISTS CLEAT_TEST_DRIVERS)
        cleat_add_driver_test(example.stereo ${driver} ${checked} $<TARGET_FILE:stereo-tests> --gtest_filter=Stereo.*)
    endforeach()
endif()

# The guide's code blocks are two programs, as those of the library's guide are.
set(guide ${PROJECT_SOURCE_DIR}/docs/scheduler.md)
set(extract ${PROJECT_SOURCE_DIR}/tests/library/extract_guide.cmake)
add_custom_command(OUTPUT guide_opening.cpp guide_tour.cpp DEPENDS ${guide} ${extract}
    COMMAND ${CMAKE_COMMAND} -DGUIDE=${guide} -P ${extract})
foreach(part opening tour)
    add_executable(scheduler-guide-${part} guide_${part}.cpp)
    target_link_libraries(scheduler-guide-${part} PRIVATE cleat::cleat)
    target_compile_options(scheduler-guide-${part} PRIVATE -O0 -UNDEBUG)
    set_target_properties(scheduler-guide-${part} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    cleat_add_driver_test(scheduler.guide.${part} pocl $<TARGET_FILE:scheduler-guide-${part}>)
endforeach()
set_tests_properties(scheduler.guide.opening.pocl PROPERTIES PASS_REGULAR_EXPRESSION "4 8 12 ")
