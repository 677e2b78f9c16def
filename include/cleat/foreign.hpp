#pragma once

#include <cleat/array.hpp>
#include <cleat/buffer.hpp>

#include <span>

namespace cleat {

class queue;

namespace detail {
template <class T, mode Use>
class buffer_use;
struct step_use;
}  // namespace detail

/// What a foreign call or a host step does with a buffer or an image. Made by reads(), writes() or updates(),
/// the counterparts of a kernel's in, out and inout. See queue::foreign() and queue::run_on_host().
class memory_use {
    memory_use(detail::memory_handle object, detail::mode use) : object_(std::move(object)), use_(use) {}

    friend queue;
    friend detail::step_use;
    template <class T, detail::mode Use>
    friend class detail::buffer_use;
    friend memory_use reads(const detail::memory_handle& object);
    friend memory_use writes(const detail::memory_handle& object);
    friend memory_use updates(const detail::memory_handle& object);

    detail::memory_handle object_;
    detail::mode use_;
};

inline memory_use reads(const detail::memory_handle& object) { return {object, detail::mode::read}; }
inline memory_use writes(const detail::memory_handle& object) { return {object, detail::mode::write}; }
inline memory_use updates(const detail::memory_handle& object) { return {object, detail::mode::update}; }

namespace detail {
/// A memory_use that knows which span a host step gets for it.
template <class T, mode Use>
class buffer_use : public memory_use {
public:
    using span = std::span<std::conditional_t<Use == mode::read, const T, T>>;

    buffer_use(const buffer<T>& object, site caller) : memory_use(object, Use), where(caller) {}
    std::size_t size() const { return size_in_bytes(object_, where) / sizeof(T); }

    site where;
};

/// Either kind of a host step's arguments. It borrows the handle.
struct step_use {
    step_use(const memory_use& given) : memory(&given.object_), use(given.use_) {}
    step_use(const array_use& given) : elements(&array_of(given)), use(mode_of(given)) {}

    const memory_handle* memory = nullptr;
    const array_handle* elements = nullptr;
    mode use;
};

template <class Use>
concept spanned_use = std::convertible_to<Use, step_use> && requires { typename Use::span; };
}  // namespace detail

template <class T>
detail::buffer_use<T, detail::mode::read> reads(const buffer<T>& object,
                                                detail::site where = detail::site::current()) {
    return {object, where};
}

template <class T>
detail::buffer_use<T, detail::mode::write> writes(const buffer<T>& object,
                                                  detail::site where = detail::site::current()) {
    return {object, where};
}

template <class T>
detail::buffer_use<T, detail::mode::update> updates(const buffer<T>& object,
                                                    detail::site where = detail::site::current()) {
    return {object, where};
}

}  // namespace cleat
