#include "report/symbols/function_name.hpp"

#include <boost/core/demangle.hpp>
#include <string_view>

namespace cleat::report {
namespace {

std::string_view without_parameters(std::string_view name) {
    int depth = 0;
    // Without any ')', npos + 1 is 0.
    for (std::size_t i = name.rfind(')') + 1; i-- > 0;) {
        if (name[i] == ')') ++depth;
        if (name[i] == '(' && --depth == 0) return name.substr(0, i);
    }
    return name;
}

// Only templates have one. It ends at the last space outside brackets, and before any operator's name.
std::string_view without_return_type(std::string_view name) {
    if (!name.ends_with('>')) return name;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i < name.size(); ++i) {
        const std::string_view rest = name.substr(i);
        if (depth == 0 && rest.starts_with("operator")) break;
        if (std::string_view("<({[").find(name[i]) != std::string_view::npos) ++depth;
        if (std::string_view(">)}]").find(name[i]) != std::string_view::npos) --depth;
        if (depth == 0 && name[i] == ' ' && !rest.starts_with(" const::")) start = i + 1;
    }
    return name.substr(start);
}

}  // namespace

std::string function_name(const std::string& symbol) {
    // As in "step.constprop.0" and "clone@GLIBC_2.2.5".
    std::string plain = symbol.substr(0, symbol.find_first_of(".@", 1));
    if (!plain.starts_with("_Z")) return plain;
    return std::string(without_return_type(without_parameters(boost::core::demangle(plain.c_str()))));
}

}  // namespace cleat::report
