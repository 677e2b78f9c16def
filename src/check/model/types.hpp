// The model's small vocabulary. Nothing in the model is thread-safe: one lock covers all of it,
// including the counts behind Ref.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cassert>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "platform/region.hpp"

namespace cleat::model {

using platform::address_of;
using platform::Range;
using platform::Region;

using Handle = const void*;
using SiteId = std::uint32_t;  ///< An interned call with its stack; 0 is unknown.
using NameId = std::uint32_t;  ///< An interned text; 0 is none.
using ThreadId = std::uint32_t;
using Time = std::uint64_t;  ///< Nanoseconds.
using Seq = std::uint64_t;   ///< A command's number in its queue, from 1.

/// Most assignments are of the value that is already there, and these then cost one comparison.
template <class T>
class Ref : public boost::intrusive_ptr<T> {
public:
    using boost::intrusive_ptr<T>::intrusive_ptr;
    Ref() = default;
    Ref(const Ref&) = default;
    Ref(Ref&&) noexcept = default;
    ~Ref() = default;

    Ref& operator=(Ref&&) noexcept = default;
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is the case of equal values.
    [[gnu::always_inline]] Ref& operator=(const Ref& other) {
        if (this->get() != other.get()) this->reset(other.get());
        return *this;
    }
};

template <class T>
using Counted = boost::intrusive_ref_counter<T, boost::thread_unsafe_counter>;
template <class T, std::size_t Inline>
using SmallVector = boost::container::small_vector<T, Inline>;

template <class T, class... Args>
Ref<T> make(Args&&... args) {
    return Ref<T>{new T(std::forward<Args>(args)...)};
}

/// Folds values into one key for a hash table.
inline std::uint64_t mix(std::initializer_list<std::uint64_t> values) {
    std::uint64_t key = 0;
    for (const std::uint64_t value : values) {
        key = (key ^ value) * 0x9e37'79b9'7f4a'7c15;
        key ^= key >> 32;
    }
    return key;
}

/// Hash tables index by the low bits, which aligned pointers and record offsets lack.
struct Scatter {
    std::size_t operator()(std::uint64_t value) const { return mix({value}); }
    std::size_t operator()(const void* pointer) const { return mix({address_of(pointer)}); }
};

}  // namespace cleat::model
