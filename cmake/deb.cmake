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
