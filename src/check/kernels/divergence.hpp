#pragma once

#include "check/kernels/slices.hpp"

namespace cleat::kernels {

/// Compares each work-item's way through barriers and copies with that of the first in its group.
std::optional<TracedFault> find_divergence(const twin::Plan& plan, const Slices& slices);

}  // namespace cleat::kernels
