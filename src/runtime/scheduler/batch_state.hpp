#pragma once

#include "policy.hpp"
#include "roster.hpp"

namespace cleat::detail::scheduling {

/// Carries out the policy's decisions for one batch.
///
/// Reading, each device's jobs and delivery are separate tasks, so that none waits for another. Each takes
/// the lock to record what it did, and then calls advance(). The user's code, destructors included, runs
/// only in those tasks and never under the lock.
class batch_state final : public event_state {
public:
    batch_state(std::shared_ptr<roster> shared, batch_functions functions, std::optional<std::size_t> total,
                const policy_rules& rules, site where);

    void begin(const batch_options& options);
    void cancel(const char* reason, site where);
    std::vector<device_statistics> statistics();
    std::vector<interval> undone();

    prerequisites needs() override;

private:
    using lock = std::unique_lock<std::mutex>;

    struct parcel {
        any_job job;
        std::shared_ptr<void> result;
    };

    std::shared_ptr<batch_state> self();

    /// Starts every task that is due. Needs the lock, as do the three after it.
    void advance();
    void hand_out();
    bool can_read() const;
    bool can_deliver() const;

    // The tasks.
    void read_jobs();
    void deliver_results();
    void start_attempt(const assignment& attempt, any_job job);
    /// `has_written` is false if the job is known to have left all arrays as they were.
    void judge_failure(const assignment& attempt, any_job job, const std::exception_ptr& reason,
                       bool has_written);
    void wind_up();

    const worker& worker_for(const assignment& attempt) const;
    void end_attempt(const assignment& attempt, parcel done);
    void drop_attempt(const assignment& attempt, any_job job);
    void count_off(const assignment& attempt, parcel unwanted);
    void stop(const std::exception_ptr& reason);
    std::exception_ptr no_device_left() const;
    std::exception_ptr cannot_repeat(const assignment& attempt, const std::string& failure) const;

    const std::shared_ptr<roster> shared_;
    device_pool& devices_;
    const std::type_index kind_of_work_;
    const std::size_t max_in_flight_;
    /// A split range whose pieces say what they use is read as a stream, of pieces of one grain.
    const bool is_stream_;
    const std::size_t grain_;
    const site where_;
    batch_functions functions_;
    std::function<void(const progress&)> on_progress_;
    std::optional<std::stop_callback<std::function<void()>>> on_stop_;

    std::mutex state_mutex_;
    ledger work_;
    /// Null unless the jobs say what they use.
    const std::unique_ptr<job_board> board_;
    policy policy_;
    std::vector<device_statistics> statistics_;
    /// By the number of the first element, from reading until delivery.
    std::map<std::size_t, parcel> parcels_;
    /// For the delivering task to destroy.
    std::vector<parcel> litter_;
    /// Why no more jobs begin.
    failure_ptr stopped_;
    /// Stops the batch once the jobs that were read before it have been delivered.
    std::exception_ptr read_failure_;
    std::size_t attempts_ = 0, calls_ = 0;
    bool reading_ = false, delivering_ = false, withholding_ = false, begun_ = false;
    /// The outcome is known, though overtaken attempts may remain.
    bool decided_ = false;
    bool concluding_ = false;
};

}  // namespace cleat::detail::scheduling
