#include "report/read/recording_reader.hpp"

#include <chrono>
#include <deque>
#include <unordered_map>

#include "protocol/recording.hpp"
#include "report/read/device_clock.hpp"

namespace cleat::report {
namespace {

// So that the recordings of several machines line up.
std::int64_t microseconds_since_1970(protocol::Time time) {
    using namespace std::chrono;
    const auto age = steady_clock::now().time_since_epoch() - nanoseconds(time % largest_number);
    return std::max<std::int64_t>(
        duration_cast<microseconds>(system_clock::now().time_since_epoch() - age).count(), 0);
}

/// The program may have written over its journal, so every number is brought into its range.
class RecordingReader {
public:
    RecordingReader(JournalReader& journal, Symbolizer& symbolizer)
        : journal_(journal), symbolizer_(symbolizer) {}

    Recording read(protocol::Time stopped) {
        for (const auto& [kind, id] : journal_.recorded()) {
            if (kind == protocol::Kind::object) take<protocol::Object>(id);
            if (kind == protocol::Kind::change) take<protocol::Change>(id);
            if (kind == protocol::Kind::command) take<protocol::Command>(id);
            if (kind == protocol::Kind::flush) take<protocol::Flush>(id);
            if (kind == protocol::Kind::span) take<protocol::Span>(id);
        }
        for (const QueueState& queue : queue_states_) set_device_times(result_, queue.device_times);
        for (const Recording::Command& command : result_.commands) {
            result_.length = std::max(result_.length, command.finished);
        }
        result_.cut = time_if_any(journal_.header().recording_ended);
        result_.dropped_commands = journal_.header().unrecorded_commands;
        if (result_.cut == none) time_if_any(stopped);
        result_.start = microseconds_since_1970(origin_.value_or(0));
        result_.origin = origin_.value_or(0);
        return std::move(result_);
    }

private:
    using Rows = std::unordered_map<std::uint64_t, Row>;

    struct QueueState {
        std::deque<Row> unflushed;
        std::vector<DeviceTimes> device_times;
    };

    template <class T>
    void take(protocol::Id id) {
        const T* record = journal_.record<T>(id);
        if (!record) return;
        if (!origin_) origin_ = record->moment.time;
        add(*record, {time(record->moment.time), site(record->moment.site), record->moment.thread});
    }

    void add(const protocol::Object& raw, const Recording::Moment& moment) {
        const Row row = std::ssize(result_.objects);
        result_.objects.push_back({moment, in_range(raw.serial), find(objects_, raw.parent),
                                   in_range(raw.bytes), text(raw.noun), text(raw.name)});
        objects_[raw.serial] = row;
        if (raw.queue == 0) return;
        const Row its_queue = queue(raw.queue);
        result_.queues[its_queue] = {raw.queue, row, raw.in_order != 0 ? 1 : 0};
    }

    void add(const protocol::Change& raw, const Recording::Moment& moment) {
        const Row object = find(objects_, raw.object);
        const std::int64_t what =
            in_range(static_cast<std::uint64_t>(raw.what), Recording::Change::cancelled);
        if (object != none) result_.changes.push_back({moment, object, what, std::max(raw.references, 0)});
    }

    void add(const protocol::Command& raw, const Recording::Moment& moment) {
        const Row row = std::ssize(result_.commands);
        Recording::Command command{moment};
        command.queue = queue(protocol::queue_of_command(raw.serial));
        command.place = in_range(protocol::place_of_command(raw.serial));
        command.kernel = text(raw.kernel);
        command.returned = std::max(time(raw.returned), command.time);
        if (const Time known = time_if_any(raw.synchronized); known != none) {
            command.synchronized = std::max(known, command.time);
            command.synchronized_at = site(raw.synchronized_at);
        }

        QueueState& state = queue_states_[command.queue];
        state.device_times.push_back({row, raw.queued, raw.started, raw.finished});
        // A blocking enqueue is a wait too, and flushes its command before that is recorded.
        const auto wait = last_waits_.find(command.thread);
        if (wait != last_waits_.end() && wait->second.time >= command.time &&
            wait->second.site == command.site) {
            command.flushed = wait->second.time;
            command.flushed_at = command.site;
        } else {
            state.unflushed.push_back(row);
        }
        result_.commands.push_back(command);

        for (const protocol::Hold& hold : journal_.trailing<protocol::Hold>(raw, raw.holds)) {
            const Row object = find(objects_, hold.object);
            const std::int64_t as = in_range(static_cast<std::uint64_t>(hold.as), Recording::Hold::own_event);
            if (object != none) result_.holds.push_back({row, object, as, find(commands_, hold.command)});
        }
        commands_[raw.serial] = row;
    }

    void add(const protocol::Flush& raw, const Recording::Moment& moment) {
        const Row its_queue = find(queues_, protocol::queue_of_command(raw.last_command));
        if (its_queue == none) return;
        const std::int64_t last = in_range(protocol::place_of_command(raw.last_command));
        std::deque<Row>& unflushed = queue_states_[its_queue].unflushed;
        for (; !unflushed.empty() && result_.commands[unflushed.front()].place <= last;
             unflushed.pop_front()) {
            Recording::Command& command = result_.commands[unflushed.front()];
            command.flushed = moment.time;
            command.flushed_at = moment.site;
        }
    }

    void add(const protocol::Span& raw, const Recording::Moment& moment) {
        const Time end = time_if_any(raw.end);
        const std::int64_t what = in_range(static_cast<std::uint64_t>(raw.what), Recording::Span::build);
        result_.spans.push_back({moment, end == none ? none : std::max(end, moment.time), what});
        if (what == Recording::Span::wait) last_waits_[moment.thread] = moment;
    }

    static Row find(const Rows& rows, std::uint64_t key) {
        const auto found = rows.find(key);
        return found == rows.end() ? none : found->second;
    }

    std::int64_t in_range(std::uint64_t value, std::uint64_t most = largest_number / 2) {
        if (value <= most) return static_cast<std::int64_t>(value);
        journal_.mark_damaged();
        return 0;
    }

    /// Also stretches the recording to it.
    Time time(protocol::Time raw) {
        const protocol::Time origin = origin_.value_or(raw);
        const Time result = in_range(std::max(raw, origin) - origin);
        result_.length = std::max(result_.length, result);
        return result;
    }

    Time time_if_any(protocol::Time raw) { return raw == 0 ? none : time(raw); }

    Row text(protocol::Id id) {
        if (id == 0) return none;
        const auto [entry, is_new] = texts_.try_emplace(id, result_.texts.size());
        if (is_new) result_.texts.push_back(journal_.text(id));
        return entry->second;
    }

    Row site(protocol::Id id) {
        const auto [entry, is_new] = sites_.try_emplace(id, none);
        if (!is_new) return entry->second;
        if (const auto raw = journal_.site(id)) {
            entry->second = std::ssize(result_.sites);
            result_.sites.push_back({.call = raw->call, .stack = symbolizer_.stack(raw->frames)});
        }
        return entry->second;
    }

    Row queue(std::uint32_t number) {
        const auto [entry, is_new] = queues_.try_emplace(number, result_.queues.size());
        if (is_new) {
            result_.queues.push_back({.number = number});
            queue_states_.emplace_back();
        }
        return entry->second;
    }

    JournalReader& journal_;
    Symbolizer& symbolizer_;
    Recording result_;
    std::optional<protocol::Time> origin_;
    Rows texts_, sites_, objects_, queues_, commands_;
    std::vector<QueueState> queue_states_;
    std::unordered_map<std::int64_t, Recording::Moment> last_waits_;  ///< By thread.
};

}  // namespace

std::optional<Recording> read_recording(JournalReader& journal, protocol::Time stopped,
                                        Symbolizer& symbolizer) {
    if (journal.recorded().empty()) return std::nullopt;
    return RecordingReader(journal, symbolizer).read(stopped);
}

}  // namespace cleat::report
