#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>

#include <utility>

namespace cleat {

namespace detail {
template <class Native>
struct references {
    static void retain(Native);
    static void release(Native) noexcept;
};
}  // namespace detail

template <class Native>
class owned;

/// Takes over the caller's reference.
template <class Native>
owned<Native> adopt(Native native) noexcept;

/// One reference to a raw OpenCL object, on its way into a cleat handle. Made by adopt() or retain().
///
///     cleat::buffer<float> mine{ctx, cleat::adopt(raw)};         // cleat releases it
///     cleat::buffer<float> shared{ctx, cleat::retain(theirs())};  // a cl::Buffer keeps its own
template <class Native>
class [[nodiscard]] owned {
public:
    owned() = default;
    owned(owned&& other) noexcept : native_(std::exchange(other.native_, nullptr)) {}
    owned& operator=(owned other) noexcept {
        std::swap(native_, other.native_);
        return *this;
    }
    ~owned() {
        if (native_) detail::references<Native>::release(native_);
    }

    Native get() const noexcept { return native_; }
    explicit operator bool() const noexcept { return native_ != nullptr; }

private:
    explicit owned(Native native) noexcept : native_(native) {}
    friend owned adopt<>(Native native) noexcept;

    Native native_ = nullptr;
};

template <class Native>
owned<Native> adopt(Native native) noexcept {
    return owned<Native>{native};
}

/// Takes a new reference and leaves the caller's alone.
template <class Native>
owned<Native> retain(Native native) {
    if (native) detail::references<Native>::retain(native);
    return adopt(native);
}

}  // namespace cleat
