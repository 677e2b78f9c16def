#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

/// A twin has its own copy of each variable at program scope. Throws a Refusal if the kernel uses one whose
/// copy could come to differ.
void refuse_changing_variables(const Kernel& kernel);

}  // namespace cleat::rewriter
