#pragma once

#include <cleat/event.hpp>

#include "dispatcher.hpp"
#include "recycling.hpp"

#include <span>

namespace cleat::detail {

using event_ptr = std::shared_ptr<event_state>;

/// What unfinished work is waiting for. It serves to explain a wait that does not end.
struct prerequisites {
    std::vector<event_ptr> events;
    bool any_suffices = false;
    /// The work cannot end before the calling thread returns from a continuation or a foreign call.
    bool needs_this_thread = false;
    /// The work is a closed gate, made here.
    std::optional<site> gate;
};

/// Hears of some work's end as a subscriber does, but costs no allocation. It must settle nothing there.
class follower {
public:
    virtual void source_ended(event_state& source, std::shared_ptr<follower> self) = 0;

protected:
    ~follower() = default;
};

/// Work that ends once. Subclasses say how to make it progress.
///
/// Whoever is to settle a state owns it until then. States own their successors, through subscribers,
/// and never their predecessors.
class event_state : public std::enable_shared_from_this<event_state> {
public:
    using subscriber = std::function<void(event_state& ended)>;

    explicit event_state(std::shared_ptr<dispatcher> home)
        : home_(std::move(home)), first_home_(home_ ? &home_ : nullptr) {}
    virtual ~event_state() = default;

    bool ended() const noexcept { return ended_.load(std::memory_order_acquire); }

    /// Only once ended().
    const failure_ptr& failed() const noexcept { return failure_; }

    /// The first call ends the work and runs the subscribers. Not for use under a lock.
    void settle(failure_ptr problem = nullptr);

    /// How the engine settles: a command may have a last step to make on the host.
    virtual void conclude(failure_ptr problem) { settle(std::move(problem)); }

    /// Ends as `other` has. Its value stays with it unless this is a future.
    void settle_as(event_state& other, bool carries_value);

    /// Calls `notify` on the settling thread, or now if the work has ended. Not for the user's code.
    void subscribe(subscriber notify);
    void add_follower(std::shared_ptr<follower> next);

    /// Returns false if the deadline comes first.
    bool wait(std::optional<clock::time_point> deadline, site where);

    void set_value(std::shared_ptr<void> value);
    std::shared_ptr<void> take_value();

    /// The dispatcher for continuations of this work.
    const std::shared_ptr<dispatcher>& home();

    /// Makes sure that the work will be settled with no further help from the caller.
    virtual void demand() {}
    virtual prerequisites needs();
    virtual cl_event native(site where);
    virtual cl_event timed_event(site where) { return native(where); }
    virtual const executor* target() const noexcept { return nullptr; }

    /// Sets what needs() answers by default.
    void depend_on(std::span<const event> inputs, bool any_suffices = false);

protected:
    /// For a subclass that keeps the home's owner alive anyway.
    struct borrowed_home {
        const std::shared_ptr<dispatcher>& home;
    };
    explicit event_state(borrowed_home lent) : first_home_(&lent.home) {}

    /// For work that depends on one event, and shares its home.
    struct sole_input {
        const event_ptr& state;
    };
    explicit event_state(sole_input input)
        : home_(input.state->home()), first_home_(&home_), only_input_(input.state) {}

    /// Blocks in the driver and settles the work, if that is possible: it saves a thread's wake-up.
    virtual void drive() {}

private:
    bool sleep_until(clock::time_point deadline);
    std::shared_ptr<dispatcher> known_home();

    std::mutex mutex_;
    std::atomic<bool> ended_ = false;
    failure_ptr failure_;
    std::shared_ptr<void> value_;
    /// Comes before the subscribers.
    std::shared_ptr<follower> follower_;
    std::vector<subscriber> subscribers_;
    /// Set at most once.
    std::shared_ptr<dispatcher> home_;
    /// The home, if that was known from the start. It needs no lock.
    const std::shared_ptr<dispatcher>* const first_home_;
    /// Most work has one input, which then needs no allocation.
    std::weak_ptr<event_state> only_input_;
    std::vector<std::weak_ptr<event_state>> inputs_;
    bool any_input_suffices_ = false;
    /// Made for the first thread that sleeps.
    std::unique_ptr<std::condition_variable> wake_;
};

/// Marks a stretch of the user's code that other work may be waiting for.
class callback_scope {
public:
    callback_scope() noexcept;
    ~callback_scope();
    callback_scope(const callback_scope&) = delete;
    callback_scope& operator=(const callback_scope&) = delete;
};

}  // namespace cleat::detail
