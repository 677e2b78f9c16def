#pragma once

#include <cleat/buffer.hpp>

namespace cleat {

/// What a foreign call does with a buffer or an image. See queue::foreign().
struct memory_use {
    detail::memory_handle object;
    detail::mode mode;
};

/// The counterparts of a kernel's in, out and inout.
inline memory_use reads(const detail::memory_handle& object) { return {object, detail::mode::read}; }
inline memory_use writes(const detail::memory_handle& object) { return {object, detail::mode::write}; }
inline memory_use updates(const detail::memory_handle& object) { return {object, detail::mode::update}; }

}  // namespace cleat
