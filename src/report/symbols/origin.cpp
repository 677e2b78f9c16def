#include "report/symbols/origin.hpp"

#include <initializer_list>

namespace cleat::report {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return text.starts_with(word); });
}

bool contains_any(std::string_view text, Words words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != text.npos; });
}

// Names serve where there is no debug information, and paths where an inlined function has no scope.
bool is_bindings(const Frame& frame) {
    const std::string_view file_name = std::string_view(frame.file).substr(frame.file.rfind('/') + 1);
    return file_name == "opencl.hpp" || file_name == "cl.hpp" || file_name == "cl2.hpp" ||
           contains_any(frame.file, {"/boost/compute/", "/include/cleat/"}) ||
           starts_with_any(frame.function, {"cl::", "boost::compute::", "cleat::"}) ||
           starts_with_any(frame.module, {"libcleat.", "_cl.cpython-", "_cl.abi3."});
}

bool is_runtime(const Frame& frame) {
    return starts_with_any(frame.file, {"/usr/include/", "/usr/local/include/", "/usr/lib/"}) ||
           contains_any(frame.file, {"/include/c++/"}) || frame.function == "_start" ||
           starts_with_any(frame.function, {"std::", "__gnu_cxx::"}) ||
           starts_with_any(frame.module,
                           {"libc.so", "libpthread.so", "libstdc++.so", "libc++.so", "libgcc_s.so",
                            "ld-linux", "libasan.so", "libtsan.so", "libpython3", "python3"});
}

bool is_in_python_package(std::string_view path) {
    return contains_any(path, {"/site-packages/", "/dist-packages/"});
}

}  // namespace

Origin origin_of(const Frame& frame, std::string_view module_path) {
    if (is_bindings(frame)) return Origin::bindings;
    if (is_runtime(frame) || module_path.empty()) return Origin::runtime;
    if (is_in_python_package(module_path) ||
        starts_with_any(module_path,
                        {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", "/usr/bin/", "/bin/"})) {
        return Origin::installed;
    }
    return Origin::user;
}

Origin origin_of_script(std::string_view file) {
    if (contains_any(file, {"-packages/pyopencl/", "-packages/pytools/", "/pyopencl/pyopencl/"})) {
        return Origin::bindings;
    }
    // Code with no file is generated, as PyOpenCL's launchers are, unless the user typed it.
    if (file.starts_with('<')) {
        return starts_with_any(file, {"<string>", "<stdin", "<ipython-", "<python-input-"}) ? Origin::user
                                                                                            : Origin::runtime;
    }
    if (is_in_python_package(file)) return Origin::installed;
    return contains_any(file, {"/lib/python3", "/lib64/python3"}) ? Origin::runtime : Origin::user;
}

}  // namespace cleat::report
