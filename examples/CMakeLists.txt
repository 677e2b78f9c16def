include(${PROJECT_SOURCE_DIR}/tests/library/drivers.cmake)

set(examples cross-queue reuse gate loop callbacks conjugate-gradient)
find_package(Boost QUIET)
if(Boost_FOUND)
    list(APPEND examples boost-compute)
else()
    message(STATUS "Boost is not installed, so example-boost-compute is left out")
endif()
find_package(CLBlast QUIET)
if(CLBlast_FOUND)
    list(APPEND examples clblast)
else()
    message(STATUS "CLBlast is not installed, so example-clblast is left out")
endif()

# Each example checks its own result. With the checker, it is also judged on how it got there.
foreach(name IN LISTS examples)
    string(REPLACE "-" "_" source ${name}.cpp)
    add_executable(example-${name} ${source})
    target_link_libraries(example-${name} PRIVATE cleat::cleat)
    foreach(driver IN LISTS CLEAT_TEST_DRIVERS)
        if(CLEAT_CHECKER)
            cleat_add_driver_test(example.${name} ${driver} ${CLEAT_CHECK_COMMAND} $<TARGET_FILE:example-${name}>)
        else()
            cleat_add_driver_test(example.${name} ${driver} $<TARGET_FILE:example-${name}>)
        endif()
    endforeach()
endforeach()

# It is tested across drivers, in tests/arrays.
add_executable(example-stencil stencil.cpp)
target_link_libraries(example-stencil PRIVATE cleat::cleat)

if(CLBlast_FOUND)
    target_link_libraries(example-clblast PRIVATE clblast)
endif()

if(Boost_FOUND)
    target_link_libraries(example-boost-compute PRIVATE Boost::headers)
    # Some loaders have nothing newer.
    target_compile_definitions(example-boost-compute PRIVATE CL_TARGET_OPENCL_VERSION=120)
    # Its templates take far longer to optimize than to run.
    target_compile_options(example-boost-compute PRIVATE -O0)
endif()

add_subdirectory(stereo)
