# Install rules. No installed file holds the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/cleat)
set(components "")

if(CLEAT_CHECKER)
    list(APPEND components checker)
    # Not BINDIR and LIBDIR: each of the two finds the other by these paths.
    install(TARGETS cleat-cli EXPORT cleat-checker DESTINATION bin)
    install(TARGETS cleat-check cleat-rewrite DESTINATION lib/cleat)
    install(FILES $<TARGET_FILE_DIR:cleat-check>/libcleat-mend.so DESTINATION lib/cleat)
    set_target_properties(cleat-cli PROPERTIES EXPORT_NAME command)
    install(FILES man/cleat.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(CLEAT_LIBRARY)
    list(APPEND components library)
    set_target_properties(cleat PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    install(TARGETS cleat EXPORT cleat-library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(DIRECTORY include/cleat TYPE INCLUDE)

    file(RELATIVE_PATH headers_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(cmake/cleat.pc.in package/cleat.pc.in @ONLY)
    # The library's name may have a postfix that depends on the configuration.
    set(pc_file ${PROJECT_BINARY_DIR}/package/$<CONFIG>/cleat.pc)
    file(GENERATE OUTPUT ${pc_file} INPUT ${PROJECT_BINARY_DIR}/package/cleat.pc.in)
    install(FILES ${pc_file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

foreach(component IN LISTS components)
    install(EXPORT cleat-${component} NAMESPACE cleat:: FILE cleat-${component}-targets.cmake
        DESTINATION ${package_directory})
endforeach()
configure_file(cmake/cleat-config.cmake.in package/cleat-config.cmake @ONLY)
write_basic_package_version_file(package/cleat-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
    ${PROJECT_BINARY_DIR}/package/cleat-config.cmake
    ${PROJECT_BINARY_DIR}/package/cleat-config-version.cmake
    cmake/cleat-add-test.cmake
    DESTINATION ${package_directory})

# Not DOCDIR, which is cached with the name of the first project that asks for it.
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/cleat)
