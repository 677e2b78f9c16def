# The command and the checker find each other by name and relative path. So they lie in the build tree as
# they do in an installed one, whatever output directories and postfixes an enclosing project has set.
set(tree ${PROJECT_BINARY_DIR})
if(CMAKE_CONFIGURATION_TYPES)
    string(APPEND tree /$<CONFIG>)
endif()
set_target_properties(cleat-cli PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${tree}/bin)
set_target_properties(cleat-rewrite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${tree}/lib/cleat)
foreach(config IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER ${config} config)
    set_target_properties(cleat-cli cleat-check PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY_${config} ${tree}/bin
        LIBRARY_OUTPUT_DIRECTORY_${config} ${tree}/lib/cleat
        ${config}_POSTFIX "")
    set_target_properties(cleat-rewrite PROPERTIES RUNTIME_OUTPUT_DIRECTORY_${config} ${tree}/lib/cleat ${config}_POSTFIX "")
endforeach()

# Under this name the checker mends.
add_custom_target(cleat-mend-layer ALL
    COMMAND ${CMAKE_COMMAND} -E create_symlink libcleat-check.so ${tree}/lib/cleat/libcleat-mend.so)
add_dependencies(cleat-mend-layer cleat-check)
add_dependencies(cleat-cli cleat-mend-layer)
