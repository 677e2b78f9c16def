include(drivers.cmake)

cleat_add_test_layer(fault)

# Suites named Layer* run under the fault layer, and Refused* provoke errors in the driver.
# The others are the contract, which any driver must pass and `cleat check` must find clean.
file(GLOB suites CONFIGURE_DEPENDS *_test.cpp)
add_executable(library-tests ${suites})
target_include_directories(library-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(library-tests PRIVATE CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(library-tests PRIVATE cleat::cleat cleat-fault-layer GTest::gtest_main)
# The tests are longer to optimize than to run, and UBSan is for the library's code.
target_compile_options(library-tests PRIVATE -O0 -fno-sanitize=undefined -Wno-psabi)
set_target_properties(library-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

set(contract "--gtest_filter=-Layer*:Refused*")
foreach(driver IN LISTS CLEAT_TEST_DRIVERS)
    cleat_add_driver_test(library.contract ${driver} $<TARGET_FILE:library-tests> ${contract})
    cleat_add_driver_test(library.refused ${driver} $<TARGET_FILE:library-tests> --gtest_filter=Refused*)
    cleat_add_driver_test(library.faults ${driver} $<TARGET_FILE:library-tests> --gtest_filter=Layer*)
    set_property(TEST library.faults.${driver} APPEND PROPERTY ENVIRONMENT
        OPENCL_LAYERS=$<TARGET_FILE:cleat-fault-layer>)
    # Pinned memory and transfer queues are for GPUs, so the layer makes these devices look like one.
    set(as_gpu ${CMAKE_COMMAND} -E env OPENCL_LAYERS=$<TARGET_FILE:cleat-fault-layer> CLEAT_TEST_SEPARATE_MEMORY=1)
    set(transfers $<TARGET_FILE:library-tests> --gtest_filter=Transfers.*:RandomPrograms.*Large*)
    cleat_add_driver_test(library.pinned ${driver} ${as_gpu} ${transfers})
    if(CLEAT_CHECKER)
        cleat_add_driver_test(library.pinned.checked ${driver} ${as_gpu} ${CLEAT_CHECK_COMMAND} ${transfers})
        cleat_add_driver_test(library.contract.checked ${driver}
            ${CLEAT_CHECK_COMMAND} $<TARGET_FILE:library-tests> ${contract})
    endif()
endforeach()

# With enough cores PoCL gets transfer queues too, though it shares the host's memory, and runs several launches at once.
cleat_add_driver_test(library.many-cores pocl ${transfers}:Programs.TwoContexts*)
cleat_add_driver_test(library.many-cores.layer pocl $<TARGET_FILE:library-tests> --gtest_filter=Layer*AWaitJoins*)
set_property(TEST library.many-cores.pocl library.many-cores.layer.pocl APPEND PROPERTY ENVIRONMENT POCL_MAX_PTHREAD_COUNT=8)
set_property(TEST library.many-cores.layer.pocl APPEND PROPERTY ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:cleat-fault-layer>)

add_test(NAME library.no-device COMMAND library-tests --gtest_also_run_disabled_tests
    --gtest_filter=Devices.DISABLED_WithNoneTheErrorSaysWhatToInstall)
set_tests_properties(library.no-device PROPERTIES TIMEOUT 30 FAIL_REGULAR_EXPRESSION "${CLEAT_NO_TEST_RAN}" ENVIRONMENT
    "OCL_ICD_VENDORS=${CMAKE_CURRENT_SOURCE_DIR}/")

add_executable(library-process process.cpp)
target_link_libraries(library-process PRIVATE cleat::cleat)
foreach(driver IN LISTS CLEAT_TEST_DRIVERS)
    cleat_add_driver_test(library.exit.static ${driver} $<TARGET_FILE:library-process> static)
    cleat_add_driver_test(library.exit.continuation ${driver} $<TARGET_FILE:library-process> continuation)
    set_tests_properties(library.exit.continuation.${driver} PROPERTIES PASS_REGULAR_EXPRESSION "^saved 7\n$")
endforeach()
if(CLEAT_CHECKER)
    cleat_add_driver_test(library.reused-block.checked pocl ${CLEAT_CHECK_COMMAND} $<TARGET_FILE:library-process> reused-block)
    set_tests_properties(library.reused-block.checked.pocl PROPERTIES PASS_REGULAR_EXPRESSION
        "cached 1, reused 1.*kernel-out-of-bounds.*index 1000.*uninitialized-read")
endif()
# The two share a cache, so one of them would get the other's binary.
foreach(value 1 2)
    cleat_add_driver_test(library.build-flags.${value} pocl $<TARGET_FILE:library-process> build-flags)
    set_property(TEST library.build-flags.${value}.pocl APPEND PROPERTY ENVIRONMENT
        POCL_EXTRA_BUILD_FLAGS=-DFROM_OUTSIDE=${value})
    set_tests_properties(library.build-flags.${value}.pocl PROPERTIES
        PASS_REGULAR_EXPRESSION "built with ${value}" RESOURCE_LOCK build-flags)
endforeach()

if(WIN32)
    add_library(library-plugin SHARED plugin.cpp)
    target_link_libraries(library-plugin PRIVATE cleat::cleat)
    add_executable(library-plugin-user plugin_user.cpp)
    target_link_libraries(library-plugin-user PRIVATE library-plugin)
    foreach(driver IN LISTS CLEAT_TEST_DRIVERS)
        cleat_add_driver_test(library.exit.plugin ${driver} $<TARGET_FILE:library-plugin-user>)
        set_tests_properties(library.exit.plugin.${driver} PROPERTIES PASS_REGULAR_EXPRESSION "^saved 7\nunloaded\n$")
    endforeach()
    add_test(NAME example.stereo.unicode COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}
        "-DEXAMPLE=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:example-stereo>"
        -P ${CMAKE_CURRENT_SOURCE_DIR}/stereo_plain.cmake)
    set_tests_properties(example.stereo.unicode PROPERTIES TIMEOUT 240)
else()
    add_test(NAME library.old-loader COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/old_loader.sh
        $<TARGET_FILE:cleat> ${OpenCL_INCLUDE_DIR}/CL/cl.h)
    set_tests_properties(library.old-loader PROPERTIES TIMEOUT 30)
endif()

# Compiles a case of wrong_argument.cpp. A second argument is what its first error must say.
function(cleat_add_compile_test case)
    add_test(NAME library.compile.${case} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -Wall -Wextra -Werror
        -DCASE=${case} -I${PROJECT_SOURCE_DIR}/include -I${OpenCL_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/wrong_argument.cpp)
    set_tests_properties(library.compile.${case} PROPERTIES TIMEOUT 120)
    if(ARGN)
        set_tests_properties(library.compile.${case} PROPERTIES
            PASS_REGULAR_EXPRESSION "error: [^\n]*${ARGN}" FAIL_REGULAR_EXPRESSION "error: .*error: ")
    endif()
endfunction()
cleat_add_compile_test(0)
cleat_add_compile_test(1 "argument 0 .* another element type")
cleat_add_compile_test(2 "argument 1 .* its parameter is an integer")
cleat_add_compile_test(3 "fewer arguments")

# The guide's code blocks, joined in order, are a program. The first is a program by itself.
set(guide ${PROJECT_SOURCE_DIR}/docs/library.md)
add_custom_command(OUTPUT guide_opening.cpp guide_tour.cpp DEPENDS ${guide} extract_guide.cmake
    COMMAND ${CMAKE_COMMAND} -DGUIDE=${guide} -P ${CMAKE_CURRENT_SOURCE_DIR}/extract_guide.cmake)
foreach(part opening tour)
    add_executable(guide-${part} guide_${part}.cpp)
    target_link_libraries(guide-${part} PRIVATE cleat::cleat)
    target_compile_options(guide-${part} PRIVATE -O0 -UNDEBUG)
    set_target_properties(guide-${part} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    cleat_add_driver_test(library.guide.${part} pocl $<TARGET_FILE:guide-${part}>)
endforeach()
set_tests_properties(library.guide.opening.pocl PROPERTIES PASS_REGULAR_EXPRESSION "^2 4 6 \n")
