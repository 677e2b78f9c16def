#pragma once

#include "interference.hpp"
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
    /// For each device, whether it runs on the cores that feed the others.
    std::vector<bool> uses_host_cores;
};

/// One attempt at a piece.
struct assignment {
    std::size_t device, slot;
    interval piece;
    seconds begun;
};

/// Decides which device gets which piece, and when none should. It has no clock, thread or driver: it is
/// told what has happened and when.
class policy {
public:
    policy(policy_rules rules, ledger& work);

    /// Starts an attempt, if one is worth starting. Call it until it gives none, after every change.
    std::optional<assignment> next(seconds now);

    /// Returns whether this is the piece's first result.
    bool succeed(const assignment& attempt, seconds now);
    void abandon(const assignment& attempt, seconds now);

    /// Gives a device no more work.
    void remove(std::size_t device) { members_[device].removed = true; }
    /// Gives a device no work for now, unless there is no other.
    void set_occupied(std::size_t device, bool occupied) { members_[device].occupied = occupied; }

    /// How long later batches of the same work should leave out a CPU that has proved a hindrance, or 0.
    seconds rest_due(std::size_t device, seconds now) const;

    bool has_devices() const;
    std::size_t attempts_on(std::size_t device) const { return members_[device].attempts.size(); }
    seconds busy_time(std::size_t device, seconds now) const { return members_[device].speed.busy_time(now); }

private:
    struct member {
        pace speed;
        /// Oldest first.
        std::vector<assignment> attempts;
        bool uses_host_cores = false, removed = false, occupied = false;
        /// How many of its jobs' times it is left out before it is tried again.
        double rest = 50;

        bool measured() const { return !removed && speed.samples() > 0; }
    };

    bool has_other_than_cpu() const;
    bool is_worth_trying_cpu(seconds now) const;
    bool is_due_for_retrial(const member& taker, seconds now) const;
    seconds expected_length(seconds now) const;
    std::vector<member*> candidates(seconds now);
    std::optional<assignment> next_fresh(const std::vector<member*>& free, seconds now);
    std::optional<assignment> next_repeat(const std::vector<member*>& free, seconds now);
    assignment assign(member& taker, interval piece, seconds now);
    member& release(const assignment& attempt);

    std::size_t whole_grains(double elements) const;
    std::size_t piece_size(const member& taker, seconds now) const;
    std::size_t work_to_count_on() const;
    double rate_of_others(const member& taker, seconds now) const;
    double done_by_others_meanwhile(const member& taker, std::size_t size, seconds now) const;
    bool hinders_others(const member& taker, double done_meanwhile, seconds now) const;

    const policy_rules rules_;
    ledger& work_;
    std::vector<member> members_;
    interference interference_;
    std::optional<seconds> began_;
};

}  // namespace cleat::detail::scheduling
