// An array's replicas and writes. array_moves.cpp has the commands that move its elements.
#include "array_state.hpp"

#include "runtime/commands/mapping.hpp"
#include "runtime/events/wait_graph.hpp"
#include "runtime/transit/context_copy.hpp"
#include "runtime/transit/outlook.hpp"
#include "runtime/transit/transit_lock.hpp"

#include <cstring>

namespace cleat::detail {

std::vector<event> host_snapshot::arrivals() const {
    std::vector<event> pending;
    for (const auto& [part, copy] : parts_) {
        if (!copy->has_arrived()) pending.push_back(copy->arrival);
    }
    return pending;
}

void host_snapshot::copy_to(void* target) const {
    for (const auto& [part, copy] : parts_) {
        std::byte* const place =
            static_cast<std::byte*>(target) + ((part.begin - elements_.begin) * element_size_);
        if (copy->data) {
            std::memcpy(place, copy->address_of(part.begin, element_size_), part.size() * element_size_);
        } else {
            std::memset(place, 0, part.size() * element_size_);
        }
    }
}

array_state::~array_state() {
    for (auto& [device, replicas] : replicas_) {
        for (replica* place : replicas.overlapping({0, SIZE_MAX}))
            place->core().device_memory.arrays().remove(*place);
    }
}

replica& array_state::add_replica(stretch room, std::shared_ptr<memory_state> block) {
    engine& core = *block->core;
    auto known = replicas_on(core);
    if (known == replicas_.end()) known = replicas_.emplace(known, &core, replica_set{});
    replica& added = known->second.add(*this, room, std::move(block));
    core.device_memory.arrays().add(added);
    return added;
}

void array_state::drop(replica& place) {
    if (place.valid > 0) {
        whereabouts_.change(place.elements,
                            [&](whereabouts& places) { std::erase(places.replicas, &place); });
    }
    const auto dropped = std::pair{place.elements, place.memory().weak_from_this()};
    place.core().device_memory.arrays().remove(place);
    const auto known = replicas_on(place.core());
    known->second.remove(place);
    if (known->second.empty()) replicas_.erase(known);

    dropped_.push_back(dropped);
    std::erase_if(dropped_, [](const auto& entry) { return entry.second.expired(); });
}

void array_state::absorb_into(replica& place, site where) try {
    constexpr std::size_t most_layers = 4, most_waste = 8;
    place.is_new = false;
    forget_failed_moves(place.core(), place.elements);
    const std::vector<replica*> overlapping = replicas_on(place.core())->second.overlapping(place.elements);
    for (replica* other : overlapping) {
        if (other == &place || other->last_command == place.last_command) continue;
        if (place.can_show(other->elements) && only_in(*other).empty()) {
            drop(*other);
        } else if (overlapping.size() > most_layers && other->valid < other->elements.size() / most_waste) {
            // A window that slides would leave a replica behind at each step, for a few elements.
            evict(*other, where);
        }
    }
} catch (const error&) {  // NOLINT(bugprone-empty-catch): what could not be written back stays.
}

void array_state::overwrite(stretch part, whereabouts places) {
    for (const whereabouts& replaced : whereabouts_.overwrite(part, std::move(places))) {
        for (replica* place : replaced.replicas) {
            if (place->valid == 0) place->core().device_memory.arrays().evict_first(*place);
        }
        if (!replaced.host) continue;
        compact(*replaced.host);
        transit_lock::release_later(replaced.host);
    }
}

/// Keeps a few current elements from holding on to much memory.
void array_state::compact(const host_copy& copy) try {
    constexpr std::size_t least_bytes = 4096, most_waste = 4;
    if (copy.current == 0 || !copy.has_arrived() || !copy.data ||
        copy.elements.size() * element_size < least_bytes ||
        copy.current > copy.elements.size() / most_waste) {
        return;
    }
    std::vector<stretch> remnants;
    whereabouts_.for_each(copy.elements, [&](stretch part, const whereabouts& places) {
        if (places.host.get() == &copy) remnants.push_back(part);
    });
    for (const stretch part : remnants) {
        const auto smaller = host_copy::in(plain_memory(part.size() * element_size, {}), part);
        std::memcpy(smaller->data->address, copy.address_of(part.begin, element_size),
                    part.size() * element_size);
        whereabouts_.change(part, [&](whereabouts& places) { places.host = smaller; });
    }
} catch (const error&) {  // NOLINT(bugprone-empty-catch): the larger copy still serves.
}

/// One move serves neighbours, unless one of them may be spoilt and the other not.
void array_state::extend(std::vector<run>& runs, run next) {
    if (!runs.empty()) {
        run& last = runs.back();
        if (last.elements.end == next.elements.begin && last.source == next.source &&
            last.host == next.host && (!next.source || next.source->is_sound())) {
            last.elements.end = next.elements.end;
            return;
        }
    }
    runs.push_back(std::move(next));
}

std::vector<array_state::run> array_state::only_in(replica& place) const {
    std::vector<run> runs;
    if (place.valid == 0) return runs;
    whereabouts_.for_each(place.elements, [&](stretch part, const whereabouts& places) {
        if (!places.host && places.replicas.size() == 1 && places.is_in(place)) extend(runs, {part, &place});
    });
    return runs;
}

void array_state::evict(replica& place, site where) {
    forget_failed_moves(place.core(), place.elements);
    for (const run& missing : only_in(place)) fetch(missing, where);
    drop(place);
    ++statistics_.evictions;
}

void array_state::refuse_overtaking(stretch part, mode use, const replica* place, site where) {
    if (!callback_scope::is_active() && !mapping_state::any_exists()) return;

    std::vector<event_ptr> awaited;
    const auto add_users = [&](const memory_state& block, stretch room) {
        // Filling a replica writes it, too.
        const bool is_filled = place && &place->memory() == &block && !whereabouts_.is_all_in(part, *place);
        const stretch shared = part.within(room);
        held_users users;
        users.add(block, (shared.begin - room.begin) * element_size, (shared.end - room.begin) * element_size,
                  is_filled ? mode::update : use);
        if (const auto events = users.awaited())
            awaited.insert(awaited.end(), events->begin(), events->end());
    };
    for (auto& [device, replicas] : replicas_) {
        for (const replica* one : replicas.overlapping(part)) add_users(one->memory(), one->elements);
    }
    for (const auto& [room, weak] : dropped_) {
        if (const auto block = weak.lock(); block && room.overlaps(part)) add_users(*block, room);
    }
    for (const auto& [read, weak] : reads_) {
        if (auto done = weak.lock(); done && use != mode::read && read.overlaps(part))
            awaited.push_back(std::move(done));
    }
    if (awaited.empty()) return;

    caller_search search;
    if (std::ranges::none_of(awaited, [&](const event_ptr& work) { return search.leads_to_caller(work); }))
        return;
    throw error(
        errc::deadlock,
        "an earlier command on these elements waits for the calling continuation, coroutine or job, or for "
        "this thread's mapping, and the uses of an array keep the order in which they are given. Give "
        "that command afterwards, as in then(), or write the array from a future",
        where);
}

void array_state::note_read(stretch part, const event& done) {
    if (reads_.size() == reads_.capacity()) {
        std::erase_if(reads_, [](const auto& entry) {
            const event_ptr earlier = entry.second.lock();
            return !earlier || earlier->ended();
        });
    }
    reads_.emplace_back(part, state_of(done));
}

}  // namespace cleat::detail
