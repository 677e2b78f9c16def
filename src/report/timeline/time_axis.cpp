#include "report/timeline/time_axis.hpp"

#include <map>

namespace cleat::report {

std::vector<Time> starts_on_axis(const std::vector<Process>& processes) {
    constexpr Time longest_pause = 1'000'000'000;
    std::multimap<std::int64_t, std::size_t> by_start;
    for (std::size_t i = 0; i < processes.size(); ++i) {
        if (const auto& recording = processes[i].recording) by_start.emplace(recording->start, i);
    }

    std::vector<Time> starts(processes.size());
    std::int64_t previous_microseconds = by_start.empty() ? 0 : by_start.begin()->first;
    Time start = 0;
    Time end = 0;
    for (const auto& [microseconds, process] : by_start) {
        start += std::min(microseconds - previous_microseconds, largest_number / 1000) * 1000;
        if (start > end + longest_pause) start = end;
        previous_microseconds = microseconds;
        starts[process] = start;
        end = std::min(std::max(end, start + processes[process].recording->length), largest_number);
    }
    return starts;
}

}  // namespace cleat::report
