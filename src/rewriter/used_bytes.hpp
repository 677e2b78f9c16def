#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

/// For each byte of a loaded struct or vector, whether the kernel may use it. Empty if it may use all.
std::vector<std::uint8_t> used_bytes_of(const Kernel& kernel, const clang::Expr& value);

}  // namespace cleat::rewriter
