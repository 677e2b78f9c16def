#pragma once

#include <string>

namespace cleat::test {

/// A file for the player: a random kernel with one defined result, and a script that prints it.
///
/// Some of its accesses reach exactly the first or the last element of their object. With `plant_faults`, the
/// same kernel goes one further there or lacks a barrier, and has marks (stage.hpp) on those lines.
std::string random_kernel(unsigned seed, bool plant_faults);

}  // namespace cleat::test
