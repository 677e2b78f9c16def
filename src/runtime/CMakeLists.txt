file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "_posix\\.cpp$")
    # The macros of windows.h must not reach other files.
    set_source_files_properties(devices/operating_system_windows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
    list(FILTER sources EXCLUDE REGEX "_windows\\.cpp$")
endif()
add_library(cleat ${sources})
add_library(cleat::cleat ALIAS cleat)

target_include_directories(cleat PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(cleat PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_features(cleat PUBLIC cxx_std_20)
# CLEAT_MEMBERS needs the standard preprocessor.
target_compile_options(cleat PUBLIC $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
target_compile_definitions(cleat PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(cleat PUBLIC OpenCL::OpenCL Threads::Threads)
# Otherwise position-independent code keeps GCC from inlining the library's functions into each other.
target_compile_options(cleat PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
set_target_properties(cleat PROPERTIES UNITY_BUILD_BATCH_SIZE 0 WINDOWS_EXPORT_ALL_SYMBOLS ON DEFINE_SYMBOL "")
