#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

/// The small pieces of OpenCL C that a twin is made of.
class Spelling {
public:
    explicit Spelling(const Kernel& kernel) : kernel_{kernel} {}

    std::string temporary() { return "__cleat_t" + std::to_string(++temporaries_); }
    /// Without qualifiers.
    std::string type_of(const clang::Expr& value) const;
    /// Declares a variable of the value's type.
    std::string zeroed(const clang::Expr& like, const std::string& name) const;
    /// What the trace has of the value in a variable.
    static std::string hash_of(const std::string& name, std::uint64_t bytes);
    /// The `use` of __cleat_check.
    static int use_bits(const twin::Site& site) { return (site.writes() ? 1 : 0) + (site.reads() ? 2 : 0); }

private:
    std::string written_type(const clang::Expr& value) const;

    const Kernel& kernel_;
    std::size_t temporaries_ = 0;
};

}  // namespace cleat::rewriter
