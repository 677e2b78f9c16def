#include "event_state.hpp"

#include "runtime/devices/driver.hpp"

#include <algorithm>
#include <unordered_map>

namespace cleat::detail {
namespace {

thread_local int callback_depth = 0;

/// Runs subscribers. They settle other states, so a long chain is unrolled to spare the stack.
void notify_subscribers(event_state& ended, std::vector<event_state::subscriber> subscribers) {
    constexpr int deepest = 32;
    using batch = std::pair<event_ptr, std::vector<event_state::subscriber>>;
    thread_local int depth = 0;
    thread_local std::vector<batch>* put_off = nullptr;

    if (depth == deepest) {
        put_off->emplace_back(ended.shared_from_this(), std::move(subscribers));
        return;
    }
    std::vector<batch> later;
    std::vector<batch>* const outer = std::exchange(put_off, &later);
    ++depth;
    for (const auto& notify : subscribers) notify(ended);
    while (!later.empty()) {
        const batch next = std::move(later.back());
        later.pop_back();
        for (const auto& notify : next.second) notify(*next.first);
    }
    --depth;
    put_off = outer;
}

struct obstacle {
    bool this_thread = false;
    std::optional<site> gate;
};

/// Follows prerequisites to whatever keeps some work from ending.
class obstacle_search {
public:
    obstacle find(const event_ptr& work, int depth = 0) {
        constexpr int deepest = 1000;
        if (work->ended() || depth == deepest) return {};
        if (const auto [known, is_new] = seen_.try_emplace(work); !is_new) return known->second;

        const prerequisites needs = work->needs();
        obstacle result{needs.needs_this_thread, needs.gate};
        std::size_t stuck = 0;
        for (const event_ptr& input : needs.events) {
            const obstacle found = find(input, depth + 1);
            stuck += found.this_thread ? 1 : 0;
            if (!result.gate) result.gate = found.gate;
        }
        if (stuck > 0 && (!needs.any_suffices || stuck == needs.events.size())) result.this_thread = true;
        return seen_[work] = result;
    }

private:
    std::unordered_map<event_ptr, obstacle> seen_;
};

error stall_notice(site gate, site where) {
    return {errc::stalled,
            std::string("still waiting for the gate made at ") + gate.file_name() + ":" +
                std::to_string(gate.line()) + " to be opened or cancelled",
            where};
}

}  // namespace

callback_scope::callback_scope() noexcept { ++callback_depth; }
callback_scope::~callback_scope() { --callback_depth; }

void event_state::settle(failure_ptr problem) {
    std::unique_lock lock{mutex_};
    if (ended()) return;
    failure_ = std::move(problem);
    ended_.store(true, std::memory_order_release);
    std::shared_ptr<follower> next = std::move(follower_);
    std::vector<subscriber> subscribers = std::move(subscribers_);
    std::condition_variable* const sleepers = wake_.get();
    only_input_.reset();
    inputs_.clear();
    lock.unlock();

    if (sleepers) sleepers->notify_all();
    if (follower* const first = next.get()) first->source_ended(*this, std::move(next));
    if (!subscribers.empty()) notify_subscribers(*this, std::move(subscribers));
}

void event_state::settle_as(event_state& other, bool carries_value) {
    if (carries_value) set_value(other.take_value());
    settle(other.failed());
}

void event_state::subscribe(subscriber notify) {
    std::unique_lock lock{mutex_};
    if (ended()) {
        lock.unlock();
        notify(*this);
        return;
    }
    subscribers_.push_back(std::move(notify));
    lock.unlock();
    demand();
}

void event_state::add_follower(std::shared_ptr<follower> next) {
    std::unique_lock lock{mutex_};
    if (ended() || follower_ || !subscribers_.empty()) {
        lock.unlock();
        return subscribe(
            [later = std::move(next)](event_state& source) { later->source_ended(source, later); });
    }
    follower_ = std::move(next);
    lock.unlock();
    demand();
}

bool event_state::sleep_until(clock::time_point deadline) {
    std::unique_lock lock{mutex_};
    if (!wake_) wake_ = std::make_unique<std::condition_variable>();
    return wake_->wait_until(lock, deadline, [this] { return ended(); });
}

bool event_state::wait(std::optional<clock::time_point> deadline, site where) {
    using namespace std::chrono_literals;
    if (!deadline && !ended()) drive();
    if (ended()) return true;
    demand();

    // What the work needs can change meanwhile, so the search for obstacles is repeated.
    const bool may_deadlock = callback_depth > 0 && !deadline;
    const auto& reporter = home();
    auto notice_time = clock::now() + reporter->stall_notice();
    while (true) {
        const bool notice_due = clock::now() >= notice_time;
        if (may_deadlock || notice_due) {
            const obstacle found = obstacle_search{}.find(shared_from_this());
            if (may_deadlock && found.this_thread && !ended()) {
                throw error(errc::deadlock,
                            "this wait could never end: its work needs the calling continuation or foreign "
                            "call to return first. Use then() or co_await",
                            where);
            }
            if (notice_due && found.gate) {
                reporter->notify(std::make_exception_ptr(stall_notice(*found.gate, where)));
                notice_time = clock::time_point::max();
            } else if (notice_due) {
                notice_time = clock::now() + std::max<clock::duration>(reporter->stall_notice(), 100ms);
            }
        }
        const auto next_search = clock::now() + (may_deadlock ? 100ms : 1h);
        if (sleep_until(std::min({next_search, notice_time, deadline.value_or(next_search)}))) return true;
        if (deadline && clock::now() >= *deadline) return false;
    }
}

void event_state::set_value(std::shared_ptr<void> value) {
    const std::lock_guard lock{mutex_};
    value_.swap(value);
}

std::shared_ptr<void> event_state::take_value() {
    const std::lock_guard lock{mutex_};
    return std::move(value_);
}

std::shared_ptr<dispatcher> event_state::known_home() {
    if (first_home_) return *first_home_;
    const std::lock_guard lock{mutex_};
    return home_;
}

const std::shared_ptr<dispatcher>& event_state::home() {
    if (first_home_) return *first_home_;
    const std::lock_guard lock{mutex_};
    if (!home_) home_ = dispatcher::unowned();
    return home_;
}

void event_state::depend_on(std::span<const event> inputs, bool any_suffices) {
    std::shared_ptr<dispatcher> inherited;
    for (auto input = inputs.begin(); input != inputs.end() && !inherited && !first_home_; ++input) {
        inherited = state_of(*input)->known_home();
    }

    const std::lock_guard lock{mutex_};
    inputs_.clear();
    only_input_.reset();
    if (inputs.size() == 1) {
        only_input_ = state_of(inputs.front());
    } else {
        for (const event& input : inputs) inputs_.emplace_back(state_of(input));
    }
    any_input_suffices_ = any_suffices;
    if (inherited && !home_) home_ = std::move(inherited);
}

prerequisites event_state::needs() {
    prerequisites result;
    const std::lock_guard lock{mutex_};
    result.any_suffices = any_input_suffices_;
    if (event_ptr alive = only_input_.lock()) result.events.push_back(std::move(alive));
    for (const auto& input : inputs_) {
        if (event_ptr alive = input.lock()) result.events.push_back(std::move(alive));
    }
    return result;
}

cl_event event_state::native(site where) {
    refuse("the driver has no event for this: it is a gate's, a continuation's or an empty command's", where);
}

}  // namespace cleat::detail
