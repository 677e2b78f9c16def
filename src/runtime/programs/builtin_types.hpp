// OpenCL C's scalar and vector types, by name.
#pragma once

#include <cleat/data_type.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace cleat::detail {

/// A type in a kernel's source.
struct source_type {
    data_type layout;
    /// The built-in type that it is, or empty for a struct, a union or an enum.
    std::string builtin;
    bool is_enum = false;

    bool has_three_components() const { return builtin.ends_with('3'); }
};

/// Nothing for a struct, a typedef or void, whose layout the name does not tell.
std::optional<source_type> parse_builtin(std::string_view name);

/// "float4", or "a type of 12 bytes".
std::string spell(const data_type& type);

}  // namespace cleat::detail
