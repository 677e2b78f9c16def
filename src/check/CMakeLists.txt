find_package(Boost 1.74 REQUIRED)
find_package(tsl-robin-map REQUIRED)

# The model and the rules, which call no OpenCL and so can be tested with no driver.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
    kernels/*.cpp rules/*.cpp repeat/*.cpp record/*.cpp track/*.cpp findings/*.cpp model/*.cpp ../protocol/*.cpp
    ../platform/region.cpp ../platform/linux/spin_lock.cpp)
add_library(cleat-check-core OBJECT ${core_sources})
target_include_directories(cleat-check-core PUBLIC ${PROJECT_SOURCE_DIR}/src PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# So that a new rule takes only one line in rules/all.cpp.
file(GLOB rule_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src rules/*/*.hpp)
list(TRANSFORM rule_headers REPLACE "(.+)" "#include \"\\1\"\n")
string(JOIN "" rule_includes ${rule_headers})
file(CONFIGURE OUTPUT rule_headers.inc CONTENT "${rule_includes}")
target_include_directories(cleat-check-core SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(cleat-check-core PUBLIC CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(cleat-check-core PUBLIC Boost::headers tsl::robin_map)
# GCC sees impossible sizes in boost::container::small_vector's copies.
target_compile_options(cleat-check-core PUBLIC "$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread;-Wno-stringop-overflow>")

# What is loaded into the checked program. It links no OpenCL library, shows the program none of its
# own symbols, brings its own C++ runtime, and stays until the process ends.
file(GLOB_RECURSE intercept_sources CONFIGURE_DEPENDS entry/*.cpp api/*.cpp actions/*.cpp explain/*.cpp twins/*.cpp process/*.cpp
    ../platform/linux/*.cpp ../platform/${CMAKE_SYSTEM_PROCESSOR}/*.cpp)
list(REMOVE_ITEM intercept_sources ${core_sources})
add_library(cleat-check MODULE ${intercept_sources})
file(STRINGS ${OpenCL_INCLUDE_DIR}/CL/cl.h query_names REGEX "^#define CL_[A-Z0-9_]+ +0x[01][0-9A-F][0-9A-F][0-9A-F]$")
list(TRANSFORM query_names REPLACE "#define ([^ ]+) +(.+)" "{\\2, \"\\1\"},\n")
string(JOIN "" query_names ${query_names})
file(CONFIGURE OUTPUT query_names.inc CONTENT "${query_names}")
target_include_directories(cleat-check PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cleat-check PRIVATE cleat-check-core)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    find_library(CLEAT_ZYDIS_LIBRARY Zydis REQUIRED)
    target_link_libraries(cleat-check PRIVATE ${CLEAT_ZYDIS_LIBRARY})
else()
    # The checker finds its return address by its own frame pointers.
    target_compile_options(cleat-check-core PUBLIC -fno-omit-frame-pointer)
endif()
target_compile_definitions(cleat-check PRIVATE CLEAT_COMMAND_FROM_CHECKER="../../bin/cleat")
target_link_options(cleat-check PRIVATE
    -static-libstdc++ -static-libgcc "$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread;-Wno-stringop-overflow>"
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/replaceable.list
    LINKER:--gc-sections,--no-undefined,-z,nodelete,-z,now)
set_target_properties(cleat-check PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/cleat
    LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map;${CMAKE_CURRENT_SOURCE_DIR}/replaceable.list")

foreach(target cleat-check-core cleat-check)
    set_target_properties(${target} PROPERTIES
        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${target} PRIVATE $<IF:$<CONFIG:Debug,None>,-O0,-O3>)
    # A call passes through many small functions of both targets. Clang would need another linker.
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_BUILD_TYPE MATCHES "^(Debug|None)$")
        set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
    endif()
endforeach()

# These run before a sanitizer has started, inside its own lookups, or between any two of its instructions.
# They are optimized in every build type, since dlsym and the allocator's functions have to end in tail calls.
file(GLOB processor_sources ../platform/${CMAKE_SYSTEM_PROCESSOR}/*.cpp)
set_source_files_properties(entry/routes.cpp entry/deletes.cpp process/allocator.cpp process/heap_blocks.cpp process/quarantine.cpp
    process/system_calls.cpp ../platform/linux/modules.cpp ../platform/linux/own_signals.cpp
    ../platform/linux/page_watch.cpp ../platform/linux/watched_pages.cpp ${processor_sources}
    PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all" SKIP_UNITY_BUILD_INCLUSION ON)
