// The parameters of kernels, and what may be given for them.
#pragma once

#include <cleat/array.hpp>
#include <cleat/data_type.hpp>
#include <cleat/image.hpp>

#include <initializer_list>
#include <optional>
#include <utility>

namespace cleat {

/// A `global const T*` or `constant T*` parameter; `in<image>` is a read_only image.
template <class T>
struct in;

/// A `global T*` that the kernel fills without needing what was there; `out<image>` is write_only.
template <class T>
struct out;

/// A `global T*` that the kernel reads and writes, or writes only in part; `inout<image>` is read_write.
template <class T>
struct inout;

/// A `local T*` parameter, and its argument: `local<float>{64}`.
template <class T>
struct local {
    std::size_t count = 0;
};

/// A pointer that may be null, as in `maybe<in<float>>`. Its argument is a buffer or an array, a
/// std::optional of one, or std::nullopt. The kernel gets null for an empty handle or one of no elements too.
template <class Pointer>
struct maybe;

namespace detail {

struct parameter {
    enum category : unsigned char { value, buffer, image, sampler, local };
    category kind;
    data_type type{};
    mode use = mode::read;
    bool may_be_null = false;
};
using parameter_list = std::initializer_list<parameter>;

/// What one parameter is given: the address of a value or of a handle, or a count of local elements.
struct argument {
    /// The count of an integer that its parameter cannot hold.
    static constexpr std::size_t out_of_range = 1;
    /// The count of a pointer's argument whose handle is an array's.
    static constexpr std::size_t in_array = 2;

    const void* address = nullptr;
    std::size_t count = 0;
};

template <class T>
struct parameter_traits {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_same_v<T, bool>,
                  "a kernel parameter is in<T>, out<T>, inout<T>, local<T>, sampler, or plain data but bool");
    using type = T;
    static constexpr parameter description{parameter::value, describe<T>()};
    static argument bind(const T& value) { return {&value}; }
};

template <class T, mode Use>
struct memory_traits {
    static constexpr bool is_image = std::is_same_v<T, image>;
    using type = std::conditional_t<is_image, image, buffer<T>>;
    static constexpr parameter description{is_image ? parameter::image : parameter::buffer, describe<T>(),
                                           Use};
    static argument bind(const memory_handle& object) { return {&object}; }
};

template <class T>
struct parameter_traits<in<T>> : memory_traits<T, mode::read> {};
template <class T>
struct parameter_traits<out<T>> : memory_traits<T, mode::write> {};
template <class T>
struct parameter_traits<inout<T>> : memory_traits<T, mode::update> {};

template <class Buffer>
struct buffer_or_null {
    buffer_or_null(std::nullopt_t /*none*/) {}
    buffer_or_null(const Buffer& given) : object(given ? &given : nullptr) {}
    buffer_or_null(const std::optional<Buffer>& given) : object(given && *given ? &*given : nullptr) {}

    const memory_handle* object = nullptr;
};

template <class Pointer>
struct parameter_traits<maybe<Pointer>> {
    using required = parameter_traits<Pointer>;
    static_assert(required::description.kind == parameter::buffer,
                  "maybe<> takes an in<>, out<> or inout<> buffer");
    using type = buffer_or_null<typename required::type>;
    static constexpr parameter description{parameter::buffer, required::description.type,
                                           required::description.use, true};
    static argument bind(const type& given) { return {given.object}; }
};

template <class T>
struct parameter_traits<local<T>> {
    using type = local<T>;
    static constexpr parameter description{parameter::local, describe<T>()};
    static argument bind(local<T> space) { return {nullptr, space.count}; }
};

template <>
struct parameter_traits<sampler> {
    using type = sampler;
    static constexpr parameter description{parameter::sampler};
    static argument bind(const sampler& object) { return {&object}; }
};

template <class Parameter>
using argument_t = typename parameter_traits<Parameter>::type;

template <class T>
inline constexpr bool is_array = false;
template <class T>
inline constexpr bool is_array<array<T>> = true;
template <class T>
inline constexpr bool is_array<std::optional<array<T>>> = true;

/// An array goes wherever a buffer of its elements does.
template <class Given>
struct as_buffer {
    using type = Given;
};
template <class T>
struct as_buffer<array<T>> {
    using type = buffer<T>;
};
template <class T>
struct as_buffer<std::optional<array<T>>> {
    using type = std::optional<buffer<T>>;
};

/// Numbers convert as in a call, except that a fraction is never cut off silently.
template <class Given, class Parameter>
concept argument_for = std::is_convertible_v<const Given&, argument_t<Parameter>> &&
                       !(std::is_floating_point_v<Given> && std::is_integral_v<argument_t<Parameter>>);

/// Whether an integer keeps its value as a T. A char is taken as a byte.
template <class T, class Given>
constexpr bool fits_in(const Given& given) {
    if constexpr (std::is_integral_v<T> && std::is_enum_v<Given>) {
        return fits_in<T>(static_cast<std::underlying_type_t<Given>>(given));
    } else if constexpr (std::is_integral_v<T> && std::is_integral_v<Given> && !std::is_same_v<Given, char>) {
        // Promoted, since std::cmp_equal takes neither characters nor bool.
        return std::cmp_equal(+static_cast<T>(given), +given);
    } else {
        return true;
    }
}

template <class Given>
const Given& resolve(const located_range& /*work*/, const Given& given) {
    return given;  // NOLINT(bugprone-return-const-ref-from-parameter): it lives through the launch.
}

inline std::size_t resolve(const located_range& work, true_size_t axis) {
    return (work.true_size ? *work.true_size : work.items.global).*axis.coordinate;
}

template <class Given>
using resolved_t = std::conditional_t<std::is_same_v<Given, true_size_t>, std::size_t, Given>;

/// Both are the same argument. The conversion is the caller's, so that its result lives through the launch.
template <class Parameter, class Given>
argument bind_argument(const Given& given, const argument_t<Parameter>& converted) {
    argument bound = parameter_traits<Parameter>::bind(converted);
    if (!fits_in<argument_t<Parameter>>(given)) bound.count = argument::out_of_range;
    return bound;
}

template <class Parameter, class T>
argument bind_argument(const array<T>& given, const array<T>& /*same*/) {
    if (!given && parameter_traits<Parameter>::description.may_be_null) return {};
    return {static_cast<const array_handle*>(&given), argument::in_array};
}

template <class Parameter, class T>
argument bind_argument(const std::optional<array<T>>& given, const std::optional<array<T>>& /*same*/) {
    return given ? bind_argument<Parameter>(*given, *given) : argument{};
}

enum class mistake {
    none,
    element_type,
    not_a_buffer,
    not_an_image,
    not_local,
    not_a_sampler,
    fraction,
    not_a_value
};

template <class T>
inline constexpr bool is_buffer = false;
template <class T>
inline constexpr bool is_buffer<buffer<T>> = true;

template <class Given, class Parameter>
consteval mistake mistake_in() {
    if (argument_for<resolved_t<Given>, Parameter>) return mistake::none;
    switch (parameter_traits<Parameter>::description.kind) {
        case parameter::buffer: return is_buffer<Given> ? mistake::element_type : mistake::not_a_buffer;
        case parameter::image: return mistake::not_an_image;
        case parameter::local: return mistake::not_local;
        case parameter::sampler: return mistake::not_a_sampler;
        default:
            return std::is_floating_point_v<Given> && std::is_integral_v<Parameter> ? mistake::fraction
                                                                                    : mistake::not_a_value;
    }
}

// The message of a static_assert has to be a literal, so there is one for each position.
#define CLEAT_DETAIL_EXPLAIN(HERE, WHICH)                                                                    \
    if constexpr (HERE) {                                                                                    \
        static_assert(found != mistake::element_type, WHICH " has another element type than its parameter"); \
        static_assert(found != mistake::not_a_buffer,                                                        \
                      WHICH " must be a cleat::buffer or array; upload() makes one from host data");         \
        static_assert(found != mistake::not_an_image, WHICH " must be a cleat::image");                      \
        static_assert(found != mistake::not_local,                                                           \
                      WHICH " must be cleat::local<T>{count}, with its parameter's T");                      \
        static_assert(found != mistake::not_a_sampler, WHICH " must be a cleat::sampler");                   \
        static_assert(found != mistake::fraction,                                                            \
                      WHICH " is a floating-point number, but its parameter is an integer");                 \
        static_assert(found != mistake::not_a_value,                                                         \
                      WHICH " does not convert to its parameter, which is a plain value");                   \
    }
#define CLEAT_DETAIL_EXPLAIN_AT(N) \
    CLEAT_DETAIL_EXPLAIN(Index == (N), "kernel argument " #N " (counting from 0)")

template <std::size_t Index, class Given, class Parameter>
consteval bool check_argument() {
    constexpr mistake found = mistake_in<typename as_buffer<Given>::type, Parameter>();
    // clang-format off
    CLEAT_DETAIL_EXPLAIN_AT(0) CLEAT_DETAIL_EXPLAIN_AT(1) CLEAT_DETAIL_EXPLAIN_AT(2)
    CLEAT_DETAIL_EXPLAIN_AT(3) CLEAT_DETAIL_EXPLAIN_AT(4) CLEAT_DETAIL_EXPLAIN_AT(5)
    CLEAT_DETAIL_EXPLAIN_AT(6) CLEAT_DETAIL_EXPLAIN_AT(7) CLEAT_DETAIL_EXPLAIN_AT(8)
    CLEAT_DETAIL_EXPLAIN_AT(9) CLEAT_DETAIL_EXPLAIN_AT(10) CLEAT_DETAIL_EXPLAIN_AT(11)
    CLEAT_DETAIL_EXPLAIN_AT(12) CLEAT_DETAIL_EXPLAIN_AT(13) CLEAT_DETAIL_EXPLAIN_AT(14)
    CLEAT_DETAIL_EXPLAIN_AT(15) CLEAT_DETAIL_EXPLAIN_AT(16) CLEAT_DETAIL_EXPLAIN_AT(17)
    CLEAT_DETAIL_EXPLAIN(Index >= 18, "a kernel argument after the first 18")
    return found == mistake::none;
    // clang-format on
}

#undef CLEAT_DETAIL_EXPLAIN_AT
#undef CLEAT_DETAIL_EXPLAIN

/// Says what is wrong with a launch's arguments, in one compile error each.
template <class... Parameters>
struct launch_check {
    template <class... Given>
    static consteval bool accepts() {
        static_assert(sizeof...(Given) >= sizeof...(Parameters),
                      "the launch has fewer arguments than the kernel has parameters");
        static_assert(sizeof...(Given) <= sizeof...(Parameters),
                      "the launch has more arguments than the kernel has parameters");
        if constexpr (sizeof...(Given) == sizeof...(Parameters))
            return each<Given...>(std::index_sequence_for<Given...>{});
        return false;
    }

    template <class... Given, std::size_t... Indices>
    static consteval bool each(std::index_sequence<Indices...> /*positions*/) {
        return (check_argument<Indices, Given, Parameters>() && ...);
    }
};

}  // namespace detail
}  // namespace cleat
