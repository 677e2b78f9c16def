// Random index expressions whose values the test can work out.
#pragma once

#include <functional>
#include <random>
#include <string>

namespace cleat::test {

/// What a work-item knows: the kernel's variables of these names.
struct IndexInputs {
    int i = 0;
    int l = 0;
    int group = 0;
    int k = 0;
    int width = 0;
};

struct RandomIndex {
    /// OpenCL C, of type int.
    std::string text;
    std::function<int(const IndexInputs&)> value;
};

/// Up to a depth of 3, nothing overflows.
RandomIndex random_index(std::mt19937& random, int depth);

}  // namespace cleat::test
