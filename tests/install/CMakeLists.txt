# Each test is a script, which uses cleat from outside as its users do.
function(add_script_test name)
    add_test(NAME install.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${ARGN})
    set(environment
        OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
        CLEAT_DEVICE=
        CLEAT_CACHE_DIR=
        CC=${CMAKE_C_COMPILER}
        CXX=${CMAKE_CXX_COMPILER}
        CMAKE_GENERATOR=Ninja)
    set_tests_properties(install.${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
endfunction()

add_script_test(deb ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
add_script_test(man-page $<TARGET_FILE:cleat-cli> ${PROJECT_SOURCE_DIR}/man/cleat.1)
add_script_test(other-system ${PROJECT_SOURCE_DIR})
add_script_test(misuse ${PROJECT_BINARY_DIR})

# These build the last commit, not the working tree.
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
    add_script_test(git ${PROJECT_SOURCE_DIR})
    add_script_test(library-alone ${PROJECT_SOURCE_DIR})
    # The longest test starts first.
    set_tests_properties(install.git PROPERTIES TIMEOUT 1800 COST 100 PROCESSORS 2)
else()
    message(STATUS "This is no git checkout, so install.git and install.library-alone are left out")
endif()
