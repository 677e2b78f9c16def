#include "report/profile/sums.hpp"

#include <map>
#include <tuple>

#include "report/triage/lines.hpp"
#include "report/triage/merge.hpp"

namespace cleat::report {
namespace {

Profile::Rows added_up(const Profile::Rows& first, const Profile::Rows& second,
                       std::string (*key_of)(const Site&)) {
    std::map<std::pair<std::string, std::string>, Profile::Row> sums;
    for (const Profile::Rows* rows : {&first, &second}) {
        for (const Profile::Row& row : *rows) {
            const auto [entry, is_new] = sums.try_emplace({row.name, key_of(row.site)}, row);
            if (!is_new) entry->second.sum += row.sum;
        }
    }
    std::multimap<std::tuple<double, std::uint64_t, std::uint64_t>, Profile::Row*, std::greater<>> ranked;
    for (auto& [key, row] : sums)
        ranked.emplace(std::tuple(row.sum.seconds, row.sum.bytes, row.sum.count), &row);
    Profile::Rows result;
    result.reserve(ranked.size());
    for (const auto& [rank, row] : ranked) result.push_back(std::move(*row));
    return result;
}

void add_rows(Profile::Rows& total, const Profile::Rows& more) {
    if (!more.empty()) total = added_up(total, more, identity);
}

}  // namespace

void add_profile(Profile& total, const Profile& more) {
    std::map<std::string, std::size_t> namesakes;
    for (const Profile::Device& device : more.devices) {
        std::size_t to_pass = namesakes[device.name]++;
        auto sum = std::ranges::find_if(total.devices, [&](const Profile::Device& each) {
            return each.name == device.name && to_pass-- == 0;
        });
        if (sum == total.devices.end())
            sum = total.devices.insert(sum, {.name = device.name, .processes = 0});
        sum->processes += device.processes;
        sum->running += device.running;
        sum->driver_seconds += device.driver_seconds;
        sum->denied_times += device.denied_times;
        add_rows(sum->idle, device.idle);
    }
    add_rows(total.kernels, more.kernels);
    add_rows(total.transfers, more.transfers);
    add_rows(total.builds, more.builds);
    add_rows(total.waits, more.waits);
}

Profile::Rows by_line(const Profile::Rows& rows) { return added_up(rows, {}, line_of); }

}  // namespace cleat::report
