// What the source shows of how a kernel orders its work-items without barriers.
#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

/// Whether an atomic's result may be taken for a sign that another work-item's writes are there.
bool may_acquire(const Kernel& kernel, const clang::CallExpr& atomic);

/// For an asynchronous copy or a wait, a number for the variable that has its event. It is 0 where the kernel
/// passes its events around.
std::uint32_t event_of(const Kernel& kernel, const clang::CallExpr& call);

}  // namespace cleat::rewriter
