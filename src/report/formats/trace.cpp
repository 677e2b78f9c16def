#include "report/formats/trace.hpp"

#include <fmt/format.h>

#include <iterator>
#include <map>
#include <set>
#include <unordered_map>

#include "report/formats/json/json_support.hpp"
#include "report/timeline/history.hpp"
#include "report/timeline/time_axis.hpp"
#include "report/wording/printable.hpp"
#include "report/wording/summary.hpp"

namespace cleat::report {
namespace {

// Slices of one track may not overlap, so a queue gets more tracks where its commands do.
constexpr std::int64_t first_queue_track = 1'000'000;
constexpr std::int64_t most_tracks_of_queue = 64;

std::string trace_text(std::string_view text) { return dump_compact(printable(text)); }

std::string as_microseconds(Time time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); }

struct Slice {
    std::int64_t track = 0;
    Time begin = 0;
    Time end = 0;
};

struct ThreadSlice {
    Slice slice;
    std::string_view category;
    std::string_view name;
    Row site = none;
};

/// Writes one process's events, each followed by a comma. Its pid is its place in the report, from 1, since
/// the real ones of several machines may be equal.
class TraceWriter {
public:
    TraceWriter(std::string& out, std::uint64_t& flows, const Report& report, std::size_t process, Time start)
        : out_(out),
          flows_(flows),
          report_(report),
          process_(process),
          start_(start),
          recording_(*report.processes[process].recording) {
        for (Row site = none; site < std::ssize(recording_.sites); ++site) {
            calls_[site] = trace_text(recording_.call(site));
            places_[site] = trace_text(describe_place(recording_, site, ""));
        }
        std::ranges::transform(recording_.texts, std::back_inserter(texts_), trace_text);
    }

    void write() {
        add_name("process_name", 0, process_name(report_.processes[process_]));
        add_spans();
        for (Row row = 0; row < std::ssize(recording_.commands); ++row) add_command(recording_.commands[row]);
        add_dependencies();
        add_thread_slices();
        add_counters();
        for (const Finding& finding : report_.findings) {
            if (finding.process == process_) add_finding(finding);
        }
        if (recording_.cut != none) {
            add_mark(
                recording_.cut,
                fmt::format("recording limit: {} later commands were dropped", recording_.dropped_commands),
                "");
        }
    }

private:
    void add_event(char phase, std::int64_t track, Time time, std::string_view name, std::string_view rest) {
        fmt::format_to(std::back_inserter(out_),
                       "{{\"ph\":\"{}\",\"pid\":{},\"tid\":{},\"ts\":{},\"name\":{},{}}},\n", phase,
                       process_ + 1, track, as_microseconds(start_ + time), name, rest);
    }

    void add_name(std::string_view kind, std::int64_t track, const std::string& name) {
        add_event('M', track, 0, trace_text(kind), fmt::format(R"("args":{{"name":{}}})", trace_text(name)));
    }

    void add_slice(const Slice& slice, std::string_view category, std::string_view name, Row site,
                   std::string_view more = "") {
        add_event('X', slice.track, slice.begin, name,
                  fmt::format(R"("dur":{},"cat":"{}","args":{{"at":{}{}}})",
                              as_microseconds(slice.end - slice.begin), category, places_[site], more));
    }

    void add_mark(Time time, const std::string& name, const std::string& message) {
        add_event('i', 0, time, trace_text(name),
                  fmt::format(R"("s":"p","args":{{"message":{}}})", trace_text(message)));
    }

    // Each end binds to the slice that is open at its time. Viewers drop an arrow that points back in time.
    void add_flow(std::string_view name, const Slice& from, const Slice& to) {
        if (to.begin < from.begin) return;
        const std::string rest = fmt::format(R"("cat":{},"id":{})", name, ++flows_);
        add_event('s', from.track, from.begin, name, rest);
        add_event('f', to.track, to.begin, name, rest + R"(,"bp":"e")");
    }

    Slice on_thread(const Recording::Moment& moment, Time end) {
        if (threads_.insert(moment.thread).second)
            add_name("thread_name", moment.thread, fmt::format("thread {}", moment.thread));
        return {moment.thread, moment.time, end == none ? recording_.length : std::max(end, moment.time)};
    }

    void add_spans() {
        constexpr std::array<std::string_view, 3> categories{"wait", "callback", "build"};
        for (const Recording::Span& span : recording_.spans) {
            const bool callback = span.what == Recording::Span::callback;
            thread_slices_.push_back({on_thread(span, span.end), categories.at(span.what),
                                      callback ? std::string_view(R"("callback")") : calls_[span.site],
                                      span.site});
        }
    }

    /// Without the device's times, a command fills the time in which it may have run.
    Slice on_queue(const Recording::Command& command) {
        const Recording::Queue& queue = recording_.queues[command.queue];
        const bool timed = command.started != none;
        Slice slice{0, timed ? command.started : command.time,
                    command.over() == none ? recording_.length : command.over()};

        std::vector<Time>& ends = track_ends_[command.queue];
        auto free = std::ranges::find_if(ends, [&](Time end) { return end <= slice.begin; });
        const bool is_new = ends.empty() || (free == ends.end() && queue.in_order == 0 &&
                                             std::ssize(ends) < most_tracks_of_queue);
        if (is_new) free = ends.insert(ends.end(), 0);
        if (free == ends.end()) free = std::ranges::min_element(ends);
        slice.track = first_queue_track + (command.queue * most_tracks_of_queue) + (free - ends.begin());
        slice.begin = std::max(slice.begin, *free);
        *free = slice.end = std::max(slice.end, slice.begin);

        if (is_new) {
            const std::string device =
                queue.object == none ? "" : ", " + recording_.text(recording_.objects[queue.object].name);
            add_name("thread_name", slice.track, fmt::format("queue {}{}", queue.number, device));
        }
        return slice;
    }

    void add_command(const Recording::Command& command) {
        const Slice call = on_thread(command, command.returned);
        thread_slices_.push_back({call, "enqueue", calls_[command.site], command.site});

        const auto stamp = [&](Time time) { return time == none ? "null" : as_microseconds(start_ + time); };
        const Slice run = runs_.emplace_back(on_queue(command));
        add_slice(run, command.started == none ? "pending" : "command",
                  command.kernel == none ? calls_[command.site] : texts_[command.kernel], command.site,
                  fmt::format(R"(,"place":{},"enqueued":{},"flushed":{})", command.place, stamp(command.time),
                              stamp(command.flushed)));
        add_flow(R"("enqueue")", call, run);

        if (command.flushed != none &&
            std::exchange(last_flushes_[command.queue], command.flushed) != command.flushed) {
            add_event('i', run.track, command.flushed, R"("flush")",
                      fmt::format(R"("s":"t","args":{{"at":{}}})", places_[command.flushed_at]));
        }
    }

    void add_dependencies() {
        std::unordered_map<Row, Slice> user_events;
        for (const Recording::Change& change : recording_.changes) {
            if (change.what < Recording::Change::opened) continue;
            const Slice slice = user_events[change.object] = on_thread(change, change.time);
            thread_slices_.push_back({slice, "user event", calls_[change.site], change.site});
        }
        for (const Recording::Hold& hold : recording_.holds) {
            if (hold.awaited != none) {
                add_flow(R"("wait list")", runs_[hold.awaited], runs_[hold.command]);
            } else if (const auto set = user_events.find(hold.object); set != user_events.end()) {
                add_flow(R"("wait list")", set->second, runs_[hold.command]);
            }
        }
    }

    // Viewers need a thread's slices to nest, but each end was timed apart. One that sticks out is cut.
    void add_thread_slices() {
        std::ranges::sort(thread_slices_, {}, [](const ThreadSlice& each) {
            return std::tuple(each.slice.track, each.slice.begin, -each.slice.end);
        });
        std::vector<Slice> open;
        for (auto& [slice, category, name, site] : thread_slices_) {
            while (!open.empty() && (open.back().track != slice.track || open.back().end <= slice.begin))
                open.pop_back();
            if (!open.empty()) slice.end = std::min(slice.end, open.back().end);
            open.push_back(slice);
            add_slice(slice, category, name, site);
        }
    }

    void add_counters() {
        const Lifetimes lifetimes = lifetimes_of(recording_);
        std::map<Time, std::int64_t> objects;
        std::map<Time, std::int64_t> bytes;
        for (Row row = 0; row < std::ssize(recording_.objects); ++row) {
            const auto count = [&](Time time, int sign) {
                objects[time] += sign;
                if (const std::int64_t size = own_bytes(recording_, row)) bytes[time] += sign * size;
            };
            count(recording_.objects[row].time, 1);
            if (lifetimes.deleted[row] != none) count(lifetimes.deleted[row], -1);
        }
        add_counter(R"("live objects")", objects);
        add_counter(R"("live bytes")", bytes);
    }

    void add_counter(std::string_view name, const std::map<Time, std::int64_t>& changes) {
        std::uint64_t total = 0;
        for (const auto& [time, change] : changes) {
            total += static_cast<std::uint64_t>(change);
            add_event('C', 0, time, name, fmt::format(R"("args":{{"value":{}}})", total));
        }
    }

    /// At its first command or object, and at the end if it has neither.
    void add_finding(const Finding& finding) {
        Time time = recording_.length;
        for (const Row object : objects_of(finding, recording_))
            time = std::min(time, recording_.objects[object].time);
        for (const Site& site : finding.sites) {
            if (const Row command = recording_.find_command(site.command); command != none) {
                time = recording_.commands[command].time;
                break;
            }
        }
        add_mark(time, fmt::format("{}[{}]", severity_name(finding.severity), finding.rule), finding.message);
    }

    std::string& out_;
    std::uint64_t& flows_;
    const Report& report_;
    std::size_t process_;
    Time start_;
    const Recording& recording_;
    std::unordered_map<Row, std::string> calls_, places_;  ///< By site, as JSON.
    std::vector<std::string> texts_;                       ///< As JSON.
    std::set<std::int64_t> threads_;
    std::vector<ThreadSlice> thread_slices_;
    std::unordered_map<Row, std::vector<Time>> track_ends_;  ///< By queue.
    std::unordered_map<Row, Time> last_flushes_;             ///< By queue.
    std::vector<Slice> runs_;                                ///< By command.
};

}  // namespace

std::string to_trace(const Report& report) {
    std::string text = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
    const std::vector<Time> starts = starts_on_axis(report.processes);
    std::uint64_t flows = 0;
    for (std::size_t i = 0; i < report.processes.size(); ++i) {
        if (report.processes[i].recording) TraceWriter(text, flows, report, i, starts[i]).write();
    }
    if (text.ends_with(",\n")) text.erase(text.size() - 2, 1);
    return text + "]}\n";
}

}  // namespace cleat::report
