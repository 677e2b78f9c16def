#pragma once

#include <cleat/handle.hpp>

#include <type_traits>

namespace cleat {

namespace detail {
struct mapping_state;
void* mapped_address(const mapping_state* state) noexcept;
std::size_t mapped_bytes(const mapping_state* state) noexcept;
}  // namespace detail

/// A buffer's elements as a contiguous range in host memory. Made by queue::map() and map_read().
///
/// Letting go of the last copy unmaps, without blocking. Until then no command may write the buffer, nor read
/// it unless T is const. A thread that has made or touched the mapping has such a command refused. Any other
/// thread's waits for the unmap.
template <class T>
class mapping : public detail::handle<detail::mapping_state> {
public:
    using value_type = std::remove_const_t<T>;

    mapping() = default;

    T* data() const noexcept { return static_cast<T*>(detail::mapped_address(state_of(*this).get())); }
    std::size_t size() const noexcept { return detail::mapped_bytes(state_of(*this).get()) / sizeof(T); }
    T* begin() const noexcept { return data(); }
    T* end() const noexcept { return data() + size(); }
    T& operator[](std::size_t index) const noexcept { return data()[index]; }
};

}  // namespace cleat
