find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(report_libraries REQUIRED IMPORTED_TARGET GLOBAL libdw libxxhash)

# `cleat explain` prints the manual's own sections.
set(manual ${PROJECT_SOURCE_DIR}/docs/rules.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} manual_text)
file(CONFIGURE OUTPUT rules_manual.inc CONTENT "R\"manual(@manual_text@)manual\"\n" @ONLY)

add_library(cleat-report STATIC
    baseline.cpp
    cl_errors.cpp
    collect.cpp
    debug_info.cpp
    function_name.cpp
    journal_reader.cpp
    json_reader.cpp
    json_writer.cpp
    merge.cpp
    origin.cpp
    printable.cpp
    rules.cpp
    sarif.cpp
    summary.cpp
    suppressions.cpp
    symbolizer.cpp
    text.cpp
    wording.cpp)
set_target_properties(cleat-report PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(cleat-report PUBLIC CLEAT_VERSION="${PROJECT_VERSION}")
# Reporting is never hot, and -O3 makes the JSON library slow to build.
target_compile_options(cleat-report PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(cleat-report PUBLIC ${PROJECT_SOURCE_DIR}/src PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cleat-report
    PUBLIC fmt::fmt
    PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::report_libraries)
