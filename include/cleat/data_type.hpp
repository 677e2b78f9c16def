// C++ types as OpenCL C sees them.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

/// Names a struct's members, so that a kernel whose struct lays them out differently is refused. Write it
/// after the struct, in the same namespace. The names must be those of the kernel's struct.
///
///     struct body { float mass; cl_float3 place; };
///     CLEAT_MEMBERS(body, mass, place)
#define CLEAT_MEMBERS(TYPE, ...)                                                    \
    [[maybe_unused]] inline std::span<const ::cleat::detail::member> cleat_members( \
        std::type_identity<TYPE>) {                                                 \
        static const ::cleat::detail::member members[] = {                          \
            CLEAT_DETAIL_RESCAN(CLEAT_DETAIL_MEMBERS(TYPE, __VA_ARGS__))};          \
        return members;                                                             \
    }

// A macro cannot call itself, so each rescan takes one more member.
#define CLEAT_DETAIL_MEMBERS(TYPE, NAME, ...)                                           \
    ::cleat::detail::describe_member<decltype(TYPE::NAME)>(#NAME, offsetof(TYPE, NAME)) \
        __VA_OPT__(, CLEAT_DETAIL_MEMBERS_AGAIN CLEAT_DETAIL_CALL(TYPE, __VA_ARGS__))
#define CLEAT_DETAIL_MEMBERS_AGAIN() CLEAT_DETAIL_MEMBERS
#define CLEAT_DETAIL_CALL ()
#define CLEAT_DETAIL_RESCAN(...) \
    CLEAT_DETAIL_X16(CLEAT_DETAIL_X16(CLEAT_DETAIL_X16(CLEAT_DETAIL_X16(__VA_ARGS__))))
#define CLEAT_DETAIL_X16(...) CLEAT_DETAIL_X4(CLEAT_DETAIL_X4(CLEAT_DETAIL_X4(CLEAT_DETAIL_X4(__VA_ARGS__))))
#define CLEAT_DETAIL_X4(...) CLEAT_DETAIL_X1(CLEAT_DETAIL_X1(CLEAT_DETAIL_X1(CLEAT_DETAIL_X1(__VA_ARGS__))))
#define CLEAT_DETAIL_X1(...) __VA_ARGS__

namespace cleat::detail {

struct member;

struct data_type {
    enum family : unsigned char { other, signed_integer, unsigned_integer, floating };
    family kind = other;
    std::size_t size = 0;
    /// Of a vector type.
    std::size_t components = 1;
    /// Null unless they were named with CLEAT_MEMBERS.
    std::span<const member> (*members)() = nullptr;
};

struct member {
    const char* name;
    std::size_t offset;
    std::size_t size;
    /// An array's number of dimensions. `type` is then that of its elements.
    std::size_t rank;
    data_type type;
};

template <class T>
constexpr data_type describe() {
    if constexpr (std::is_enum_v<T>) {
        return describe<std::underlying_type_t<T>>();
    } else if constexpr (std::is_floating_point_v<T>) {
        return {data_type::floating, sizeof(T)};
    } else if constexpr (std::is_integral_v<T>) {
        const bool is_signed = std::is_signed_v<T> || std::is_same_v<T, char>;
        return {is_signed ? data_type::signed_integer : data_type::unsigned_integer, sizeof(T)};
    } else if constexpr (std::is_union_v<T> && requires(T vector) { vector.s[0]; }) {  // cl_float4 and so on
        using component = std::remove_extent_t<decltype(T::s)>;
        return {describe<component>().kind, sizeof(T), sizeof(T) / sizeof(component)};
    } else if constexpr (requires { cleat_members(std::type_identity<T>{}); }) {
        return {data_type::other, sizeof(T), 1, [] { return cleat_members(std::type_identity<T>{}); }};
    } else {
        return {data_type::other, sizeof(T)};
    }
}

/// Sees through both kinds of array.
template <class T>
struct array_shape {
    using element = T;
    static constexpr std::size_t rank = 0;
};
template <class T, std::size_t Size>
struct array_shape<T[Size]> {
    using element = typename array_shape<std::remove_cv_t<T>>::element;
    static constexpr std::size_t rank = array_shape<std::remove_cv_t<T>>::rank + 1;
};
template <class T, std::size_t Size>
struct array_shape<std::array<T, Size>> : array_shape<T[Size]> {};

template <class T>
constexpr member describe_member(const char* name, std::size_t offset) {
    using shape = array_shape<std::remove_cv_t<T>>;
    return {name, offset, sizeof(T), shape::rank, describe<typename shape::element>()};
}

}  // namespace cleat::detail
