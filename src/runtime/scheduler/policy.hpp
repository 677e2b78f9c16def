#pragma once

#include "device_profile.hpp"
#include "interference.hpp"
#include "job_board.hpp"
#include "ledger.hpp"

namespace cleat::detail::scheduling {

/// A stream is a range whose grain and largest piece are 1.
struct policy_rules {
    std::size_t grain = 1;
    /// A multiple of the grain.
    std::size_t max_piece = 1;
    std::size_t max_in_flight = 1;
    std::size_t slots_per_device = 1;
    bool in_order = true;
    bool overtake = false;
    std::vector<device_profile> devices;
};

/// One attempt at a piece.
struct assignment {
    std::size_t device, slot;
    interval piece;
    seconds begun;
    cores taken;
    /// It is made to learn the speed of a CPU, and may delay the batch.
    bool is_trial;
};

/// Decides which device gets which piece, and when none should. It has no clock, thread or driver: it is
/// told what has happened and when.
class policy {
public:
    /// `board` is null unless the jobs say what they use.
    policy(policy_rules rules, ledger& work, job_board* board = nullptr);

    /// Starts an attempt, if one is worth starting. Call it until it gives none, after every change.
    std::optional<assignment> next(seconds now);

    /// Returns whether this is the piece's first result.
    bool succeed(const assignment& attempt, seconds now);
    void abandon(const assignment& attempt, seconds now);

    /// Takes note of the work-items of a job's launch.
    void note_width(std::size_t items) { widest_launch_ = std::max(widest_launch_, items); }

    /// Gives a device no more work.
    void remove(std::size_t device) { members_[device].removed = true; }
    /// Gives a device no work for now, unless there is no other.
    void set_occupied(std::size_t device, bool occupied) { members_[device].occupied = occupied; }

    /// Takes over what earlier batches have learnt, and gives it back with what this one has.
    void recall(std::size_t device, const experience& lesson) { members_[device].earlier = lesson; }
    experience lesson(std::size_t device, seconds now) const;

    bool has_devices() const;
    std::size_t attempts_on(std::size_t device) const { return members_[device].attempts.size(); }
    seconds busy_time(std::size_t device, seconds now) const { return members_[device].speed.busy_time(now); }

private:
    struct member : device_profile {
        speed_estimate speed;
        /// Oldest first.
        std::vector<assignment> attempts;
        bool removed = false, occupied = false;
        /// How many of its jobs' times it is left out before it is tried again.
        double rest = 50;

        // The rest is for a CPU.
        experience earlier;
        /// What its latest piece was given, and how many in a row have ended on that.
        cores taken = cores::none;
        std::size_t samples_on_taken = 0;
        by_cores<double> rate_on;

        bool measured() const { return !removed && speed.samples() > 0; }
    };

    bool is_due_for_retrial(const member& taker, seconds now) const;
    seconds expected_length(seconds now) const;
    std::vector<member*> candidates(seconds now);
    std::optional<assignment> next_fresh(const std::vector<member*>& free, seconds now);
    std::optional<assignment> next_repeat(const std::vector<member*>& free, seconds now);
    /// Nothing if the device should get no new piece of that size, and otherwise whether it would be a trial.
    std::optional<bool> admit(member& taker, std::size_t size, seconds now);
    assignment start(member& taker, interval piece, bool is_trial, seconds now);
    assignment assign(member& taker, interval piece, bool is_trial, seconds now);
    member& release(const assignment& attempt);

    std::size_t index_of(const member& one) const { return static_cast<std::size_t>(&one - members_.data()); }
    bool has_unoccupied() const;
    std::size_t whole_grains(double elements) const;
    std::size_t piece_size(const member& taker, seconds now) const;
    std::size_t work_to_count_on() const;
    double room_for_results() const;
    double rate_of_others(const member& taker, seconds now) const;
    double done_by_others_meanwhile(const member& taker, std::size_t size, seconds now) const;
    bool hinders_others(const member& taker, double done_meanwhile, seconds now) const;

    // In data_policy.cpp.
    struct offer;
    std::vector<offer> weigh_ready_jobs(const std::vector<member*>& free) const;
    std::optional<assignment> next_by_data(const std::vector<member*>& free, seconds now);
    bool ends_soonest_at_home(const member& home, const offer& job, seconds now) const;
    bool moving_pays(const member& taker, const offer& job, const std::vector<offer>& offers,
                     seconds now) const;

    // In cpu_policy.cpp.
    bool has_other_than_cpu() const;
    bool is_cpu_beside_others(const member& one) const { return one.uses_host_cores && has_other_than_cpu(); }
    double guess_relative_speed(const member& cpu) const;
    seconds allowance(const member& cpu, seconds now) const;
    seconds delay_from_trial(const member& cpu, std::size_t size, seconds length, seconds now) const;
    bool is_worth_trying_cpu(const member& cpu, seconds now) const;
    bool adds_too_little(const member& cpu, seconds now) const;
    cores cores_for(const member& taker, seconds now) const;
    bool is_comparing_cores(seconds now) const;
    void learn_about_cpus(member& holder, const assignment& attempt, seconds now);

    const policy_rules rules_;
    ledger& work_;
    job_board* const board_;
    std::vector<member> members_;
    interference interference_;
    std::optional<seconds> began_;
    std::size_t widest_launch_ = 0;
};

}  // namespace cleat::detail::scheduling
