#include "check/repeat/event_notes.hpp"

namespace cleat::rules {
namespace {

Ref<Event> event_of(Handle handle, Queue& queue, Mark command, const Ref<const Clock>& after) {
    auto event = make<Event>();
    event->handle = handle;
    event->parent = &queue;
    event->created = command.site;
    event->position = {{&queue.order.chain(), command}, after};
    return event;
}

}  // namespace

std::vector<Ref<Event>> EventNotes::close(std::span<Queue* const> queues) {
    if (std::exchange(closed_at_, releases_) != releases_) {
        for (Queue* queue : queues) stretches_.push_back({queue, queue->order.tail().after, releases_});
        while (stretches_.front().last_release + most_released <= releases_) stretches_.pop_front();
    }
    std::vector<Ref<Event>> events;
    for (const Held& held : held_) {
        events.push_back(event_of(held.handle, *held.queue, held.command, held.queue->order.tail().after));
        events.back()->variable = held.variable;
        events.back()->overwritten = held.overwritten;
    }
    held_.clear();
    return events;
}

std::uint64_t EventNotes::find_released(Handle handle) const {
    for (std::uint64_t number = releases_; number > 0 && number + most_released > releases_; --number) {
        if (released_[(number - 1) % most_released].handle == handle) return number;
    }
    return 0;
}

std::optional<std::uint64_t> EventNotes::serial_at_release(Handle handle) const {
    const std::uint64_t number = find_released(handle);
    if (number == 0) return std::nullopt;
    return released_[(number - 1) % most_released].serial;
}

Ref<Event> EventNotes::released(Handle handle) const {
    const std::uint64_t number = find_released(handle);
    if (number == 0) return nullptr;
    const Released& note = released_[(number - 1) % most_released];
    const auto stretch = std::ranges::find_if(stretches_, [&](const Stretch& each) {
        return each.last_release >= number && each.queue == note.queue;
    });
    if (stretch == stretches_.end()) return nullptr;
    Ref<Event> event = event_of(handle, *note.queue, note.command, stretch->after);
    event->releases.push_back({note.site, 1});
    return event;
}

}  // namespace cleat::rules
