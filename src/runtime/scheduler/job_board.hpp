#pragma once

#include <cleat/scheduler_jobs.hpp>

#include "speed_estimate.hpp"

#include <map>

namespace cleat::detail::scheduling {

/// The unfinished jobs of a batch whose jobs say what they use. A job is ready once all earlier ones have
/// finished that write what it uses, or read what it writes.
class job_board {
public:
    /// How long a device would take to get what it lacks of some uses.
    using estimate = std::function<seconds(std::size_t device, const job_uses&)>;

    explicit job_board(estimate time_to_bring) : time_to_bring_(std::move(time_to_bring)) {}

    /// The uses must last until the job has finished.
    void add(interval piece, const job_uses& uses);
    void set_started(interval piece, bool started);
    void finish(interval piece);

    /// The first few that are ready and have not started.
    std::vector<interval> ready() const;
    seconds time_to_bring(std::size_t device, interval piece) const {
        return time_to_bring_(device, *jobs_.at(piece.begin).uses);
    }

    /// Both are false once it has finished.
    bool writes_arrays(interval piece) const;
    bool overwrites_its_input(interval piece) const;

private:
    struct job {
        interval piece;
        const job_uses* uses;
        std::size_t unfinished_ahead = 0;
        std::vector<job*> followers{};
        bool started = false;
    };

    const estimate time_to_bring_;
    std::map<std::size_t, job> jobs_;
};

}  // namespace cleat::detail::scheduling
