#pragma once

#include <cleat/error.hpp>

#include <memory>
#include <type_traits>

namespace cleat {

class context;

namespace detail {
/// The strictest alignment that a host array's elements can have.
inline constexpr std::size_t host_alignment = 128;

std::shared_ptr<void> allocate_host(const context&, std::size_t count, std::size_t element_size, site);
}  // namespace detail

/// An array in the host memory that a device copies fastest, from its context's heap. On a GPU that is
/// pinned memory. A device that shares the host's memory takes it over from upload() with no copy.
///
///     cleat::host_array<float> frame{ctx, n};
///     decode(frame.data());
///     auto data = queue.upload(std::move(frame));
///     frame = queue.download(data, cleat::host_array<float>{ctx, n}).get();
///
/// It has one owner and is passed to transfers as a vector is. It may outlive its context.
template <class T>
class host_array {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> &&
                      alignof(T) <= detail::host_alignment,
                  "a host array holds plain data");

public:
    using value_type = T;

    host_array() = default;
    /// The contents are undefined. A count of 0 is fine.
    host_array(const context& owner, std::size_t count, detail::site where = detail::site::current())
        : memory_(detail::allocate_host(owner, count, sizeof(T), where)), size_(count) {}

    host_array(host_array&& other) noexcept
        : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
    host_array& operator=(host_array&& other) noexcept {
        memory_ = std::move(other.memory_);
        size_ = std::exchange(other.size_, 0);
        return *this;
    }

    std::size_t size() const noexcept { return size_; }
    bool empty() const noexcept { return size_ == 0; }

    T* data() noexcept { return static_cast<T*>(memory_.get()); }
    T* begin() noexcept { return data(); }
    T* end() noexcept { return data() + size_; }
    T& operator[](std::size_t index) noexcept { return data()[index]; }

    const T* data() const noexcept { return static_cast<const T*>(memory_.get()); }
    const T* begin() const noexcept { return data(); }
    const T* end() const noexcept { return data() + size_; }
    const T& operator[](std::size_t index) const noexcept { return data()[index]; }

private:
    std::shared_ptr<void> memory_;
    std::size_t size_ = 0;
};

}  // namespace cleat
