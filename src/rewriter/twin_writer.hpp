#pragma once

#include "rewriter/catalogue.hpp"

namespace cleat::rewriter {

/// The twin's whole source: the program with only this kernel and what it calls, and with their checks.
std::string write_twin(const Kernel& kernel, Catalogue& catalogue);

}  // namespace cleat::rewriter
