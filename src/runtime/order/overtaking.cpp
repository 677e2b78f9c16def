// Where a command goes among the held ones: at the end, or ahead of those that wait for its giver.
#include "runtime/events/wait_graph.hpp"
#include "runtime/states.hpp"

namespace cleat::detail {
namespace {

bool conflict(const command& left, const command& right) {
    return std::ranges::any_of(left.accesses, [&](const access& one) {
        return std::ranges::any_of(right.accesses, [&](const access& other) { return conflict(one, other); });
    });
}

}  // namespace

held_tails held_commands::waiting_for_caller(engine_lock& lock, const command& what) {
    if (giving_way_.empty() || (!callback_scope::is_active() && engine_.open_mappings == 0)) return {};

    // The search takes other locks, this one among them. Meanwhile another thread may give a command that
    // waits for the caller, so it goes on until it has seen them all.
    const auto search = std::make_shared<caller_search>();
    std::vector<event_ptr> awaited;
    bool stays_behind = false;
    for (std::uint64_t searched = 0; searched < given_way_;) {
        std::vector<std::pair<point, event_ptr>> candidates;
        for (const held_command* held : giving_way_) {
            if (held->gives_way_since < searched) continue;
            for (const event& first : held->after) candidates.emplace_back(held->at, state_of(first));
        }
        searched = given_way_;
        lock.unlock();
        held_tails found;
        for (const auto& [at, first] : candidates) {
            if (found.covers(at) || !search->leads_to_caller(first)) continue;
            found.extend_to(at);
            awaited.push_back(first);
        }
        stays_behind = !awaited.empty() && what.kind != command_kind::unmap &&
                       std::ranges::any_of(what.after, [&](const event& first) {
                           return search->leads_to_caller(state_of(first));
                       });
        candidates.clear();
        lock.lock();
    }
    // It may be the last owner of a future's value.
    lock.release_later(search);

    held_tails tails;
    for (auto next = giving_way_.begin(); !awaited.empty() && next != giving_way_.end();) {
        held_command& held = **next++;
        const auto first = std::ranges::find_first_of(held.after, awaited, {},
                                                      [](const event& one) { return state_of(one); });
        if (first == held.after.end()) continue;
        // It asks to come after the waiting commands, so what its giver gives later must as well.
        if (stays_behind && !dynamic_cast<const open_mapping*>(state_of(*first).get())) stop_giving_way(held);
        if (!stays_behind) tails.extend_to(held.at);
    }
    for (event_ptr& first : awaited) lock.release_later(std::move(first));
    add_dependents(tails);
    return tails;
}

void held_commands::add_dependents(held_tails& tails) const {
    for (bool grown = !tails.empty(); std::exchange(grown, false);) {
        for (const auto& [queue, commands] : queues_) {
            for (const auto& held : commands) {
                if (tails.covers(held->at)) break;
                if (std::ranges::none_of(held->dependencies,
                                         [&](const point& first) { return tails.covers(first); }))
                    continue;
                tails.extend_to(held->at);
                grown = true;
            }
        }
    }
}

void held_commands::stop_giving_way(held_command& held) {
    if (held.gives_way) giving_way_.erase(*held.gives_way);
    held.gives_way.reset();
}

std::vector<point> held_commands::conflicts_with(const queue_state& queue, const command& what,
                                                 const held_tails& overtaken) const {
    std::vector<point> conflicts;
    if (queues_.empty()) return conflicts;
    for (const access& touched : what.accesses) {
        touched.memory->allocation->find_held(*touched.memory->own_track, touched.use, &queue, conflicts);
    }
    // The trackers know only the last on each queue.
    for (point& last : conflicts) {
        if (!overtaken.covers(last)) continue;
        last.number = overtaken.start_in(*last.queue) - 1;
        while (is_held(last) && !conflict(find(last).what, what)) --last.number;
    }
    std::erase_if(conflicts, std::not_fn(is_held));
    return conflicts;
}

void held_commands::insert(std::shared_ptr<held_command> held, const held_tails& overtaken) {
    const point at = held->at;
    queue_state& queue = *at.queue;
    if (at.number <= queue.issued()) renumber_from(at);
    for (auto& [other, commands] : queues_) {
        if (other == &queue) continue;
        for (std::size_t index = overtaken.start_in(*other) - other->submitted() - 1; index < commands.size();
             ++index) {
            if (!conflict(commands[index]->what, held->what)) continue;
            keep_latest(commands[index]->dependencies, at);
            break;
        }
    }
    for (const access& touched : held->accesses) {
        touched.memory->allocation->add_held();
        dependency_tracker::record_held(*touched.memory->own_track, touched.use, at);
    }
    held_queue& commands = queues_[&queue];
    commands.insert(commands.begin() + static_cast<std::ptrdiff_t>(at.number - queue.submitted() - 1),
                    std::move(held));
    queue.count_held(at.number);
}

void held_commands::renumber_from(const point& first) {
    const auto moves = [&](const point& command) {
        return command.queue == first.queue && command.number >= first.number;
    };
    for (auto& [queue, commands] : queues_) {
        for (const auto& held : commands) {
            for (point& earlier : held->dependencies) earlier.number += moves(earlier) ? 1 : 0;
            if (!moves(held->at)) continue;
            ++held->at.number;
            if (held->observer) held->observer->at.number = held->at.number;
            for (const access& touched : held->accesses) {
                dependency_tracker::record_held(*touched.memory->own_track, touched.use, held->at);
            }
        }
    }
}

}  // namespace cleat::detail
