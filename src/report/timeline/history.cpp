#include "report/timeline/history.hpp"

#include <fmt/format.h>

#include <span>
#include <tuple>

#include "report/wording/summary.hpp"

namespace cleat::report {
namespace {

constexpr std::size_t longest_cycle = 12;
constexpr std::size_t least_repeats = 3;
constexpr std::size_t most_lines_at_each_end = 15;

struct Step {
    enum class Kind { created, change, queued, held, child, fault };

    Time time;
    Kind kind;
    Row row;  ///< Of the object, change, command or child.
    Row site;
    std::int64_t how;  ///< A Change::What or a Hold::As.
    Time until;        ///< The end of a hold; otherwise `time`.

    bool is_like(const Step& other) const {
        return std::tuple(kind, site, how, until == none) ==
               std::tuple(other.kind, other.site, other.how, other.until == none);
    }
};

/// A callback's hold is one step, from when it is set until it has returned.
void add_changes(std::vector<Step>& steps, const Recording& recording, Row object) {
    std::multimap<Row, std::size_t> open_callbacks;
    for (Row row = 0; row < std::ssize(recording.changes); ++row) {
        const Recording::Change& change = recording.changes[row];
        if (change.object != object) continue;
        if (change.what == Recording::Change::callback_returned) {
            if (const auto set = open_callbacks.extract(change.site)) steps[set.mapped()].until = change.time;
            continue;
        }
        const bool holds = change.what == Recording::Change::callback_set;
        if (holds) open_callbacks.emplace(change.site, steps.size());
        steps.push_back(
            {change.time, Step::Kind::change, row, change.site, change.what, holds ? none : change.time});
    }
}

std::vector<Step> steps_of(const Recording& recording, const Lifetimes& lifetimes, Row object, Time fault) {
    const Recording::Object& own = recording.objects[object];
    std::vector<Step> steps{{own.time, Step::Kind::created, object, own.site, 0, own.time}};
    add_changes(steps, recording, object);
    const auto add_command = [&](Step::Kind kind, Row row, std::int64_t how) {
        const Recording::Command& command = recording.commands[row];
        const Time time = std::max(command.time, own.time);
        steps.push_back({time, kind, row, command.site, how,
                         command.over() == none ? none : std::max(command.over(), time)});
    };
    for (Row row = 0; row < std::ssize(recording.commands); ++row) {
        if (recording.queues[recording.commands[row].queue].object == object)
            add_command(Step::Kind::queued, row, 0);
    }
    for (const Recording::Hold& hold : recording.holds) {
        if (hold.object == object) add_command(Step::Kind::held, hold.command, hold.as);
    }
    for (Row row = object + 1; row < std::ssize(recording.objects); ++row) {
        const Recording::Object& child = recording.objects[row];
        if (child.parent == object)
            steps.push_back({child.time, Step::Kind::child, row, child.site, 0, lifetimes.deleted[row]});
    }
    if (fault != none) steps.push_back({fault, Step::Kind::fault, object, none, 0, fault});
    std::ranges::sort(steps, {}, [](const Step& step) { return std::tuple(step.time, step.kind, step.row); });
    return steps;
}

/// `length` steps from `first`, and how often they come in a row.
struct Cycle {
    std::size_t first = 0;
    std::size_t length = 1;
    std::size_t times = 1;
};

std::vector<Cycle> fold(const std::vector<Step>& steps) {
    std::vector<Cycle> cycles;
    for (std::size_t first = 0; first < steps.size(); first += cycles.back().length * cycles.back().times) {
        Cycle best{first};
        for (std::size_t length = 1; length <= longest_cycle; ++length) {
            std::size_t end = first + length;
            while (end < steps.size() && steps[end].is_like(steps[end - length])) ++end;
            const std::size_t times = (end - first) / length;
            if (times >= least_repeats && length * times > best.length * best.times)
                best = {first, length, times};
        }
        cycles.push_back(best);
    }
    return cycles;
}

class HistoryWriter {
public:
    HistoryWriter(const Recording& recording, const Lifetimes& lifetimes, Row object, const Finding& finding,
                  std::string_view directory)
        : finding_(finding),
          recording_(recording),
          lifetimes_(lifetimes),
          object_(object),
          directory_(directory),
          steps_(steps_of(recording, lifetimes, object, time_of_faulty_use(finding, recording))) {}

    History write() const {
        History history{.title = recording_.object_name(object_), .ending = ending()};
        const std::vector<Cycle> cycles = fold(steps_);
        const std::size_t head = cycles_that_fit(cycles.begin(), cycles.end());
        const std::size_t tail =
            cycles.size() -
            cycles_that_fit(cycles.rbegin(), cycles.rend() - static_cast<std::ptrdiff_t>(head));
        for (std::size_t i = 0; i < head; ++i) add_lines(history, cycles[i]);
        if (head < tail) {
            const std::size_t end = tail < cycles.size() ? cycles[tail].first : steps_.size();
            history.lines.push_back(
                {"", fmt::format("... {} more; --html has all", end - cycles[head].first)});
        }
        for (std::size_t i = tail; i < cycles.size(); ++i) add_lines(history, cycles[i]);
        return history;
    }

private:
    template <class Iterator>
    static std::size_t cycles_that_fit(const Iterator& first, const Iterator& last) {
        std::size_t lines = 0;
        return std::find_if(first, last,
                            [&](const Cycle& cycle) {
                                lines += cycle.length + (cycle.times > 1 ? 1 : 0);
                                return lines > most_lines_at_each_end;
                            }) -
               first;
    }

    void add_lines(History& history, const Cycle& cycle) const {
        const bool repeats = cycle.times > 1;
        for (const Step& step : std::span(steps_).subspan(cycle.first, cycle.length)) {
            history.lines.push_back({format_time(step.time), describe(step), repeats});
        }
        if (!repeats) return;
        const Step& last = steps_[cycle.first + (cycle.length * cycle.times) - 1];
        const std::string what = cycle.length == 1 ? "that" : fmt::format("those {} steps", cycle.length);
        history.lines.push_back(
            {"",
             fmt::format("{} {} more times, the last at {}", what, cycle.times - 1, format_time(last.time)),
             true});
    }

    std::string place(const Step& step) const { return describe_place(recording_, step.site, directory_); }

    /// Empty for a step that is no hold.
    std::string holder(const Step& step) const {
        if (step.kind == Step::Kind::created || step.kind == Step::Kind::fault) return "";
        if (step.kind == Step::Kind::child) return "its child " + recording_.object_name(step.row);
        if (step.kind == Step::Kind::change)
            return step.how == Recording::Change::callback_set ? "a callback" : "";

        constexpr std::array<std::string_view, 3> leads{"command", "the wait list of", "its own command"};
        const Recording::Command& command = recording_.commands[step.row];
        return fmt::format("{} {} (queue {}, no. {})", leads.at(step.how), recording_.command_name(step.row),
                           recording_.queues[command.queue].number, command.place);
    }

    std::string describe(const Step& step) const {
        if (const std::string who = holder(step); !who.empty()) {
            const std::string until = step.until == none ? "to the end" : "until " + format_time(step.until);
            return fmt::format("held {} by {}, from {}", until, who, place(step));
        }
        if (step.kind == Step::Kind::created) {
            return fmt::format("created by {} at {}: 1 reference", recording_.call(step.site), place(step));
        }
        if (step.kind == Step::Kind::fault) {
            const Site& site = finding_.sites.front();
            return fmt::format(
                "{}[{}]: {} at {}", severity_name(finding_.severity), finding_.rule, describe_role(site),
                site.headline() ? describe_place(*site.headline(), directory_) : "an unknown place");
        }
        if (step.how == Recording::Change::opened) return "set to complete at " + place(step);
        if (step.how == Recording::Change::cancelled) return "set to an error at " + place(step);
        return fmt::format("{} at {}: {}", step.how == Recording::Change::retained ? "retained" : "released",
                           place(step), references(recording_.changes[step.row].references));
    }

    static std::string references(std::int64_t count) {
        return fmt::format("{} reference{}", count, count == 1 ? "" : "s");
    }

    std::string ending() const {
        if (const Time deleted = lifetimes_.deleted[object_]; deleted != none) {
            const auto last = std::ranges::find(steps_, deleted, &Step::until);
            const std::string who = last == steps_.end() ? "" : holder(*last);
            return fmt::format("deleted at {}, {}", format_time(deleted),
                               who.empty() ? "by the last release" : "when " + who + " let go");
        }
        std::int64_t count = 1;
        std::vector<const Step*> open;
        for (const Step& step : steps_) {
            if (step.kind == Step::Kind::change && step.how <= Recording::Change::released)
                count = recording_.changes[step.row].references;
            if (step.until == none) open.push_back(&step);
        }
        std::vector<std::string> holders;
        if (count > 0) holders.push_back(fmt::format("the program ({})", references(count)));
        if (!open.empty()) holders.push_back(holder(*open.front()));
        if (open.size() > 1) holders.push_back(fmt::format("{} more", open.size() - 1));
        return fmt::format("{} still held by {}",
                           recording_.cut == none ? "never deleted:" : "at the recording's limit,",
                           fmt::join(holders, " and "));
    }

    const Finding& finding_;
    const Recording& recording_;
    const Lifetimes& lifetimes_;
    Row object_;
    std::string_view directory_;
    std::vector<Step> steps_;
};

}  // namespace

std::vector<Row> objects_of(const Finding& finding, const Recording& recording) {
    std::vector<Row> rows;
    const auto add = [&](Row row) {
        if (row != none && std::ranges::find(rows, row) == rows.end()) rows.push_back(row);
    };
    for (const Site& site : finding.sites) add(recording.find_object(site.object));
    if (!rows.empty()) return rows;
    for (const Site& site : finding.sites) {
        const Row command = recording.find_command(site.command);
        for (const Recording::Hold& hold : recording.holds) {
            if (hold.command == command && hold.as == Recording::Hold::own_event) add(hold.object);
        }
    }
    return rows;
}

Time time_of_faulty_use(const Finding& finding, const Recording& recording) {
    // A leak's headline is a creation or a retain, which the history has anyway.
    if (finding.sites.empty() || finding.rule == "leak") return none;
    const Row command = recording.find_command(finding.sites.front().command);
    return command != none ? recording.commands[command].time : finding.time;
}

std::vector<History> Historian::histories_for(const Finding& finding) {
    std::vector<History> histories;
    const Recording* recording = report_.recording_of(finding);
    if (!recording) return histories;
    const auto [lifetimes, is_new] = lifetimes_.try_emplace(recording);
    if (is_new) lifetimes->second = lifetimes_of(*recording);

    for (const Row object : objects_of(finding, *recording)) {
        if (!told_.emplace(recording, object).second) continue;
        History history = HistoryWriter(*recording, lifetimes->second, object, finding, directory_).write();
        if (report_.processes.size() > 1)
            history.title += " of " + process_name(report_.processes[finding.process]);
        if (finding.rule == "leak" && finding.count > 1)
            history.title += fmt::format(", the first of {}", finding.count);
        histories.push_back(std::move(history));
    }
    return histories;
}

}  // namespace cleat::report
