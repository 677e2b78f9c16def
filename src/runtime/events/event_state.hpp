#pragma once

#include <cleat/event.hpp>

#include "dispatcher.hpp"
#include "recycling.hpp"

#include <span>
#include <stop_token>

namespace cleat::detail {

using event_ptr = std::shared_ptr<event_state>;

/// What unfinished work is waiting for. See wait_graph.hpp.
struct prerequisites {
    std::vector<event_ptr> events;
    bool any_suffices = false;
    /// Threads that have to go on before the work can end, such as the one that runs a continuation.
    std::vector<std::thread::id> threads;
    /// The commands that the calling thread gives now are part of this work.
    bool is_callers = false;
    /// Something that the user has to do away with: "the `noun` made at `where` to be `remedy`".
    struct obstacle {
        const char* noun;
        const char* remedy;
        site where;
    };
    std::optional<obstacle> hindrance;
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

    explicit event_state(std::shared_ptr<dispatcher> owner)
        : dispatcher_(std::move(owner)), first_dispatcher_(dispatcher_ ? &dispatcher_ : nullptr) {}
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
    /// It may be dropped once `on_behalf_of` has ended, which it must keep alive.
    void subscribe(subscriber notify, const event_state* on_behalf_of = nullptr);
    void add_follower(std::shared_ptr<follower> next);

    /// Returns false if the deadline or the stop comes first. With neither, it throws errc::deadlock if the
    /// work can never end.
    bool wait(std::optional<clock::time_point> deadline, site where, const std::stop_token& stop = {});

    void set_value(std::shared_ptr<void> value);
    std::shared_ptr<void> take_value();

    /// The dispatcher for continuations of this work.
    const std::shared_ptr<dispatcher>& get_dispatcher();

    /// Makes sure that the work will be settled with no further help from the caller.
    virtual void demand() {}
    /// Cancels it, if it is a held command, or a continuation whose source awaits the user.
    virtual void withdraw(const failure_ptr& /*reason*/) {}
    virtual prerequisites needs();
    virtual cl_event native(site where);
    virtual cl_event timed_event(site where) { return native(where); }
    virtual bool is_gate() const noexcept { return false; }
    virtual bool is_host_step() const noexcept { return false; }
    /// Whether it is an unfinished gate or promise, or a mere combination that needs one.
    virtual bool awaits_user() { return false; }
    /// The continuation or coroutine whose code made this one, if that still exists.
    virtual event_ptr starter() const { return nullptr; }
    virtual const executor* target() const noexcept { return nullptr; }

    /// Sets what needs() answers by default.
    void depend_on(std::span<const event> inputs, bool any_suffices = false);

protected:
    /// For a subclass that keeps the dispatcher's owner alive anyway.
    struct borrowed_dispatcher {
        const std::shared_ptr<dispatcher>& owner;
    };
    explicit event_state(borrowed_dispatcher lent) : first_dispatcher_(&lent.owner) {}

    /// For work that depends on one event, and shares its dispatcher.
    struct sole_input {
        const event_ptr& state;
    };
    explicit event_state(sole_input input)
        : dispatcher_(input.state->get_dispatcher()),
          first_dispatcher_(&dispatcher_),
          only_input_(input.state) {}

    bool inputs_await_user();

    /// Blocks in the driver and settles the work, if that is possible: it saves a thread's wake-up.
    virtual void drive() {}

private:
    struct subscription {
        subscriber notify;
        const event_state* on_behalf_of;
    };

    void notify_subscribers(std::vector<subscription> subscribers);
    bool sleep_until(clock::time_point deadline, const std::stop_token& stop);
    std::shared_ptr<dispatcher> known_dispatcher();

    std::mutex mutex_;
    std::atomic<bool> ended_ = false;
    failure_ptr failure_;
    std::shared_ptr<void> value_;
    /// Comes before the subscribers.
    std::shared_ptr<follower> follower_;
    std::vector<subscription> subscribers_;
    /// Set at most once.
    std::shared_ptr<dispatcher> dispatcher_;
    /// The dispatcher, if that was known from the start. It needs no lock.
    const std::shared_ptr<dispatcher>* const first_dispatcher_;
    /// Most work has one input, which then needs no allocation.
    std::weak_ptr<event_state> only_input_;
    std::vector<std::weak_ptr<event_state>> inputs_;
    bool any_input_suffices_ = false;
    /// Made for the first thread that sleeps.
    std::unique_ptr<std::condition_variable> wake_;
};

/// Whether this thread is running a continuation, which later ones wait for.
bool in_continuation() noexcept;

/// The continuation or coroutine whose code this thread is running, or null.
event_ptr running_work();

/// Marks a stretch of the user's code that other work may be waiting for.
class callback_scope {
public:
    callback_scope() noexcept;
    ~callback_scope();
    callback_scope(const callback_scope&) = delete;
    callback_scope& operator=(const callback_scope&) = delete;

    static bool is_active() noexcept;
};

}  // namespace cleat::detail
