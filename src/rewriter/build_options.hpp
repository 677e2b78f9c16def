#pragma once

#include <string>
#include <vector>

namespace cleat::rewriter {

/// The options of a clBuildProgram, sorted by who needs them.
struct BuildOptions {
    explicit BuildOptions(const std::string& text);

    std::vector<std::string> for_preprocessor;
    std::string for_twin;
    /// As in "CL1.2", or empty for the driver's default.
    std::string language;
    bool promises_finite_math = false;
    bool allows_reassociation = false;
};

}  // namespace cleat::rewriter
