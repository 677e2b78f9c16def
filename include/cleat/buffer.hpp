#pragma once

#include <cleat/handle.hpp>

#include <type_traits>

namespace cleat {

class context;

namespace detail {
struct memory_state;
using memory_handle = handle<memory_state>;

/// How a command uses memory. `write` promises that nothing of the old contents is needed.
enum class mode : unsigned char { read, write, update };

std::shared_ptr<memory_state> create_buffer(const context&, std::size_t count, std::size_t element_size,
                                            site);
std::shared_ptr<memory_state> import_buffer(const context&, owned<cl_mem>, std::size_t element_size, site);
std::shared_ptr<memory_state> slice_buffer(const memory_handle&, std::size_t offset, std::size_t count, site);
std::shared_ptr<memory_state> view_buffer(const memory_handle&, std::size_t element_size, site);
/// Refuses elements that are not all inside a buffer.
void require_within(const memory_handle&, std::size_t offset, std::size_t count, site);
std::size_t size_in_bytes(const memory_handle&, site = site::current());
cl_mem export_memory(const memory_handle&, site);
}  // namespace detail

/// An array of T on the device, or a part of one.
template <class T>
class buffer : public detail::memory_handle {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && !std::is_same_v<T, bool>,
                  "a buffer holds plain data other than bool");

public:
    using value_type = T;

    buffer() = default;
    /// An allocation of its own, outside the heap. The contents are undefined. A count of 0 is fine.
    buffer(const context& owner, std::size_t count, detail::site where = detail::site::current()) {
        state_of(*this) = detail::create_buffer(owner, count, sizeof(T), where);
    }
    buffer(const context& owner, owned<cl_mem> native, detail::site where = detail::site::current()) {
        state_of(*this) = detail::import_buffer(owner, std::move(native), sizeof(T), where);
    }

    std::size_t size(detail::site where = detail::site::current()) const {
        return detail::size_in_bytes(*this, where) / sizeof(T);
    }

    /// A sub-buffer. Commands on slices that do not overlap are independent of each other. Throws unless
    /// it starts at a multiple of the device's CL_DEVICE_MEM_BASE_ADDR_ALIGN.
    buffer slice(std::size_t offset, std::size_t count, detail::site where = detail::site::current()) const {
        return detail::wrap<buffer>(detail::slice_buffer(*this, offset, count, where));
    }

    /// The same bytes as elements of another type, in the same order of commands. Throws unless they are a
    /// whole number of those.
    template <class Other>
    buffer<Other> as(detail::site where = detail::site::current()) const {
        return detail::wrap<buffer<Other>>(detail::view_buffer(*this, sizeof(Other), where));
    }

    /// Borrowed, and null if the size is 0. Commands on it are ordered only through queue::foreign().
    /// From the heap it may be larger than size(), and is not reused afterwards.
    cl_mem native(detail::site where = detail::site::current()) const {
        return detail::export_memory(*this, where);
    }
};

}  // namespace cleat
