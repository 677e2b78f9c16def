// What an expression or a built-in touches in memory.
#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

/// An lvalue as a root and the steps from it, such as `p`, `[i]`, `.weights`, `[j]` and `.xy`.
struct Path {
    struct Step {
        /// A member or a swizzle with its dot, or empty for an index.
        std::string selector;
        /// Null for the `[0]` of `*p` or `p->`.
        const clang::Expr* index = nullptr;
        std::uint64_t stride = 0;
        /// For an index into an array inside a struct: which of `member_arrays`.
        std::optional<std::size_t> member_array;
    };
    struct MemberArray {
        std::uint64_t bytes;
        std::uint64_t element_bytes;
    };

    static std::optional<Path> of(const Kernel& kernel, const clang::Expr& lvalue);

    bool has_index() const {
        return std::ranges::any_of(steps, [](const Step& step) { return step.index != nullptr; });
    }

    /// One of these two is set.
    const clang::Expr* pointer = nullptr;
    const clang::VarDecl* variable = nullptr;
    std::vector<Step> steps;
    std::vector<MemberArray> member_arrays;
    /// What the steps add that does not depend on an index.
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::uint32_t alignment = 1;
    /// As in `.xz`.
    bool has_gaps = false;
};

/// The size of a struct's array that may not be overrun, or 0. One that ends its struct with a single element
/// stands for any number.
std::uint64_t bounded_member_bytes(const Kernel& kernel, const clang::Expr& array);

/// Whether a struct or a union has bytes that a copy need not keep.
bool has_padding(const Kernel& kernel, clang::QualType type);

/// Whether other work-items may reach an object of this type.
bool is_shared(clang::QualType type);

/// A built-in's access through one of its arguments.
struct BuiltinAccess {
    unsigned pointer = 0;
    twin::Site::Kind kind{};
    /// It begins `stride` times this argument past the pointer.
    std::optional<unsigned> index;
    std::uint64_t stride = 0;
    std::uint64_t bytes = 0;
    std::uint32_t alignment = 1;
    /// For a copy: it covers this many elements of `bytes`, which lie `spacing` elements apart.
    std::optional<unsigned> count;
    std::optional<unsigned> spacing;
    std::optional<unsigned> value;
};

std::vector<BuiltinAccess> accesses_of(const Kernel& kernel, const clang::CallExpr& call);

/// The argument that has the coordinates of an image access which no sampler clamps, or none.
std::optional<unsigned> unclamped_coordinates(const Kernel& kernel, const clang::CallExpr& call);

}  // namespace cleat::rewriter
