#pragma once

#include "rewriter/origins.hpp"
#include "rewriter/spelling.hpp"

namespace cleat::rewriter {

class BodyWriter;

/// Writes the calls of built-in functions with their checks.
class BuiltinWriter {
public:
    BuiltinWriter(const Kernel& kernel, Catalogue& catalogue, Origins& origins, Spelling& spelling,
                  BodyWriter& body)
        : kernel_{kernel}, catalogue_{catalogue}, origins_{origins}, spelling_{spelling}, body_{body} {}

    /// Empty if only its arguments change.
    std::string write(const clang::CallExpr& call);

private:
    std::uint32_t add_site(const clang::CallExpr& call, const BuiltinAccess& access, unsigned part);
    std::string memory_call(const clang::CallExpr& call, const std::vector<BuiltinAccess>& accesses);
    std::string image_call(const clang::CallExpr& call, unsigned coordinates);
    /// Traces the arrival at a call that the whole group makes.
    std::string arrival(const clang::CallExpr& call, const std::string& value);

    const Kernel& kernel_;
    Catalogue& catalogue_;
    Origins& origins_;
    Spelling& spelling_;
    BodyWriter& body_;
};

}  // namespace cleat::rewriter
