#pragma once

#include <cleat/image.hpp>

#include <initializer_list>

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

namespace detail {
struct kernel_state;
struct program_state;

/// A C++ type as OpenCL C sees it.
struct data_type {
    enum family : unsigned char { other, signed_integer, unsigned_integer, floating };
    family kind = other;
    std::size_t size = 0;
    std::size_t lanes = 1;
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
        using lane = std::remove_extent_t<decltype(T::s)>;
        return {describe<lane>().kind, sizeof(T), sizeof(T) / sizeof(lane)};
    } else {
        return {data_type::other, sizeof(T)};
    }
}

struct parameter {
    enum category : unsigned char { value, buffer, image, sampler, local };
    category kind;
    data_type type{};
    mode use = mode::read;
};
using parameter_list = std::initializer_list<parameter>;

/// What one parameter is given: the address of a value or of a handle, or a count of local elements.
struct argument {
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

/// Numbers convert as in a call, except that a fraction is never cut off silently.
template <class Given, class Parameter>
concept argument_for = std::is_convertible_v<const Given&, argument_t<Parameter>> &&
                       !(std::is_floating_point_v<Given> && std::is_integral_v<argument_t<Parameter>>);

class untyped_kernel : public handle<kernel_state> {
public:
    std::string name() const;
    /// The most work-items that one group of this kernel can have.
    std::size_t max_group_size() const;
    /// Borrowed. Arguments set through it last only until cleat's next launch.
    cl_kernel native() const;
};

std::shared_ptr<kernel_state> import_kernel(const context&, owned<cl_kernel>, parameter_list, site);
}  // namespace detail

/// A kernel with its signature, which is checked once, against the driver's, when the kernel is made.
///
///     auto blur = program.kernel<in<float>, out<float>, int>("blur");
///
/// Arguments travel with each launch, so threads and queues can share a kernel.
template <class... Parameters>
class kernel : public detail::untyped_kernel {
public:
    kernel() = default;
    kernel(const context& owner, owned<cl_kernel> native, detail::site where = detail::site::current()) {
        state_of(*this) = detail::import_kernel(
            owner, std::move(native), {detail::parameter_traits<Parameters>::description...}, where);
    }
};

}  // namespace cleat
