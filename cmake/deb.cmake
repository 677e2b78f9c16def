# The Debian package that `cpack` builds.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "Cleat maintainers <maintainers@users.noreply.cleat.example>")
set(CPACK_PACKAGE_DESCRIPTION
    "The cleat command finds faults in OpenCL programs and in their kernels,
and shows their source lines. libcleat is a C++20 library that rules them out.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(CMAKE_CROSSCOMPILING)
    # CPack and dpkg-shlibdeps would take this system's architecture and libraries.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -dumpmachine OUTPUT_VARIABLE triplet OUTPUT_STRIP_TRAILING_WHITESPACE)
    execute_process(COMMAND dpkg-architecture --host-type ${triplet} --query DEB_HOST_ARCH
        OUTPUT_VARIABLE CPACK_DEBIAN_PACKAGE_ARCHITECTURE OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/package/cross.cmake)
    set(settings "set(ENV{DEB_HOST_ARCH} ${CPACK_DEBIAN_PACKAGE_ARCHITECTURE})\n")
    if(CMAKE_SYSROOT)
        string(APPEND settings "set(ENV{DPKG_ADMINDIR} [[${CMAKE_SYSROOT}/var/lib/dpkg]])\n")
        set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_SYSROOT}/lib ${CMAKE_SYSROOT}/lib/${triplet}
            ${CMAKE_SYSROOT}/usr/lib/${triplet} ${CMAKE_SYSROOT}${CLEAT_CLANG_PREFIX}/lib)
    endif()
    file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "${settings}")
endif()
# shlibdeps sees neither of these: the headers include CL/cl.h, and the command opens the loader with dlopen.
if(CLEAT_LIBRARY)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-opencl-dev | opencl-dev")
else()
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1")
endif()
if(CLEAT_CHECKER)
    # cleat-rewrite reads clang's opencl-c.h.
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclang-common-16-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")

include(CPack)
