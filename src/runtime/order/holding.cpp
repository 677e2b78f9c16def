// The engine: commands that wait in cleat, behind a gate, an outside event or a foreign call.
#include "runtime/states.hpp"

namespace cleat::detail {
namespace {

thread_local int foreign_call_depth = 0;

}  // namespace

bool in_foreign_call() noexcept { return foreign_call_depth > 0; }

std::shared_ptr<command_event> engine::hold(guard& lock, queue_state& line, const command& what,
                                            std::vector<point> dependencies) {
    const bool is_due = line.held.empty() && can_submit(what, dependencies, false);

    held_command held{
        what, {what.accesses.begin(), what.accesses.end()}, {what.after.begin(), what.after.end()}};
    held.what.accesses = held.accesses;
    held.what.after = held.after;
    if (what.detach) held.what.enqueue = std::exchange(held.what.detach, nullptr)();
    for (const access& touched : what.accesses) held.memory.push_back(touched.memory->shared_from_this());
    held.dependencies = std::move(dependencies);
    if (what.observed) {
        held.observer = make_recycled<command_event>(
            shared_from_this(), point{line.shared_from_this(), line.issued + 1}, what.where);
        if (what.host_is_result) held.observer->set_value(what.host);
    }
    auto observer = held.observer;
    line.held.push_back(std::move(held));
    record_accesses(line, what);

    if (is_due) {
        // Only a foreign call gets here. It is made now, so its own error goes straight to the caller.
        const bool inherits = inherited_failure(what) != nullptr;
        release_first_held(lock, line);
        pump(lock);
        tend(lock, line);
        if (observer->skipped && !inherits) observer->skipped->rethrow();
        bound_backlog(lock, line);
    } else if (!what.after.empty()) {
        lock.unlock();
        for (const event& first : what.after) {
            if (as_own_command(first)) continue;
            state_of(first)->subscribe([weak = weak_from_this()](event_state& /*ended*/) {
                if (const auto core = weak.lock()) core->pump();
            });
        }
    }
    return observer;
}

void engine::doom(guard& lock, held_command& held, const failure_ptr& reason) {
    const bool must_stay = held.what.kind == command_kind::unmap || held.what.kind == command_kind::gate;
    if (must_stay || held.cancel_reason || held.caller != std::thread::id{}) return;
    held.cancel_reason = reason;
    // Its event fails now, though the command keeps its place behind any other gate.
    if (held.observer) {
        held.observer->skipped = reason;
        lock.to_settle_.emplace_back(held.observer, reason);
    }
}

bool engine::revoke(const point& at, const failure_ptr& reason) {
    guard lock{*this};
    queue_state& line = *at.line;
    if (at.number <= line.submitted) return false;
    doom(lock, line.held[at.number - line.submitted - 1], reason);
    pump(lock);
    return true;
}

void engine::cancel_after(const point& gate, const failure_ptr& reason) {
    guard lock{*this};
    queue_state& line = *gate.line;
    if (gate.number <= line.submitted) return;
    for (std::size_t index = gate.number - line.submitted; index < line.held.size(); ++index) {
        doom(lock, line.held[index], reason);
    }
}

void engine::pump() {
    guard lock{*this};
    pump(lock);
}

void engine::pump(guard& lock) {
    const auto first_can_go = [this](const std::shared_ptr<queue_state>& line) {
        if (line->held.empty()) return false;
        const held_command& first = line->held.front();
        return first.caller == std::thread::id{} &&
               can_submit(first.what, first.dependencies, first.cancel_reason != nullptr);
    };
    // Searched afresh each time, because the list can change during a foreign call.
    while (true) {
        const auto found = std::find_if(lines_.begin(), lines_.end(), first_can_go);
        if (found == lines_.end()) return;
        const std::shared_ptr<queue_state> line = (*found)->shared_from_this();
        while (first_can_go(line)) release_first_held(lock, *line);
        flush(*line);
        tend(lock, *line);
    }
}

void engine::release_first_held(guard& lock, queue_state& line) {
    held_command& held = line.held.front();
    failure_ptr reason = held.cancel_reason ? held.cancel_reason : inherited_failure(held.what);
    if (held.what.kind == command_kind::gate) {
        ++line.submitted;
        if (held.observer) lock.to_settle_.emplace_back(held.observer, nullptr);
    } else {
        if (!reason) {
            try {
                submit_held(lock, line, held);
            } catch (...) {
                reason = home->fail(std::current_exception());
            }
        }
        if (reason) skip(lock, line, held.what, std::move(held.dependencies), held.observer, reason);
    }
    lock.to_destroy_.push_back(std::move(held));
    line.held.pop_front();
    if (closed_) held_command_left_.notify_all();
}

void engine::submit_held(guard& lock, queue_state& line, held_command& held) {
    if (held.what.kind == command_kind::foreign) make_foreign_call(lock, line, held);
    retry_if_short([&] { submit(lock, line, held.what, held.dependencies, held.observer); },
                   [&] {
                       held.caller = std::this_thread::get_id();
                       worker_pool::task_may_block();
                       reclaim(lock);
                   });
}

/// Makes the call, and leaves in its place a marker that covers whatever it has enqueued.
void engine::make_foreign_call(guard& lock, queue_state& line, held_command& held) {
    const site where = held.what.where;
    mark_tail(line, where);
    // A copy: the marker repeats the waits, which is how the engine comes to know of them.
    std::vector<point> dependencies = held.dependencies;
    const std::vector<cl_event> waits = prepare_waits(line, held.what, dependencies);
    if (!waits.empty()) {
        check(clEnqueueBarrierWithWaitList(line.native.get(), static_cast<cl_uint>(waits.size()),
                                           waits.data(), nullptr),
              "clEnqueueBarrierWithWaitList", where);
    }

    command::enqueuer call = std::exchange(held.what.enqueue, marker_enqueuer(where));
    held.caller = std::this_thread::get_id();
    lock.unlock();

    worker_pool::task_may_block();
    cl_event slot = nullptr;
    std::exception_ptr thrown;
    ++foreign_call_depth;
    try {
        const callback_scope scope;
        call({line.native.get(), 0, nullptr, &slot});
    } catch (...) {
        thrown = std::current_exception();
    }
    --foreign_call_depth;

    lock.lock();
    lock.to_release_.push_back(std::make_shared<command::enqueuer>(std::move(call)));
    held.observer->foreign_event = adopt(slot);
    if (thrown) std::rethrow_exception(thrown);
}

prerequisites engine::prerequisites_of(const point& at) {
    prerequisites result;
    const guard lock{*this};
    std::unordered_map<const queue_state*, sequence> examined;
    for (std::vector<point> open{at}; !open.empty();) {
        const point next = std::move(open.back());
        open.pop_back();
        const queue_state& line = *next.line;
        sequence& number = examined.try_emplace(&line, line.submitted).first->second;
        for (; number < next.number; ++number) {
            const held_command& held = line.held[number - line.submitted];
            result.needs_this_thread |= held.caller == std::this_thread::get_id();
            open.insert(open.end(), held.dependencies.begin(), held.dependencies.end());
            if (held.cancel_reason) continue;
            for (const event& first : held.after) result.events.push_back(state_of(first));
        }
    }
    return result;
}

void engine::shut_down() {
    guard lock{*this};
    closed_ = true;
    const failure_ptr reason = cancellation("the context was destroyed while the command was held", {});
    const std::vector<std::shared_ptr<queue_state>> lines = lines_;
    for (const auto& line : lines) {
        for (held_command& held : line->held) {
            doom(lock, held, reason);
            if (held.what.kind != command_kind::gate) continue;
            held.cancel_reason = reason;
            lock.to_settle_.emplace_back(state_of(held.after.front()), reason);
        }
    }
    pump(lock);
    // Any that remain are behind a foreign call that another thread is making.
    held_command_left_.wait(lock.lock_, [&] {
        return std::all_of(lines.begin(), lines.end(), [](const auto& line) { return line->held.empty(); });
    });

    for (const auto& line : lines) drain(lock, *line);
    for (const auto& line : lines) line->followed.clear();
    lines_.clear();
    last_kernel_ = {};
    for (auto& [name, order] : launch_orders_) order.forget_ended();
    shared_trackers_.clear();
}

}  // namespace cleat::detail
