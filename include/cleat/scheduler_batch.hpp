// What a scheduler is told about a batch of jobs, and what it tells of it.
#pragma once

#include <cleat/device.hpp>
#include <cleat/event.hpp>

#include <cstdint>
#include <optional>
#include <stop_token>

namespace cleat {

/// The numbers from `begin` up to but not including `end`: jobs of a stream, or a piece of a split range.
struct interval {
    std::size_t begin = 0, end = 0;

    constexpr std::size_t size() const noexcept { return end - begin; }
    friend bool operator==(const interval&, const interval&) = default;
};

/// Counts jobs, or the elements of a split range.
struct progress {
    std::size_t delivered = 0;
    /// Empty while the end of a stream has not been seen.
    std::optional<std::size_t> total;
};

struct batch_options {
    /// Off, results are delivered as they come.
    bool in_order = true;

    /// The most jobs or pieces that have been taken and not yet delivered. 0 means 32 or more for each
    /// device.
    std::size_t max_in_flight = 0;

    /// Lets an idle device repeat a job that a slower one still has. The first result counts, and the batch
    /// does not wait for the other. So the job's commands and continuations must write only to its result,
    /// and use only what they own or what outlives the scheduler.
    bool overtake = false;

    /// Called after each delivery, on the same thread.
    std::function<void(const progress&)> on_progress{};

    /// A request to stop acts as batch::cancel().
    std::stop_token stop{};
};

/// The range from 0 to `count`, and how it may be cut: `n`, `{n, 64}` or `{n, 64, 4096}`.
struct split_range {
    std::size_t count;
    /// Pieces begin at multiples of this.
    std::size_t grain;
    /// No piece is larger, which bounds the memory that one needs.
    std::size_t max_piece;

    constexpr split_range(std::size_t elements, std::size_t multiple = 1,
                          std::size_t largest = SIZE_MAX) noexcept
        : count(elements), grain(multiple), max_piece(largest) {}
};

/// One device's part in a batch. Counts are of jobs, or of the elements of a split range.
struct device_statistics {
    cleat::device device;
    /// Work whose result came from this device.
    std::size_t completed = 0;
    /// Work that it began in vain, because it failed or was overtaken.
    std::size_t wasted = 0;
    /// How long it had work.
    std::chrono::nanoseconds busy{};
    /// Why it left the batch, or empty.
    std::string failure;
};

/// One call of for_each() or split(). It ends when every result has been delivered. After an error it ends
/// when the jobs that had begun have ended. Dropping the handle does not stop it.
class batch : public event {
public:
    batch() = default;

    /// Begins no more jobs and delivers no more results. Unless all had been delivered, the batch fails
    /// with errc::cancelled. Never blocks.
    void cancel(detail::site where = detail::site::current()) const;

    /// So far, in the order of the scheduler's devices.
    std::vector<device_statistics> statistics(detail::site where = detail::site::current()) const;

    /// What has not been delivered so far, ascending. A stream whose end has not been seen runs to SIZE_MAX.
    std::vector<interval> undone(detail::site where = detail::site::current()) const;
};

}  // namespace cleat
