#include "batch_state.hpp"

#include "runtime/arrays/array_state.hpp"
#include "runtime/devices/driver.hpp"
#include "runtime/events/scope_state.hpp"

namespace cleat::detail::scheduling {
namespace {

thread_local const batch_state* calling_batch = nullptr;
/// Set inside a call of `work`.
thread_local const roster* roster_of_job = nullptr;

/// Runs the user's code for a batch, and gives what it throws.
template <class Function>
std::exception_ptr call_for(const batch_state* owner, const Function& function) {
    const callback_scope scope;
    const batch_state* const outer = std::exchange(calling_batch, owner);
    std::exception_ptr thrown;
    try {
        function();
    } catch (...) {
        thrown = std::current_exception();
    }
    calling_batch = outer;
    return thrown;
}

/// The uses go wherever the job does, so they too are never destroyed under the lock.
const job_uses& attach_uses(any_job& job, job_uses uses, site where) {
    for (const array_use& use : uses) require(array_of(use), "array of a job", where);
    const auto both = std::make_shared<std::pair<any_job, job_uses>>(job, std::move(uses));
    job = {both, job.get()};
    return both->second;
}

std::unique_ptr<job_board> board_for(const batch_functions& functions, const device_pool& devices) {
    if (!functions.uses) return nullptr;
    return std::make_unique<job_board>(std::bind_front(&device_pool::time_to_bring, &devices));
}

}  // namespace

batch_state::batch_state(std::shared_ptr<roster> shared, batch_functions functions,
                         std::optional<std::size_t> total, const policy_rules& rules, site where)
    : event_state(shared->dispatcher),
      shared_(std::move(shared)),
      devices_(*shared_->devices),
      kind_of_work_(functions.start.target_type()),
      max_in_flight_(rules.max_in_flight),
      is_stream_(functions.read != nullptr),
      grain_(rules.grain),
      where_(where),
      functions_(std::move(functions)),
      work_(total, rules.in_order),
      board_(board_for(functions_, devices_)),
      policy_(rules, work_, board_.get()) {
    if (!is_stream_) work_.add(total.value_or(0));
    for (const pool_member& member : devices_.members) {
        const std::size_t device = statistics_.size();
        std::string failure = member.failure ? message_of(member.failure) : shared_->notes.loss_of(device);
        if (!failure.empty()) policy_.remove(device);
        policy_.recall(device, shared_->notes.recall(device, kind_of_work_));
        statistics_.push_back({.device = member.device, .failure = std::move(failure)});
    }
}

std::shared_ptr<batch_state> batch_state::self() {
    return std::static_pointer_cast<batch_state>(shared_from_this());
}

void batch_state::begin(const batch_options& options) {
    scope_state::note(wrap<event>(self()));
    on_progress_ = options.on_progress;
    on_stop_.emplace(options.stop, [this] { cancel("the batch was asked to stop", where_); });
    const lock held{state_mutex_};
    begun_ = true;
    advance();
}

void batch_state::cancel(const char* reason, site where) {
    const lock held{state_mutex_};
    if (decided_ || work_.total() == work_.delivered()) return;
    if (!stopped_) stopped_ = cancellation(reason, where, true);
    withholding_ = true;
    if (begun_) advance();
}

std::vector<device_statistics> batch_state::statistics() {
    const lock held{state_mutex_};
    std::vector<device_statistics> result = statistics_;
    for (std::size_t device = 0; device < result.size(); ++device) {
        const std::chrono::duration<seconds> busy{policy_.busy_time(device, devices_.now())};
        result[device].busy = std::chrono::round<std::chrono::nanoseconds>(busy);
    }
    return result;
}

std::vector<interval> batch_state::undone() {
    const lock held{state_mutex_};
    return work_.undone();
}

prerequisites batch_state::needs() {
    // A device's calls of `work` take turns, and any of this batch's jobs may go to the caller's device.
    if (calling_batch != this && roster_of_job != shared_.get()) return {};
    return {.threads = {std::this_thread::get_id()}, .is_callers = calling_batch == this};
}

void batch_state::advance() {
    if (!stopped_ && !decided_) hand_out();
    if (can_read() && !std::exchange(reading_, true)) devices_.post([batch = self()] { batch->read_jobs(); });
    if ((can_deliver() || !litter_.empty()) && !std::exchange(delivering_, true)) {
        devices_.post([batch = self()] { batch->deliver_results(); });
    }
    if (reading_ || delivering_ || calls_ > 0 || work_.running() > 0) return;

    const bool was_decided = decided_;
    if (!decided_) {
        if (read_failure_ && work_.added() == work_.delivered()) stop(read_failure_);
        const bool complete = work_.total() == work_.delivered();
        if (!complete && !stopped_ && policy_.has_devices()) return;
        if (!complete && !stopped_) stop(no_device_left());
        decided_ = true;
        for (std::size_t device = 0; device < statistics_.size(); ++device) {
            shared_->stragglers[device] += policy_.attempts_on(device);
            shared_->notes.remember(device, kind_of_work_, policy_.lesson(device, devices_.now()));
        }
    }
    if (attempts_ == 0) {
        if (!std::exchange(concluding_, true)) devices_.post([batch = self()] { batch->wind_up(); });
    } else if (!was_decided) {
        devices_.post([batch = self()] { batch->settle(batch->stopped_); });
    }
}

void batch_state::hand_out() {
    for (std::size_t device = 0; device < statistics_.size(); ++device) {
        policy_.set_occupied(device, shared_->stragglers[device] > 0);
    }
    while (std::optional<assignment> attempt = policy_.next(devices_.now())) {
        attempt->taken = shared_->notes.begin_job(attempt->device, attempt->taken);
        any_job& job = parcels_[attempt->piece.begin].job;
        if (!is_stream_) job = std::make_shared<interval>(attempt->piece);
        ++attempts_;
        devices_.post_for(attempt->device, [batch = self(), attempt = *attempt, job]() mutable {
            batch->start_attempt(attempt, std::move(job));
        });
    }
}

bool batch_state::can_read() const {
    return is_stream_ && !stopped_ && !read_failure_ && policy_.has_devices() &&
           work_.total() != work_.added() && (work_.added() - work_.delivered()) / grain_ < max_in_flight_;
}

bool batch_state::can_deliver() const { return !withholding_ && work_.deliverable(); }

void batch_state::read_jobs() {
    lock held{state_mutex_};
    while (can_read()) {
        held.unlock();
        any_job job;
        const job_uses* uses = nullptr;
        const std::exception_ptr thrown = call_for(this, [&] {
            any_job next = functions_.read();
            if (next && board_) uses = &attach_uses(next, functions_.uses(next.get()), where_);
            job = std::move(next);
        });
        held.lock();

        if (thrown) {
            read_failure_ = thrown;
        } else if (job) {
            const std::size_t first = work_.added();
            work_.add(std::min(grain_, work_.total().value_or(SIZE_MAX) - first));
            parcels_[first].job = std::move(job);
            if (board_) board_->add({first, work_.added()}, *uses);
        } else {
            work_.close();
        }
        advance();
    }
    reading_ = false;
    advance();
}

void batch_state::deliver_results() {
    lock held{state_mutex_};
    while (can_deliver() || !litter_.empty()) {
        std::vector<parcel> litter = std::exchange(litter_, {});
        const std::optional<interval> piece = can_deliver() ? work_.deliverable() : std::nullopt;
        parcel next = piece ? std::move(parcels_.extract(piece->begin).mapped()) : parcel{};
        const progress reached{work_.delivered() + (piece ? piece->size() : 0), work_.total()};
        held.unlock();

        const std::exception_ptr thrown = call_for(this, [&] {
            if (piece && functions_.deliver) functions_.deliver(next.job.get(), next.result.get());
            if (piece && on_progress_) on_progress_(reached);
        });
        next = {};
        litter.clear();

        held.lock();
        if (piece) work_.deliver(*piece);
        if (thrown) {
            stop(thrown);
            withholding_ = true;
        }
        advance();
    }
    delivering_ = false;
    advance();
}

void batch_state::start_attempt(const assignment& attempt, any_job job) {
    lock held{state_mutex_};
    const bool device_failed = !statistics_[attempt.device].failure.empty();
    if (withholding_ || device_failed || work_.attempts(attempt.piece) == 0) {
        return drop_attempt(attempt, std::move(job));
    }
    ++calls_;
    held.unlock();

    const worker& on = worker_for(attempt);
    outcome started;
    devices_.take_skip_reason(on);
    roster_of_job = shared_.get();
    const std::uint64_t writes_before = array_state::writes_by_this_thread;
    const std::exception_ptr thrown = call_for(this, [&] {
        started = functions_.start(on, job.get());
        if (!started.rest) started.rest = on.queue().mark(where_);
    });
    roster_of_job = nullptr;
    // A job that goes on after the call may write on any thread.
    const bool has_written =
        array_state::writes_by_this_thread != writes_before || (!thrown && !state_of(started.rest)->ended());

    if (thrown) {
        judge_failure(attempt, std::move(job), thrown, has_written);
    } else {
        const auto done = std::make_shared<parcel>(parcel{std::move(job), std::move(started.value)});
        const auto on_end = [batch = self(), attempt, done, has_written,
                             has_value = started.rest_has_value](event_state& ended) {
            if (has_value) done->result = ended.take_value();
            std::exception_ptr reason;
            const failure_ptr skipped = batch->devices_.take_skip_reason(batch->worker_for(attempt));
            if (const failure_ptr& problem = ended.failed() ? ended.failed() : skipped) {
                problem->claim_report();
                reason = problem->reason();
            } else if (has_value && !done->result) {
                reason = std::make_exception_ptr(error(
                    errc::invalid_argument, "a job returned a future whose value was taken", batch->where_));
            }
            if (!reason) return batch->end_attempt(attempt, std::move(*done));
            batch->devices_.post([batch, attempt, done, reason, has_written] {
                done->result.reset();
                batch->judge_failure(attempt, std::move(done->job), reason, has_written);
            });
        };
        state_of(started.rest)->subscribe(on_end);
        started.rest.reset();
    }

    held.lock();
    --calls_;
    advance();
}

const worker& batch_state::worker_for(const assignment& attempt) const {
    const pool_member& member = devices_.members[attempt.device];
    return (attempt.taken == cores::half ? member.sparing_slots : member.slots)[attempt.slot];
}

void batch_state::end_attempt(const assignment& attempt, parcel done) {
    const lock held{state_mutex_};
    policy_.note_width(devices_.take_widest_launch(worker_for(attempt)));
    if (policy_.succeed(attempt, devices_.now())) {
        statistics_[attempt.device].completed += attempt.piece.size();
        // The stored job is the same one, so replacing it destroys nothing of the user's.
        parcels_.at(attempt.piece.begin) = std::exchange(done, {});
    } else {
        statistics_[attempt.device].wasted += attempt.piece.size();
    }
    count_off(attempt, std::move(done));
}

void batch_state::judge_failure(const assignment& attempt, any_job job, const std::exception_ptr& reason,
                                bool has_written) {
    const blame culprit = devices_.judge(worker_for(attempt), reason);
    std::string message = message_of(reason);
    if (message.empty()) message = "failed";
    if (culprit == blame::loss) shared_->notes.note_loss(attempt.device, message);

    const lock held{state_mutex_};
    device_statistics& record = statistics_[attempt.device];
    record.wasted += attempt.piece.size();
    if (culprit != blame::job) {
        policy_.remove(attempt.device);
        if (record.failure.empty()) record.failure = message;
        if (has_written && board_ && board_->overwrites_its_input(attempt.piece))
            stop(cannot_repeat(attempt, message));
    } else if (work_.attempts(attempt.piece) > 0) {
        stop(reason);
    }
    drop_attempt(attempt, std::move(job));
}

/// Needs the lock.
void batch_state::drop_attempt(const assignment& attempt, any_job job) {
    policy_.abandon(attempt, devices_.now());
    count_off(attempt, {std::move(job), nullptr});
}

/// Needs the lock.
void batch_state::count_off(const assignment& attempt, parcel unwanted) {
    if (unwanted.job) litter_.push_back(std::move(unwanted));
    if (decided_) --shared_->stragglers[attempt.device];
    shared_->notes.end_job(attempt.device);
    --attempts_;
    advance();
}

/// Needs the lock. The first error is the batch's.
void batch_state::stop(const std::exception_ptr& reason) {
    if (!stopped_) stopped_ = shared_->dispatcher->fail(reason);
}

std::exception_ptr batch_state::no_device_left() const {
    std::string message = std::string("no device is left, and these ") +
                          (is_stream_ && grain_ == 1 ? "jobs" : "elements") +
                          " are undone: " + list_intervals(work_.undone());
    for (std::size_t device = 0; device < statistics_.size(); ++device) {
        message += "; " + devices_.members[device].name + " failed with: " + statistics_[device].failure;
    }
    return std::make_exception_ptr(error(errc::no_device, message, where_));
}

std::exception_ptr batch_state::cannot_repeat(const assignment& attempt, const std::string& failure) const {
    return std::make_exception_ptr(
        error(errc::data_lost,
              (grain_ == 1 ? "job " : "the job for elements ") + list_intervals({attempt.piece}) +
                  " updates an array in place, so it cannot run again now that " +
                  devices_.members[attempt.device].name + " has failed with: " + failure,
              where_));
}

void batch_state::wind_up() {
    on_stop_.reset();
    // Leaving comes first, because the functions may hold the last copy of the scheduler.
    {
        const std::lock_guard held{shared_->mutex};
        std::erase(shared_->batches, self());
        shared_->batch_left.notify_all();
    }
    // Whoever sees the end also finds the captures released.
    parcels_.clear();
    functions_ = {};
    on_progress_ = nullptr;
    settle(stopped_);
}

}  // namespace cleat::detail::scheduling
