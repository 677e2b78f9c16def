#include "event_state.hpp"

#include "runtime/devices/driver.hpp"
#include "wait_graph.hpp"

#include <algorithm>
#include <unordered_map>

namespace cleat::detail {
namespace {

thread_local int callback_depth = 0;

error stall_notice(const prerequisites::obstacle& what, site where) {
    return {errc::stalled,
            std::string("still waiting for the ") + what.noun + " made at " + what.where.file_name() + ":" +
                std::to_string(what.where.line()) + " to be " + what.remedy,
            where};
}

error deadlock_error(deadlock kind, site where) {
    return {
        errc::deadlock,
        kind == deadlock::on_caller
            ? "this wait could never end: its work needs the calling continuation, job, host step or foreign "
              "call to return first, or this thread to let go of a mapping. Use then() or co_await"
            : "this wait could never end: its work waits in a cycle, as when a command is given after() a "
              "coroutine or a continuation that waits for that command",
        where};
}

}  // namespace

callback_scope::callback_scope() noexcept { ++callback_depth; }
callback_scope::~callback_scope() { --callback_depth; }

bool callback_scope::is_active() noexcept { return callback_depth > 0; }

/// Runs subscribers. They settle other states, so a long chain is unrolled to spare the stack.
void event_state::notify_subscribers(std::vector<subscription> subscribers) {
    constexpr int deepest = 32;
    using batch = std::pair<event_ptr, std::vector<subscription>>;
    thread_local int depth = 0;
    thread_local std::vector<batch>* put_off = nullptr;

    if (depth == deepest) {
        put_off->emplace_back(shared_from_this(), std::move(subscribers));
        return;
    }
    std::vector<batch> later;
    std::vector<batch>* const outer = std::exchange(put_off, &later);
    ++depth;
    for (const subscription& one : subscribers) one.notify(*this);
    while (!later.empty()) {
        const batch next = std::move(later.back());
        later.pop_back();
        for (const subscription& one : next.second) one.notify(*next.first);
    }
    --depth;
    put_off = outer;
}

void event_state::settle(failure_ptr problem) {
    std::unique_lock lock{mutex_};
    if (ended()) return;
    failure_ = std::move(problem);
    ended_.store(true, std::memory_order_release);
    std::shared_ptr<follower> next = std::move(follower_);
    std::vector<subscription> subscribers = std::move(subscribers_);
    std::condition_variable* const sleepers = wake_.get();
    only_input_.reset();
    inputs_.clear();
    lock.unlock();

    if (sleepers) sleepers->notify_all();
    if (follower* const first = next.get()) first->source_ended(*this, std::move(next));
    if (!subscribers.empty()) notify_subscribers(std::move(subscribers));
}

void event_state::settle_as(event_state& other, bool carries_value) {
    if (carries_value) set_value(other.take_value());
    settle(other.failed());
}

void event_state::subscribe(subscriber notify, const event_state* on_behalf_of) {
    std::vector<subscription> dropped;
    std::unique_lock lock{mutex_};
    if (ended()) {
        lock.unlock();
        notify(*this);
        return;
    }
    if (subscribers_.size() == subscribers_.capacity()) {
        std::vector<subscription> kept;
        for (subscription& one : subscribers_)
            (one.on_behalf_of && one.on_behalf_of->ended() ? dropped : kept).push_back(std::move(one));
        subscribers_.swap(kept);
        subscribers_.reserve(2 * subscribers_.size());
    }
    subscribers_.push_back({std::move(notify), on_behalf_of});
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

bool event_state::sleep_until(clock::time_point deadline, const std::stop_token& stop) {
    const std::stop_callback wake_on_stop{stop, [this] {
                                              const std::lock_guard lock{mutex_};
                                              if (wake_) wake_->notify_all();
                                          }};
    std::unique_lock lock{mutex_};
    if (!wake_) wake_ = std::make_unique<std::condition_variable>();
    wake_->wait_until(lock, deadline, [&] { return ended() || stop.stop_requested(); });
    return ended();
}

bool event_state::wait(std::optional<clock::time_point> deadline, site where, const std::stop_token& stop) {
    using namespace std::chrono_literals;
    const bool is_endless = !deadline && !stop.stop_possible();
    if (is_endless && !ended()) drive();
    if (ended()) return true;
    demand();

    std::optional<blocked_thread> blocked;
    if (is_endless && callback_depth > 0) blocked.emplace(shared_from_this());
    const auto& reporter = get_dispatcher();
    const auto start = clock::now();
    auto notice_time = start + reporter->stall_notice();
    // What the work needs can change meanwhile, so the search is repeated, but takes little of the time.
    for (auto next_search = blocked ? start : start + 100ms;;) {
        if (clock::now() < notice_time) next_search = std::min(next_search, notice_time);
        if (sleep_until(std::min(next_search, deadline.value_or(next_search)), stop)) return true;
        const auto now = clock::now();
        if (stop.stop_requested() || (deadline && now >= *deadline)) return false;

        const obstacles found = find_obstacles(shared_from_this());
        if (is_endless && found.stuck != deadlock::none) throw deadlock_error(found.stuck, where);
        if (found.hindrance && now >= notice_time) {
            reporter->notify(std::make_exception_ptr(stall_notice(*found.hindrance, where)));
            notice_time = clock::time_point::max();
        }
        next_search =
            now + std::max<clock::duration>(
                      {100ms, std::min<clock::duration>((now - start) / 2, 5s), 20 * (clock::now() - now)});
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

std::shared_ptr<dispatcher> event_state::known_dispatcher() {
    if (first_dispatcher_) return *first_dispatcher_;
    const std::lock_guard lock{mutex_};
    return dispatcher_;
}

const std::shared_ptr<dispatcher>& event_state::get_dispatcher() {
    if (first_dispatcher_) return *first_dispatcher_;
    const std::lock_guard lock{mutex_};
    if (!dispatcher_) dispatcher_ = dispatcher::unowned();
    return dispatcher_;
}

void event_state::depend_on(std::span<const event> inputs, bool any_suffices) {
    std::shared_ptr<dispatcher> inherited;
    for (auto input = inputs.begin(); input != inputs.end() && !inherited && !first_dispatcher_; ++input) {
        inherited = state_of(*input)->known_dispatcher();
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
    if (inherited && !dispatcher_) dispatcher_ = std::move(inherited);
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

bool event_state::inputs_await_user() {
    const prerequisites inputs = event_state::needs();
    const auto awaiting = std::ranges::count_if(inputs.events, &event_state::awaits_user);
    return awaiting > 0 && (!inputs.any_suffices || awaiting == std::ssize(inputs.events));
}

cl_event event_state::native(site where) {
    refuse("the driver has no event for this: it is a gate's, a continuation's or an empty command's", where);
}

}  // namespace cleat::detail
