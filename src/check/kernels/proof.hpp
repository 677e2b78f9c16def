#pragma once

#include "check/kernels/launch.hpp"

namespace cleat::kernels {

/// For each site of a kernel, whether this launch's sizes and arguments leave it to be checked on the device.
/// It works out the range of each term, so it takes no longer for a large launch than for a small one.
std::vector<bool> sites_to_check(const twin::Plan& plan, const Launch& launch);

}  // namespace cleat::kernels
