#pragma once

#include "event_state.hpp"

namespace cleat::detail {

/// The work that was started inside a call of cleat::scope(), on its thread or by its continuations and
/// host steps.
class scope_state : public std::enable_shared_from_this<scope_state> {
public:
    static bool is_active() noexcept { return current_ != nullptr; }
    static std::shared_ptr<scope_state> current() {
        return current_ ? current_->shared_from_this() : nullptr;
    }

    /// Adds work to the calling thread's scope, if it is in one.
    static void note(const event& work) {
        if (current_) current_->add(state_of(work));
    }

    /// Puts the calling thread in a scope, or in none, for a while.
    class entry {
    public:
        explicit entry(const std::shared_ptr<scope_state>& scope)
            : outer_(std::exchange(current_, scope.get())) {}
        ~entry() { current_ = outer_; }
        entry(const entry&) = delete;
        entry& operator=(const entry&) = delete;

    private:
        scope_state* outer_;
    };

    /// Waits for all of the work, and then throws `thrown`, or else the first error that nobody has seen.
    void close(std::exception_ptr thrown, site where);

private:
    void add(const event_ptr& work);
    std::vector<event_ptr> take_all();
    /// Also applies to the work that is added later.
    void withdraw(std::span<const event_ptr> open, site where);

    static inline constinit thread_local scope_state* current_ = nullptr;

    std::mutex mutex_;
    std::vector<event_ptr> work_;
    failure_ptr left_early_;
};

}  // namespace cleat::detail
