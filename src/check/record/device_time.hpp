#pragma once

#include <map>
#include <optional>
#include <queue>

#include "check/record/host_spans.hpp"
#include "check/record/time_sums.hpp"
#include "check/record/timed_command.hpp"

namespace cleat::rules {

/// Accounts for one device's time, from its first command to its last, in bounded memory.
///
/// Commands' times come in late and in any order. Once no open command can have started before a finished
/// one, that is settled: the pause before it is explained by what held that command up.
class DeviceTime {
public:
    DeviceTime(TimeSums& sums, HostSpans& spans, model::NameId name);

    /// Before the driver gets the command.
    void opened(const TimedCommand::Pointer& command, bool in_order);
    /// The driver has taken it.
    void enqueued() { ++running_.count; }
    void gave_no_times() { ++in_driver_.count; }
    /// Its stamps are set, if the driver gave any.
    void over(const TimedCommand::Pointer& command, model::Time now);

    /// With `all`, no more commands are to come.
    void settle(bool all = false);

    /// The checker has held a thread up, which is no time of the program's on any device.
    void leave_out(model::ThreadId thread, model::Time begin, model::Time end) {
        if (end - begin >= least_checking_ns)
            spans_.push_back({HostSpan::What::checker, thread, 0, begin, end});
    }

    /// The span is about to be forgotten.
    void carry(const HostSpan& span);

private:
    using Cause = protocol::IdleCause;

    static constexpr model::Time least_checking_ns = 5'000;

    struct OpenCommands {
        bool in_order = true;
        model::Time latest_end = 0;
        std::deque<std::weak_ptr<TimedCommand>> commands;  ///< One that the driver refused has expired.
    };
    struct StartsLater {
        bool operator()(const TimedCommand::Pointer& a, const TimedCommand::Pointer& b) const {
            return a->stamps.started > b->stamps.started;
        }
    };

    model::Time on_host(model::Time stamp) const { return stamp + offset_.value_or(0); }
    void align_clocks(const TimedCommand& command, model::Time now);
    model::Time earliest_open_start();
    void over_without_times(const TimedCommand::Pointer& command, model::Time now);
    void account_until(const TimedCommand& next);
    void account_for(const TimedCommand& command);
    void explain_pause(const TimedCommand& command, model::Range pause);
    const HostSpan* explain_late_enqueue(const TimedCommand& command, model::Range pause);
    bool waited_for_flush(const TimedCommand& command, model::Range pause);
    void add_idle(Cause cause, model::SiteId site, model::Time time);
    void add_span(HostSpan::What what, model::SiteId site, model::Time time);

    TimeSums& sums_;
    HostSpans& spans_;
    protocol::Id id_;
    protocol::TimeSum& running_;
    protocol::TimeSum& in_driver_;
    std::optional<model::Time> offset_;  ///< From the device's clock to the host's, modulo 2^64.
    model::Time busy_until_ = 0;         ///< On the device's clock.
    model::Time blocked_until_ = 0;      ///< Likewise: the return of a blocking command without times.
    model::Time unknown_until_ = 0;      ///< Likewise: when another one without times was seen to be over.
    std::map<std::uint32_t, OpenCommands> open_;  ///< By queue.
    std::priority_queue<TimedCommand::Pointer, std::vector<TimedCommand::Pointer>, StartsLater> finished_;
    /// The lengths of forgotten spans in the present pause.
    std::map<std::tuple<HostSpan::What, model::SiteId>, model::Time> carried_;
    std::size_t settle_at_ = 0;
    model::ThreadId latest_thread_ = 0;
    model::SiteId latest_site_ = 0;  ///< Of the command that ended last.
    int laziness_ =
        0;  ///< Recent commands that started only after their flush, less those that started before.
};

}  // namespace cleat::rules
