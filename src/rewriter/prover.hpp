#pragma once

#include "rewriter/catalogue.hpp"

namespace cleat::rewriter {

/// Works out each site's offset in terms of the launch's sizes and integer arguments, as the plan's terms and
/// obligations. With those the checker can show at the enqueue that a launch stays in bounds, and run it
/// unchanged. It also finds the parameters that the kernel may write.
void state_obligations(const Kernel& kernel, Catalogue& catalogue);

}  // namespace cleat::rewriter
