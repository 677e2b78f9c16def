#pragma once

#include <stdexcept>

namespace cleat::rewriter {

/// The kernel gets no twin. The message completes "it is not checked, because".
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

}  // namespace cleat::rewriter
