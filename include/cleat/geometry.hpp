#pragma once

#include <cleat/error.hpp>

#include <concepts>
#include <cstddef>

namespace cleat {

namespace detail {
[[noreturn]] void throw_negative(long long value, site where);

template <std::integral Integer>
constexpr std::size_t to_size(Integer value, site where) {
    if constexpr (std::signed_integral<Integer>) {
        if (value < 0) throw_negative(value, where);
    }
    return static_cast<std::size_t>(value);
}
}  // namespace detail

/// A size in one to three dimensions: `n`, `{w, h}` or `{w, h, d}`.
struct extent {
    std::size_t x = 0, y = 1, z = 1;
    unsigned dimensions = 1;

    constexpr extent() = default;
    constexpr extent(std::integral auto width, detail::site where = detail::site::current())
        : x(detail::to_size(width, where)) {}
    constexpr extent(std::integral auto width, std::integral auto height,
                     detail::site where = detail::site::current())
        : x(detail::to_size(width, where)), y(detail::to_size(height, where)), dimensions(2) {}
    constexpr extent(std::integral auto width, std::integral auto height, std::integral auto depth,
                     detail::site where = detail::site::current())
        : x(detail::to_size(width, where)),
          y(detail::to_size(height, where)),
          z(detail::to_size(depth, where)),
          dimensions(3) {}

    constexpr std::size_t count() const noexcept { return x * y * z; }
    constexpr bool empty() const noexcept { return x == 0 || y == 0 || z == 0; }
    friend bool operator==(const extent&, const extent&) = default;
};

/// A place in one to three dimensions. Coordinates that are left out are 0.
struct position {
    std::size_t x = 0, y = 0, z = 0;

    constexpr position() = default;
    template <std::integral X, std::integral Y = int, std::integral Z = int>
    constexpr position(X column, Y row = 0, Z slice = 0, detail::site where = detail::site::current())
        : x(detail::to_size(column, where)),
          y(detail::to_size(row, where)),
          z(detail::to_size(slice, where)) {}
};

/// The work-items of a launch: `range{.global = {w, h}, .local = {8, 8}, .offset = {0, 16}}`.
struct range {
    extent global{};
    extent local{};  ///< Left out, the driver chooses.
    position offset{};
};

/// A launch that was rounded up to whole groups, and the size that was asked for.
struct fitted_range {
    range launched{};
    extent size{};
};

/// Rounds a size up to whole groups. The kernel must skip the work-items beyond the size, which it can get
/// through true_size: `queue.run(blur, fit({w, h}, {16, 16}), from, to, true_size_x, true_size_y)`.
fitted_range fit(const extent& size, const extent& group, detail::site where = detail::site::current());

/// As an argument, stands for the size that was given to fit(), or else for the launch's global size.
struct true_size_t {
    std::size_t extent::* coordinate;
};
inline constexpr true_size_t true_size{&extent::x}, true_size_x{&extent::x}, true_size_y{&extent::y},
    true_size_z{&extent::z};

/// A part of an image, in pixels.
struct box {
    position origin{};
    extent size{};
};

/// A part of a buffer that is laid out in rows and slices. Everything counts elements, not bytes.
struct rect {
    position origin{};
    extent size{};
    std::size_t row_pitch = 0;    ///< 0 means size.x.
    std::size_t slice_pitch = 0;  ///< 0 means size.y rows.
};

namespace detail {
/// Takes a range or an extent, and notes the caller: a parameter pack leaves no other place for that.
struct located_range {
    range items;
    site where;
    /// Only in the caller's own copy, since it points to a temporary.
    const extent* true_size = nullptr;

    located_range(const fitted_range& fitted, site caller = site::current())
        : items(fitted.launched), where(caller), true_size(&fitted.size) {}
    located_range(const range& whole, site caller = site::current()) : items(whole), where(caller) {}
    located_range(const extent& global, site caller = site::current()) : items{global}, where(caller) {}
    located_range(std::integral auto x, site caller = site::current()) : items{{x, caller}}, where(caller) {}
    located_range(std::integral auto x, std::integral auto y, site caller = site::current())
        : items{{x, y, caller}}, where(caller) {}
    located_range(std::integral auto x, std::integral auto y, std::integral auto z,
                  site caller = site::current())
        : items{{x, y, z, caller}}, where(caller) {}
};
}  // namespace detail

}  // namespace cleat
