#pragma once

#include <boost/container/static_vector.hpp>
#include <deque>
#include <span>
#include <vector>

#include "check/model/objects/objects.hpp"

namespace cleat::rules {

using namespace model;

/// The events of a LaunchCache's launches, in a few words each. Most are released before anything else
/// looks at them, and then never become objects of the model.
class EventNotes {
public:
    struct Held {
        Handle handle = nullptr;
        const void* variable = nullptr;
        Queue* queue = nullptr;
        Mark command;
        bool overwritten = false;
    };

    bool full() const { return held_.size() == most_held; }
    /// The queue of a held event; null for any other handle.
    const Queue* queue_of(Handle handle) const {
        const auto found = std::ranges::find(held_, handle, &Held::handle);
        return found == held_.end() ? nullptr : found->queue;
    }
    void add(const Held& event) { held_.push_back(event); }

    // `serial` is that of the model's newest object. It tells an event from later ones at its address.

    /// The variable, which held `previous`, gets a new event. False if only the model can know that one.
    bool overwrite(const void* variable, Handle previous, std::uint64_t serial) {
        if (!previous) return true;
        const auto found = std::ranges::find(held_, previous, &Held::handle);
        if (found == held_.end()) {
            const Released& latest = released_[(releases_ - 1) % most_released];
            return latest.handle == previous && latest.serial == serial;
        }
        found->overwritten = found->overwritten || found->variable == variable;
        return true;
    }

    bool release(Handle handle, SiteId site, std::uint64_t serial) {
        const auto found = std::ranges::find(held_, handle, &Held::handle);
        if (found == held_.end()) return false;
        released_[releases_++ % most_released] = {handle, found->queue, found->command, site, serial};
        std::move(found + 1, held_.end(), found);
        held_.pop_back();
        return true;
    }

    /// Gives the held events as objects, and keeps what it takes to describe the released ones later.
    std::vector<Ref<Event>> close(std::span<Queue* const> queues);

    std::optional<std::uint64_t> serial_at_release(Handle handle) const;
    /// Null if it was released since the last close.
    Ref<Event> released(Handle handle) const;

private:
    static constexpr std::size_t most_held = 16;
    static constexpr std::size_t most_released = 1024;

    struct Released {
        Handle handle = nullptr;
        Queue* queue = nullptr;
        Mark command;
        SiteId site = 0;
        std::uint64_t serial = 0;
    };
    /// What the events of one queue have in common, from one close to the next.
    struct Stretch {
        Ref<Queue> queue;
        Ref<const Clock> after;
        std::uint64_t last_release = 0;
    };

    /// The number, from 1, of the handle's latest release; else 0.
    std::uint64_t find_released(Handle handle) const;

    boost::container::static_vector<Held, most_held> held_;
    std::uint64_t releases_ = 0;
    std::uint64_t closed_at_ = 0;
    std::deque<Stretch> stretches_;
    std::array<Released, most_released> released_;
};

}  // namespace cleat::rules
