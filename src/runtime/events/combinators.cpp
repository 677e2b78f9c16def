#include <cleat/future.hpp>

#include "event_state.hpp"
#include "runtime/devices/driver.hpp"

#include <algorithm>

namespace cleat {
namespace detail {
namespace {

class all_state final : public event_state {
public:
    explicit all_state(std::size_t count) : event_state(nullptr), failures_(count), remaining_(count) {}

    bool awaits_user() override { return inputs_await_user(); }

    void arrive(std::size_t index, const failure_ptr& problem) {
        failures_[index] = problem;
        if (--remaining_ > 0) return;
        const auto failures = std::move(failures_);
        const auto first =
            std::find_if(failures.begin(), failures.end(), [](const auto& one) { return one; });
        settle(first == failures.end() ? nullptr : *first);
    }

private:
    std::vector<failure_ptr> failures_;
    std::atomic<std::size_t> remaining_;
};

class any_state final : public event_state {
public:
    any_state() : event_state(nullptr) {}

    bool awaits_user() override { return inputs_await_user(); }

    void arrive(std::size_t index, const failure_ptr& problem) {
        if (decided_.exchange(true)) return;
        set_value(std::make_shared<std::size_t>(index));
        settle(problem);
    }

private:
    std::atomic<bool> decided_ = false;
};

template <class State>
event gather(const std::shared_ptr<State>& state, std::span<const event> events, site where) {
    for (const event& input : events) require(input, "event", where);
    state->depend_on(events, std::is_same_v<State, any_state>);
    for (std::size_t index = 0; index < events.size(); ++index) {
        state_of(events[index])
            ->subscribe([state, index](event_state& ended) { state->arrive(index, ended.failed()); },
                        state.get());
    }
    return wrap<event>(state);
}

}  // namespace
}  // namespace detail

event when_all(std::span<const event> events, detail::site where) {
    const auto state = std::make_shared<detail::all_state>(events.size());
    if (events.empty()) state->settle();
    return detail::gather(state, events, where);
}

future<std::size_t> when_any(std::span<const event> events, detail::site where) {
    if (events.empty()) throw error(errc::deadlock, "when_any() of no events could never end", where);
    return detail::event_cast<future<std::size_t>>(
        detail::gather(std::make_shared<detail::any_state>(), events, where));
}

}  // namespace cleat
