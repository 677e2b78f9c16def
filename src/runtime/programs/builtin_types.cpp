#include "builtin_types.hpp"

#include <bit>
#include <charconv>

namespace cleat::detail {
namespace {

struct scalar_name {
    std::string_view name;
    data_type::family kind;
    std::size_t size;
};

// The first of each kind and size is the one that messages use. The host's half is a ushort.
constexpr scalar_name scalar_names[] = {
    {"char", data_type::signed_integer, 1},
    {"uchar", data_type::unsigned_integer, 1},
    {"short", data_type::signed_integer, 2},
    {"ushort", data_type::unsigned_integer, 2},
    {"int", data_type::signed_integer, 4},
    {"uint", data_type::unsigned_integer, 4},
    {"long", data_type::signed_integer, 8},
    {"ulong", data_type::unsigned_integer, 8},
    {"float", data_type::floating, 4},
    {"double", data_type::floating, 8},
    {"half", data_type::unsigned_integer, 2},
    {"unsigned char", data_type::unsigned_integer, 1},
    {"unsigned short", data_type::unsigned_integer, 2},
    {"unsigned int", data_type::unsigned_integer, 4},
    {"unsigned long", data_type::unsigned_integer, 8},
    {"atomic_int", data_type::signed_integer, 4},
    {"atomic_uint", data_type::unsigned_integer, 4},
    {"atomic_long", data_type::signed_integer, 8},
    {"atomic_ulong", data_type::unsigned_integer, 8},
    {"atomic_float", data_type::floating, 4},
    {"atomic_double", data_type::floating, 8},
};

}  // namespace

std::optional<source_type> parse_builtin(std::string_view name) {
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    std::size_t components = 1;
    std::from_chars(name.data() + digits, name.data() + name.size(), components);
    if (components == 3) components = 4;
    // Such as float9, which can only be the user's own type.
    if (digits < name.size() && (components < 2 || components > 16 || !std::has_single_bit(components)))
        return std::nullopt;
    for (const scalar_name& scalar : scalar_names) {
        if (scalar.name == name.substr(0, digits))
            return source_type{{scalar.kind, scalar.size * components, components}, std::string(name)};
    }
    return std::nullopt;
}

std::string spell(const data_type& type) {
    for (const scalar_name& scalar : scalar_names) {
        if (scalar.kind == type.kind && scalar.size * type.components == type.size) {
            return std::string(scalar.name) + (type.components > 1 ? std::to_string(type.components) : "");
        }
    }
    return "a type of " + std::to_string(type.size) + " bytes";
}

}  // namespace cleat::detail
