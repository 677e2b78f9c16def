#pragma once

#include <string>

namespace cleat::report {

/// A symbol as people say it: demangled and qualified, without return type, parameters or the suffix of
/// a compiler's clone.
std::string function_name(const std::string& symbol);

}  // namespace cleat::report
