#include <cleat/coroutine.hpp>

#include "event_state.hpp"
#include "runtime/devices/driver.hpp"
#include "scope_state.hpp"

namespace cleat::detail {
namespace {

thread_local bool is_dispatching = false;
thread_local event_state* running = nullptr;

/// Makes some work the running_work() for a while.
class running_as {
public:
    explicit running_as(event_state* work) : outer_(std::exchange(running, work)) {}
    ~running_as() { running = outer_; }
    running_as(const running_as&) = delete;
    running_as& operator=(const running_as&) = delete;

private:
    event_state* outer_;
};

std::weak_ptr<event_state> weak_running() {
    return running ? running->weak_from_this() : std::weak_ptr<event_state>{};
}

class coroutine_state final : public event_state {
public:
    coroutine_state() : event_state(nullptr) {}

    event_ptr starter() const override { return starter_.lock(); }

private:
    const std::weak_ptr<event_state> starter_ = weak_running();
};

/// Mirrors another event, and names an executor for continuations.
class rerouted_state final : public event_state {
public:
    explicit rerouted_state(executor chosen) : event_state(nullptr), target_(std::move(chosen)) {}

    const executor* target() const noexcept override { return &target_; }
    bool awaits_user() override { return inputs_await_user(); }

private:
    executor target_;
};

/// The result of one of cleat's own functions of a value. It takes no turn among the continuations, so they
/// can wait for it.
class derived_state final : public event_state {
public:
    derived_state(const event_ptr& source, std::unique_ptr<continuation> work)
        : event_state(sole_input{source}), work_(std::move(work)) {}

    bool awaits_user() override { return inputs_await_user(); }

    void derive_from(event_state& source) {
        failure_ptr problem = source.failed();
        try {
            if (!problem) set_value(work_->run(wrap<event>(source.shared_from_this())).value);
        } catch (...) {
            problem = get_dispatcher()->pass_on(std::current_exception());
        }
        work_.reset();
        settle(std::move(problem));
    }

private:
    std::unique_ptr<continuation> work_;
};

/// A continuation and its result.
class continuation_state final : public event_state, public follower {
public:
    continuation_state(const event_ptr& source, std::unique_ptr<continuation> work, trigger when, site where)
        : event_state(sole_input{source}),
          runner_(*get_dispatcher()),
          work_(std::move(work)),
          when_(when),
          where_(where) {}

    void source_ended(event_state& source, std::shared_ptr<follower> self) override {
        if (triggered_.exchange(true)) return;
        source_ = wrap<event>(source.shared_from_this());
        // The dispatcher runs every task, so one that is a bare pointer leaks nothing and needs no
        // allocation.
        due_ = std::move(self);
        runner_.post([this] {
            const std::shared_ptr<follower> kept = std::move(due_);
            is_dispatching = true;
            dispatch();
            is_dispatching = false;
        });
    }

    /// It goes on as if its source had failed.
    void withdraw(const failure_ptr& reason) override {
        const std::vector<event_ptr> inputs = event_state::needs().events;
        if (triggered_ || inputs.empty() || !inputs.front()->awaits_user()) return;
        const executor* target = inputs.front()->target();
        const event_ptr failed = target ? event_ptr{std::make_shared<rerouted_state>(*target)}
                                        : std::make_shared<event_state>(get_dispatcher());
        failed->settle(reason);
        source_ended(*failed, shared());
    }

    event_ptr starter() const override { return starter_.lock(); }

    prerequisites needs() override {
        prerequisites result = event_state::needs();
        const std::thread::id runner = dispatched_ ? thread_.load() : runner_.thread();
        result.is_callers = dispatched_ && runner == std::this_thread::get_id();
        if (runner != std::thread::id{}) result.threads.push_back(runner);
        return result;
    }

private:
    /// Owned by the task that an executor gets, to notice if that is dropped.
    struct errand {
        std::shared_ptr<continuation_state> state;

        explicit errand(std::shared_ptr<continuation_state> owner) : state(std::move(owner)) {}
        errand(const errand&) = delete;
        errand& operator=(const errand&) = delete;
        ~errand() {
            if (!state->claimed_.exchange(true))
                state->runner_.post([dropped = state] { dropped->give_up(); });
        }
    };

    std::shared_ptr<continuation_state> shared() {
        return std::static_pointer_cast<continuation_state>(shared_from_this());
    }

    void dispatch() {
        dispatched_.store(true, std::memory_order_release);
        const executor* target = state_of(source_)->target();
        if (!target || is_skipped()) return run();

        // It owns the executor, and run() lets go of it.
        const event source = source_;
        const auto ticket = std::make_shared<errand>(shared());
        try {
            (*target)([ticket] {
                if (!ticket->state->claimed_.exchange(true)) ticket->state->run();
            });
        } catch (...) {
            refusal_ = std::current_exception();
        }
    }

    bool is_skipped() const { return when_ == trigger::on_success && state_of(source_)->failed(); }

    void run() {
        outcome result;
        failure_ptr problem;
        if (is_skipped()) {
            problem = state_of(source_)->failed();
        } else {
            const callback_scope scope;
            const scope_state::entry inside{scope_};
            const running_as marked{this};
            thread_.store(std::this_thread::get_id(), std::memory_order_relaxed);
            try {
                result = work_->run(source_);
            } catch (...) {
                problem = runner_.pass_on(std::current_exception());
            }
            thread_.store({}, std::memory_order_relaxed);
        }
        let_go();

        if (!result.rest) {
            if (result.value) set_value(std::move(result.value));
            return settle(std::move(problem));
        }
        depend_on({&result.rest, 1});
        state_of(result.rest)
            ->subscribe([self = shared(), has_value = result.rest_has_value](event_state& rest) {
                self->settle_as(rest, has_value);
            });
    }

    void give_up() {
        const auto reason = refusal_ ? refusal_
                                     : std::make_exception_ptr(error(
                                           errc::cancelled, "the executor dropped a continuation", where_));
        const bool delivered = work_->abandon(reason);
        let_go();
        settle(delivered ? nullptr : runner_.fail(reason));
    }

    /// Comes before settling, so that whoever sees the end also finds the captures released.
    void let_go() {
        work_.reset();
        source_.reset();
        scope_.reset();
    }

    dispatcher& runner_;
    std::unique_ptr<continuation> work_;
    const trigger when_;
    const site where_;
    std::shared_ptr<scope_state> scope_ = scope_state::current();
    const std::weak_ptr<event_state> starter_ = weak_running();
    event source_;
    std::shared_ptr<follower> due_;
    std::exception_ptr refusal_;
    std::atomic<bool> triggered_ = false;
    std::atomic<bool> dispatched_ = false;
    std::atomic<bool> claimed_ = false;
    std::atomic<std::thread::id> thread_;
};

class resumption final : public continuation {
public:
    resumption(std::coroutine_handle<> coroutine, const event& awaited, const event& result,
               std::exception_ptr& dropped)
        : coroutine_(coroutine), awaited_(state_of(awaited).get()), result_(result), dropped_(dropped) {}

    outcome run(const event& source) override {
        // It has been withdrawn.
        if (state_of(source).get() != awaited_) dropped_ = state_of(source)->failed()->reason();
        run_coroutine(result_, coroutine_);
        return {};
    }

    bool abandon(const std::exception_ptr& reason) override {
        const callback_scope scope;
        dropped_ = reason;
        run_coroutine(result_, coroutine_);
        return true;
    }

private:
    std::coroutine_handle<> coroutine_;
    /// The frame keeps it alive.
    const event_state* awaited_;
    /// Empty unless the coroutine is one of cleat's.
    const event result_;
    std::exception_ptr& dropped_;
};

/// Room for a continuation with a few captures.
struct small_continuation {
    alignas(std::max_align_t) std::byte room[64];
};

}  // namespace

bool in_continuation() noexcept { return is_dispatching; }

event_ptr running_work() { return running ? running->shared_from_this() : nullptr; }

void* continuation::operator new(std::size_t bytes) {
    if (bytes > sizeof(small_continuation)) return ::operator new(bytes);
    return recycling_allocator<small_continuation>{}.allocate(1);
}

void continuation::operator delete(void* memory, std::size_t bytes) noexcept {
    if (bytes > sizeof(small_continuation)) return ::operator delete(memory);
    recycling_allocator<small_continuation>{}.deallocate(static_cast<small_continuation*>(memory), 1);
}

event chain(const event& source, std::unique_ptr<continuation> work, trigger when, site where) {
    const event_ptr& input = require(source, "event", where);
    if (when == trigger::at_once) {
        auto derived = std::make_shared<derived_state>(input, std::move(work));
        input->subscribe([derived](event_state& ended) { derived->derive_from(ended); });
        return wrap<event>(std::move(derived));
    }
    auto next = make_recycled<continuation_state>(input, std::move(work), when, where);
    auto result = wrap<event>(next);
    scope_state::note(result);
    input->add_follower(std::move(next));
    return result;
}

event reroute(const event& source, executor target, bool has_value, site where) {
    event_state& original = *require(source, "event", where);
    if (!target) refuse("the executor is empty", where);
    auto mirror = std::make_shared<rerouted_state>(std::move(target));
    mirror->depend_on({&source, 1});
    original.subscribe([mirror, has_value](event_state& ended) { mirror->settle_as(ended, has_value); });
    return wrap<event>(std::move(mirror));
}

event start_coroutine() {
    auto result = wrap<event>(std::make_shared<coroutine_state>());
    scope_state::note(result);
    return result;
}

void run_coroutine(const event& result, std::coroutine_handle<> coroutine) {
    // A copy, since the reference may point into the frame.
    const event_ptr work = state_of(result);  // NOLINT(performance-unnecessary-copy-initialization)
    const running_as marked{work ? work.get() : running};
    coroutine.resume();
}

void end_coroutine(const event& result, std::shared_ptr<void> value,
                   const std::exception_ptr& thrown) noexcept {
    event_state& state = *state_of(result);
    state.set_value(std::move(value));
    state.settle(thrown ? state.get_dispatcher()->pass_on(thrown) : nullptr);
}

bool needs_suspension(const event& source) {
    const event_state& state = *require(source, "awaited event");
    return !state.ended() || state.target();
}

void resume_after(const event& source, std::coroutine_handle<> coroutine, const event& result,
                  std::exception_ptr& dropped) {
    // Both references point into the frame, which may be gone as soon as the continuation is added.
    const event awaited = source;  // NOLINT(performance-unnecessary-copy-initialization)
    auto next = make_recycled<continuation_state>(
        state_of(awaited), std::make_unique<resumption>(coroutine, awaited, result, dropped), trigger::always,
        site{});
    const auto resumed = wrap<event>(next);
    if (result) state_of(result)->depend_on({&resumed, 1});
    scope_state::note(resumed);
    state_of(awaited)->add_follower(std::move(next));
}

}  // namespace cleat::detail
