#pragma once

#include "runtime/states.hpp"
#include "stretch.hpp"

namespace cleat::detail {

/// Some of an array's elements in host memory, as they were at one point in its order.
///
/// It is filled once, and later contents get a new one. So nothing on the host has to wait for a reader.
struct host_copy {
    stretch elements;
    /// Null for elements that have never been written, which are 0.
    std::shared_ptr<const host_data> data;
    /// Ends when `data` is filled. Empty if it was from the start.
    event arrival;
    /// The context that it is fetched from, if any. Only for comparing.
    const engine* source = nullptr;

    /// How many of its elements are still the array's, and how many have been sent to devices.
    std::size_t current = 0, sent = 0;
    bool is_pinned = false;

    bool is_zeros() const { return !data && !arrival; }
    bool has_arrived() const { return !arrival || (state_of(arrival)->ended() && !has_failed()); }
    bool has_failed() const { return arrival && state_of(arrival)->ended() && state_of(arrival)->failed(); }

    /// Only once it has arrived.
    std::byte* address_of(std::size_t element, std::size_t element_size) const {
        return static_cast<std::byte*>(data->address) + ((element - elements.begin) * element_size);
    }

    static std::shared_ptr<host_copy> in(std::shared_ptr<void> memory, stretch elements) {
        void* const address = memory.get();
        return std::make_shared<host_copy>(host_copy{
            elements,
            std::make_shared<host_data>(host_data{.address = address, .owner = std::move(memory)})});
    }
};

}  // namespace cleat::detail
