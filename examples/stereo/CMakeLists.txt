find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

add_executable(example-stereo footage.cpp main.cpp matcher.cpp netpbm.cpp picture.cpp)
target_link_libraries(example-stereo PRIVATE cleat::cleat CLI11::CLI11 PkgConfig::stb)
if(MINGW)
    enable_language(RC)
    target_sources(example-stereo PRIVATE utf8.rc)
endif()
# The work is done on the devices, and the option parser is slow to optimize.
target_compile_options(example-stereo PRIVATE -O0)
