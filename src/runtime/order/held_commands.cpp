// Holding commands, cancelling them, and letting them go. overtaking.cpp finds their places.
#include "runtime/states.hpp"

#include <unordered_set>

namespace cleat::detail {
namespace {

thread_local int foreign_call_depth = 0;

std::shared_ptr<held_command> copy_to_hold(const command& what, std::vector<event> mappings) {
    auto held = std::make_shared<held_command>();
    held->accesses.assign(what.accesses.begin(), what.accesses.end());
    held->after = std::move(mappings);
    held->after.insert(held->after.begin(), what.after.begin(), what.after.end());
    held->what = what;
    held->what.accesses = held->accesses;
    held->what.after = held->after;
    if (what.detach) held->what.enqueue = std::exchange(held->what.detach, nullptr)();
    for (const access& touched : what.accesses) held->memory.push_back(touched.memory->shared_from_this());
    return held;
}

/// As when the step calls exit(), and the context is a static object.
bool is_callers_step(event_state& work) {
    return work.is_host_step() && std::ranges::count(work.needs().threads, std::this_thread::get_id()) > 0;
}

}  // namespace

bool in_foreign_call() noexcept { return foreign_call_depth > 0; }

held_command& held_commands::find(const point& at) const {
    held_command& held = *queues_.at(at.queue.get()).at(at.number - at.queue->submitted() - 1);
    assert(held.at.number == at.number);
    return held;
}

bool held_commands::wait_only_for(const queue_state& queue, std::span<const point> awaited) const {
    const auto is_awaited = [&](const point& first) {
        return !is_held(first) || std::ranges::any_of(awaited, [&](const point& last) {
            return last.queue == first.queue && last.number >= first.number;
        });
    };
    return !queue.has_held() || std::ranges::all_of(queues_.at(&queue), [&](const auto& held) {
        return held->after.empty() && std::ranges::all_of(held->dependencies, is_awaited);
    });
}

bool held_commands::can_leave(std::span<const event> after, std::span<const point> dependencies) const {
    return std::ranges::none_of(dependencies, is_held) &&
           std::ranges::all_of(after, [this](const event& first) {
               return state_of(first)->ended() || engine_.as_own_command(first);
           });
}

std::shared_ptr<command_event> held_commands::hold(engine_lock& lock, queue_state& queue, const command& what,
                                                   std::vector<point> dependencies,
                                                   std::vector<event> mappings, const held_tails& overtaken) {
    const std::shared_ptr<held_command> held = copy_to_hold(what, std::move(mappings));
    lock.release_later(held);
    held->at = queue.at(overtaken.start_in(queue));
    held->dependencies = std::move(dependencies);
    if (what.observed) held->observer = engine_.observer_for(what, held->at);
    std::shared_ptr<command_event> observer = held->observer;
    std::vector<event_ptr> awaited;
    bool gives_way = false;
    for (const event& first : held->after) {
        if (engine_.as_own_command(first)) continue;
        awaited.push_back(state_of(first));
        gives_way |= !state_of(first)->ended() && !state_of(first)->is_gate();
    }
    insert(held, overtaken);
    if (gives_way) {
        held->gives_way = giving_way_.insert(giving_way_.end(), held.get());
        held->gives_way_since = given_way_++;
    }
    if (what.mapping) what.mapping->record(lock, what.kind, observer);

    if (!is_held({held->at.queue, held->at.number - 1}) && first_is_due(queue)) {
        // A foreign call that is made now has its own error go straight to the caller.
        const bool throws =
            what.kind == command_kind::foreign && !engine_.submission.inherited_failure(what, 0);
        release_first(lock, queue);
        release_due(lock);
        engine_.completions.tend(lock, queue);
        if (throws && observer->skipped) observer->skipped->rethrow();
        engine_.completions.bound_backlog(lock, queue);
        return observer;
    }
    lock.unlock();
    for (const event_ptr& first : awaited) {
        first->subscribe([weak = engine_.weak_from_this()](event_state& /*ended*/) {
            if (const auto core = weak.lock()) {
                engine_lock again{*core};
                core->held.release_due(again);
            }
        });
    }
    return observer;
}

void held_commands::cancel(engine_lock& lock, held_command& held, const failure_ptr& reason) {
    const bool must_stay = held.what.kind == command_kind::unmap || held.what.kind == command_kind::gate;
    if (must_stay || held.cancel_reason || held.caller != std::thread::id{}) return;
    held.cancel_reason = reason;
    stop_giving_way(held);
    // Its event fails now, though the command keeps its place behind any other gate.
    if (held.observer) {
        held.observer->skipped = reason;
        lock.settle_later(held.observer, reason);
    }
}

bool held_commands::revoke(const point& at, const failure_ptr& reason) {
    engine_lock lock{engine_};
    if (!is_held(at)) return false;
    held_command& held = find(at);
    cancel(lock, held, reason);
    const bool revoked = held.cancel_reason != nullptr;
    release_due(lock);
    return revoked;
}

void held_commands::cancel_after(const point& gate, const failure_ptr& reason) {
    engine_lock lock{engine_};
    if (!is_held(gate)) return;
    for (point next = gate; next.number++ < gate.queue->issued();) cancel(lock, find(next), reason);
}

/// Those that the context cannot bring to an end by itself. A host step it can, as it can a kernel.
held_tails held_commands::waiting_for_user() const {
    const auto will_end = [this](const event& first) {
        event_state& work = *state_of(first);
        return work.ended() || engine_.as_own_command(first) ||
               (work.is_host_step() && work.get_dispatcher() == engine_.dispatcher && !is_callers_step(work));
    };
    held_tails tails;
    for (const auto& [queue, commands] : queues_) {
        const auto first = std::ranges::find_if(commands, [&](const auto& held) {
            return held->caller != std::thread::id{} ||
                   (!held->cancel_reason && !std::ranges::all_of(held->after, will_end));
        });
        if (first != commands.end()) tails.extend_to((*first)->at);
    }
    add_dependents(tails);
    return tails;
}

void held_commands::cancel_all(engine_lock& lock) {
    const held_tails stuck = waiting_for_user();
    const failure_ptr reason = cancellation("the context was destroyed while the command was held", {});
    for (const auto& [queue, commands] : queues_) {
        for (const auto& held : commands) {
            if (!stuck.covers(held->at)) continue;
            cancel(lock, *held, reason);
            for (const event& first : held->after) {
                if (is_callers_step(*state_of(first))) lock.settle_later(state_of(first), reason);
            }
            if (held->what.kind != command_kind::gate) continue;
            held->cancel_reason = reason;
            lock.settle_later(state_of(held->after.front()), reason);
        }
    }
    release_due(lock);
    // Any that remain are behind a foreign call or a host step, which may be waiting for a cancelled event.
    lock.unlock();
    lock.lock();
    lock.wait(one_left_, [this] { return queues_.empty(); });
}

bool held_commands::first_is_due(const queue_state& queue) const {
    if (!queue.has_held()) return false;
    const held_command& first = *queues_.at(&queue).front();
    return first.caller == std::thread::id{} &&
           can_leave(first.cancel_reason ? std::span<const event>{} : first.after, first.dependencies);
}

void held_commands::release_due(engine_lock& lock) {
    // Searched afresh each time, because the list can change during a foreign call.
    while (true) {
        const auto& all = engine_.queues();
        const auto found =
            std::ranges::find_if(all, [this](const auto& queue) { return first_is_due(*queue); });
        if (found == all.end()) return;
        const std::shared_ptr<queue_state> queue = (*found)->shared_from_this();
        while (first_is_due(*queue)) release_first(lock, *queue);
        queue->flush();
        engine_.completions.tend(lock, *queue);
    }
}

void held_commands::release_first(engine_lock& lock, queue_state& queue) {
    std::shared_ptr<held_command> held = queues_.at(&queue).front();
    assert(held->at.number == queue.submitted() + 1);
    stop_giving_way(*held);
    if (held->what.kind == command_kind::gate) {
        queue.count_submitted();
        if (held->observer) lock.settle_later(held->observer);
    } else {
        failure_ptr reason = held->cancel_reason;
        if (!reason) reason = engine_.submission.inherited_failure(held->what, held->failures_before);
        try {
            if (!reason) submit(lock, *held);
        } catch (...) {
            reason = engine_.dispatcher->fail(std::current_exception());
        }
        if (reason)
            engine_.submission.skip(lock, queue, held->what, held->dependencies, held->observer, reason);
    }
    for (const access& touched : held->accesses) touched.memory->allocation->release_held();
    queues_.at(&queue).pop_front();
    assert(queues_.at(&queue).size() == queue.issued() - queue.submitted());
    if (!queue.has_held()) queues_.erase(&queue);
    lock.release_later(std::move(held));
    if (engine_.is_closed()) one_left_.notify_all();
}

void held_commands::submit(engine_lock& lock, held_command& held) {
    if (held.what.kind == command_kind::foreign) make_foreign_call(lock, held);
    engine_.device_memory.retry_if_short(
        [&] { engine_.submission.submit(lock, *held.at.queue, held.what, held.dependencies, held.observer); },
        [&] {
            held.caller = std::this_thread::get_id();
            worker_pool::task_may_block();
            engine_.device_memory.reclaim(lock);
        });
}

/// Makes the call, and leaves in its place a marker that covers whatever it has enqueued. The marker repeats
/// the waits, which is how the queue's state comes to know of them.
void held_commands::make_foreign_call(engine_lock& lock, held_command& held) {
    queue_state& queue = *held.at.queue;
    engine_.submission.enqueue_barrier_for(queue, held.what, held.dependencies);
    command::enqueuer call = std::exchange(held.what.enqueue, marker_enqueuer(held.what.where));
    held.caller = std::this_thread::get_id();
    lock.unlock();

    worker_pool::task_may_block();
    cl_event slot = nullptr;
    std::exception_ptr thrown;
    ++foreign_call_depth;
    try {
        const callback_scope scope;
        call({queue.native.get(), 0, nullptr, &slot});
    } catch (...) {
        thrown = std::current_exception();
    }
    --foreign_call_depth;

    lock.lock();
    lock.release_later(std::make_shared<command::enqueuer>(std::move(call)));
    held.observer->foreign_event = adopt(slot);
    if (thrown) std::rethrow_exception(thrown);
}

prerequisites held_commands::prerequisites_of(const point& at) {
    prerequisites result;
    const engine_lock lock{engine_};
    std::unordered_set<const held_command*> seen;
    for (std::vector<point> open{at}; !open.empty();) {
        const point next = std::move(open.back());
        open.pop_back();
        if (!is_held(next)) continue;
        const held_command& held = find(next);
        if (!seen.insert(&held).second) continue;
        // One with an event answers for itself, so that a search meets each command once.
        if (seen.size() > 1 && held.observer && !held.cancel_reason) {
            result.events.push_back(held.observer);
            continue;
        }
        if (held.caller != std::thread::id{}) result.threads.push_back(held.caller);
        open.push_back({next.queue, next.number - 1});
        open.insert(open.end(), held.dependencies.begin(), held.dependencies.end());
        if (held.cancel_reason) continue;
        for (const event& first : held.after) result.events.push_back(state_of(first));
    }
    return result;
}

}  // namespace cleat::detail
