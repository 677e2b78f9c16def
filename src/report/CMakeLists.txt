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

# The page of --html, whole but for its data.
foreach(part page.html page.css format.js process.js selection.js marks.js painter.js lanes.js queue_lane.js
        plot_lane.js timeline.js gestures.js findings.js history.js details.js profile.js main.js)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS formats/page/${part})
    file(READ formats/page/${part} part_text)
    cmake_path(GET part EXTENSION kind)
    string(SUBSTRING ${kind} 1 -1 kind)
    string(APPEND page_${kind} "${part_text}")
endforeach()
string(CONFIGURE "${page_html}" page_text @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT "R\"page(@page_text@)page\"\n" @ONLY)

file(GLOB_RECURSE report_sources CONFIGURE_DEPENDS *.cpp)
add_library(cleat-report STATIC ${report_sources})
set_target_properties(cleat-report PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(cleat-report PUBLIC CLEAT_VERSION="${PROJECT_VERSION}")
# Reporting is never hot, and -O3 makes the JSON library slow to build.
target_compile_options(cleat-report PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(cleat-report PUBLIC ${PROJECT_SOURCE_DIR}/src PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cleat-report
    PUBLIC fmt::fmt
    PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::report_libraries)
