#include <cleat/promise.hpp>

#include "runtime/states.hpp"

namespace cleat::detail {
namespace {

class promised_event final : public event_state {
public:
    explicit promised_event(std::shared_ptr<dispatcher> owner) : event_state(std::move(owner)) {}

    bool awaits_user() override { return !ended(); }
};

}  // namespace

struct promise_state {
    promise_state(std::shared_ptr<dispatcher> owner, site caller)
        : result(std::make_shared<promised_event>(std::move(owner))), where(caller) {}
    ~promise_state() {
        if (!completed)
            result->settle(cancellation("the promise was dropped before it was completed", where));
    }
    promise_state(const promise_state&) = delete;
    promise_state& operator=(const promise_state&) = delete;

    const event_ptr result;
    const site where;
    std::atomic<bool> completed = false;
};

promise_handle::promise_handle(const context& owner, site where) {
    state_of(*this) =
        std::make_shared<promise_state>(require(owner, "context", where)->core->dispatcher, where);
}

event promise_handle::result(site where) const {
    return wrap<event>(require(*this, "promise", where)->result);
}

void promise_handle::complete(std::shared_ptr<void> value, const std::exception_ptr& reason,
                              site where) const {
    promise_state& state = *require(*this, "promise", where);
    if (state.completed.exchange(true)) refuse("the promise has already been completed", where);
    // A copy: a foreign call that this sets off may let go of the handle.
    const event_ptr work = state.result;
    work->set_value(std::move(value));
    work->settle(reason ? work->get_dispatcher()->pass_on(reason) : nullptr);
}

void promise_handle::set_exception(const std::exception_ptr& reason, site where) const {
    if (!reason) refuse("the exception pointer is null", where);
    complete(nullptr, reason, where);
}

}  // namespace cleat::detail
