#include "residency.hpp"

#include "array_state.hpp"
#include "runtime/devices/quirks.hpp"
#include "runtime/transit/outlook.hpp"
#include "runtime/transit/transit_lock.hpp"

namespace cleat::detail {

// PoCL-Remote 7 crashes in a launch when a buffer and its sub-buffers are used in turn.
residency::residency(engine& owner) : has_sub_buffers(!quirks::is_remote(owner.target)), engine_(owner) {}

void residency::use(replica& place) {
    if (std::exchange(place.last_command, command_) == command_) return;
    line_.splice(line_.end(), line_, place.place_in_line);
    place.trim_views();
}

void residency::add(replica& place) {
    place.place_in_line = line_.insert(line_.end(), &place);
    has_any_ = true;
}

void residency::remove(replica& place) {
    line_.erase(place.place_in_line);
    has_any_ = !line_.empty();
}

void residency::evict_first(replica& place) { line_.splice(line_.begin(), line_, place.place_in_line); }

bool residency::fits(std::size_t bytes) const {
    const heap_statistics heap = engine_.device_memory.pool().statistics();
    return heap.bytes_in_use <= heap.budget && bytes <= heap.budget - heap.bytes_in_use;
}

std::vector<event_ptr> residency::make_room(std::size_t bytes, site where) {
    // A foreign call's thread may be the one to let held commands go.
    bool user_holds_some = in_foreign_call();
    for (auto next = line_.begin(); next != line_.end() && !fits(bytes);) {
        replica& place = **next++;
        if (place.last_command == command_) continue;
        // Held commands keep their memory, so evicting it would free nothing yet.
        held_users users;
        users.add(place.memory(), mode::update);
        if (users.empty()) {
            place.owner.evict(place, where);
        } else if (!user_holds_some) {
            const auto awaited = users.awaited();
            if (awaited && !awaited->empty() && ends_unaided(*awaited)) return *awaited;
            user_holds_some = !awaited || !awaited->empty();
            // They have left since.
            if (!user_holds_some) --next;
        }
    }
    return {};
}

void residency::evict_all(site where) {
    for (auto next = line_.begin(); next != line_.end();) {
        replica& place = **next++;
        if (place.last_command != command_) place.owner.evict(place, where);
    }
}

void wait_for_room(const std::vector<event_ptr>& awaited, site where) {
    for (const event_ptr& work : awaited) work->wait(std::nullopt, where);
    // The thread that has ended the last one is yet to let the held commands go.
    std::this_thread::yield();
}

void residency::give_way_to(std::size_t bytes, site where) {
    while (has_any_ && !transit_lock::is_held() && !fits(bytes)) {
        std::vector<event_ptr> awaited;
        {
            const transit_lock lock;
            begin_command();
            awaited = make_room(bytes, where);
        }
        if (awaited.empty()) return;
        wait_for_room(awaited, where);
    }
}

void residency::give_way_entirely() {
    if (!has_any_ || transit_lock::is_held()) return;
    const transit_lock lock;
    begin_command();
    evict_all({});
}

void residency::close() noexcept {
    transit_lock::when_safe([this, kept = engine_.shared_from_this()] {
        owned<cl_command_queue> reader;
        while (!line_.empty()) line_.front()->owner.rescue(*line_.front(), reader);
        engine_.device_memory.moves().close();
    });
}

}  // namespace cleat::detail
