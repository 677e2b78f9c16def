#pragma once

#include <cleat/buffer.hpp>

namespace cleat {

class queue;

/// What a foreign call does with a buffer or an image. Made by reads(), writes() or updates(), the
/// counterparts of a kernel's in, out and inout. See queue::foreign().
class memory_use {
    memory_use(detail::memory_handle object, detail::mode use) : object_(std::move(object)), use_(use) {}

    friend queue;
    friend memory_use reads(const detail::memory_handle& object);
    friend memory_use writes(const detail::memory_handle& object);
    friend memory_use updates(const detail::memory_handle& object);

    detail::memory_handle object_;
    detail::mode use_;
};

inline memory_use reads(const detail::memory_handle& object) { return {object, detail::mode::read}; }
inline memory_use writes(const detail::memory_handle& object) { return {object, detail::mode::write}; }
inline memory_use updates(const detail::memory_handle& object) { return {object, detail::mode::update}; }

}  // namespace cleat
