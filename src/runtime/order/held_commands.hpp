#pragma once

#include "engine_lock.hpp"

#include <list>
#include <unordered_map>

namespace cleat::detail {

/// A command that cannot be submitted yet, with copies of all it needs. Or a gate.
struct held_command {
    /// Its spans point into the members below.
    command what;
    std::vector<access> accesses;
    std::vector<event> after;
    std::vector<std::shared_ptr<memory_state>> memory;
    point at;
    std::vector<point> dependencies;
    std::shared_ptr<command_event> observer;
    std::uint64_t failures_before = failure::count();
    /// Set if it is never to run.
    failure_ptr cancel_reason;
    /// The thread that is letting it go, while that is outside the lock, as for a foreign call.
    std::thread::id caller;
    /// Set while it waits for work of the host, whose commands then go ahead of it.
    std::optional<std::list<held_command*>::iterator> gives_way;
    /// How many had begun to give way before it.
    std::uint64_t gives_way_since = 0;
};

/// Some queues' held commands, from one of them on.
class held_tails {
public:
    bool empty() const { return starts_.empty(); }
    /// The number after the queue's last command, if it has no tail here.
    sequence start_in(const queue_state& queue) const {
        const auto found =
            std::ranges::find(starts_, &queue, [](const point& start) { return start.queue.get(); });
        return found == starts_.end() ? queue.issued() + 1 : found->number;
    }
    bool covers(const point& command) const {
        return std::ranges::any_of(starts_, [&](const point& start) {
            return start.queue == command.queue && start.number <= command.number;
        });
    }
    void extend_to(const point& command) {
        if (covers(command)) return;
        std::erase_if(starts_, [&](const point& start) { return start.queue == command.queue; });
        starts_.push_back(command);
    }

private:
    std::vector<point> starts_;
};

/// Keeps the commands that wait in cleat: behind a gate, an event of the host, a mapping or a foreign call.
///
/// They leave in the order given, with one exception. In `queue.after(loaded).run(...)`, the continuation
/// behind `loaded` may give commands of its own. Those go ahead of the launch and of all that waits for it.
class held_commands {
public:
    explicit held_commands(engine& owner) : engine_(owner) {}

    /// The held commands that wait, however indirectly, for the code that is giving `what`.
    held_tails waiting_for_caller(engine_lock& lock, const command& what);
    /// The last held command of each other queue that uses `what`'s memory in conflict with it.
    std::vector<point> conflicts_with(const queue_state& queue, const command& what,
                                      const held_tails& overtaken) const;
    /// Whether a queue's held commands wait for nothing but `awaited`, and what comes before those in their
    /// queues.
    bool wait_only_for(const queue_state& queue, std::span<const point> awaited) const;
    bool can_leave(std::span<const event> after, std::span<const point> dependencies) const;

    /// Adds a command, behind all but the overtaken ones. It also waits for the end of `mappings`.
    std::shared_ptr<command_event> hold(engine_lock& lock, queue_state& queue, const command& what,
                                        std::vector<point> dependencies, std::vector<event> mappings,
                                        const held_tails& overtaken);

    /// Cancels a command if it is still held, and returns whether it was.
    bool revoke(const point& at, const failure_ptr& reason);
    /// Cancels the held commands that follow a gate in its queue.
    void cancel_after(const point& gate, const failure_ptr& reason);
    /// Cancels all but those that wait only for host steps, and returns once none is left.
    void cancel_all(engine_lock& lock);

    prerequisites prerequisites_of(const point& at);

private:
    using held_queue = std::deque<std::shared_ptr<held_command>>;

    held_command& find(const point& at) const;
    void add_dependents(held_tails& tails) const;
    held_tails waiting_for_user() const;
    void stop_giving_way(held_command& held);
    void insert(std::shared_ptr<held_command> held, const held_tails& overtaken);
    void renumber_from(const point& first);
    void cancel(engine_lock& lock, held_command& held, const failure_ptr& reason);

    /// Submits all that can go now.
    void release_due(engine_lock& lock);
    bool first_is_due(const queue_state& queue) const;
    void release_first(engine_lock& lock, queue_state& queue);
    void submit(engine_lock& lock, held_command& held);
    void make_foreign_call(engine_lock& lock, held_command& held);

    engine& engine_;
    /// No entry is empty.
    std::unordered_map<const queue_state*, held_queue> queues_;
    std::list<held_command*> giving_way_;
    std::uint64_t given_way_ = 0;
    std::condition_variable one_left_;
};

}  // namespace cleat::detail
