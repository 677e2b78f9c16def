#include "report/profile/tables.hpp"

#include <fmt/format.h>

#include "report/profile/sums.hpp"
#include "report/wording/amounts.hpp"
#include "report/wording/summary.hpp"

namespace cleat::report {
namespace {

double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::string place_of(const Site& site, std::string_view directory) {
    return site.stack.empty() ? "an unknown place" : describe_place(*site.headline(), directory);
}

std::string describe_cause(const Profile::Row& row, std::string_view directory) {
    const std::string& call = row.site.call;
    const std::string place = place_of(row.site, directory);
    if (row.name == "host-computing")
        return fmt::format("the host was computing, before {} at {}", call, place);
    if (row.name == "blocking-call") return fmt::format("a blocking call, {} at {}", call, place);
    if (row.name == "unflushed-queue") return fmt::format("an unflushed queue, after {} at {}", call, place);
    if (row.name == "other-queue")
        return fmt::format("a dependency on another queue, of {} at {}", call, place);
    if (row.name == "user-event")
        return fmt::format("a dependency on a user event, of {} at {}", call, place);
    const bool is_launch = call.starts_with("clEnqueue");
    return fmt::format("a build, {}{} at {}", is_launch ? "by the driver for the first " : "", call, place);
}

std::string heading_of(const Profile::Device& device) {
    const std::string commands = counted(device.running.count, "command", "commands");
    if (device.running.timed_count == 0) return fmt::format("{}: no times for its {}", device.name, commands);
    const double busy = device.busy_seconds();
    const double idle = device.idle_seconds();
    return fmt::format("{}: busy {} ({:.0f}%), idle {} ({:.0f}%), over {}", device.name, format_seconds(busy),
                       100 * share(busy, busy + idle), format_seconds(idle), 100 * share(idle, busy + idle),
                       commands);
}

ProfileTable table_of(const Profile::Device& device, std::string_view directory) {
    ProfileTable table{.heading = heading_of(device), .device = &device};
    const double whole = device.busy_seconds() + device.idle_seconds();
    for (const Profile::Row& row : by_line(device.idle)) {
        table.lines.push_back({row.name, row.sum.seconds, share(row.sum.seconds, whole),
                               format_seconds(row.sum.seconds), "idle", describe_cause(row, directory),
                               row.site});
    }
    return table;
}

/// `describe` gives a row's amount and what it is.
template <class Describe>
void add_table(std::vector<ProfileTable>& tables, std::string heading, const Profile::Rows& rows,
               std::string_view kind, Describe describe) {
    if (rows.empty()) return;
    double whole = 0;
    for (const Profile::Row& row : rows) whole += row.sum.seconds;
    ProfileTable& table = tables.emplace_back(ProfileTable{std::move(heading)});
    for (const Profile::Row& row : by_line(rows)) {
        auto [amount, what] = describe(row);
        table.lines.push_back({kind.empty() ? row.name : std::string(kind), row.sum.seconds,
                               share(row.sum.seconds, whole),
                               row.sum.timed_count > 0 ? format_seconds(row.sum.seconds) : "",
                               std::move(amount), std::move(what), row.site});
    }
}

std::string amount_of_transfer(const Profile::Row& row) {
    std::string text = counted(row.sum.count, row.name, row.name == "copy" ? "copies" : row.name + 's');
    if (row.sum.bytes > 0) text += ", " + format_bytes(static_cast<double>(row.sum.bytes));
    // A map need not move its bytes.
    if (const double speed = row.sum.bytes_per_second(); speed > 0 && row.name != "map")
        text += fmt::format(" at {}/s", format_bytes(speed));
    return text;
}

}  // namespace

std::vector<ProfileTable> tables_of(const Profile& profile, std::string_view directory) {
    std::vector<ProfileTable> tables;
    tables.reserve(profile.devices.size() + 4);
    for (const Profile::Device& device : profile.devices) tables.push_back(table_of(device, directory));
    add_table(tables, "Kernels", profile.kernels, "kernel", [](const Profile::Row& row) {
        return std::pair(counted(row.sum.count, "launch", "launches"), row.name);
    });
    add_table(tables, "Transfers", profile.transfers, "", [&](const Profile::Row& row) {
        return std::pair(amount_of_transfer(row), place_of(row.site, directory));
    });
    const auto calls = [&](const Profile::Row& row) {
        return std::pair(counted(row.sum.count, "call", "calls"),
                         row.site.call + " at " + place_of(row.site, directory));
    };
    add_table(tables, "Builds", profile.builds, "build", calls);
    add_table(tables, "The host's waits", profile.waits, "wait", calls);
    return tables;
}

std::vector<std::string> notes_on(const Profile& profile) {
    std::vector<std::string> notes;
    if (profile.devices.empty()) notes.emplace_back("no command was enqueued, so no device has times");
    for (const Profile::Device& device : profile.devices) {
        const Profile::Sum& running = device.running;
        const auto note_untimed = [&](std::uint64_t count, std::string_view reason) {
            if (count == 0) return;
            notes.push_back(fmt::format("{} on {} had no times, since {}",
                                        counted(count, "command", "commands"), device.name, reason));
        };
        note_untimed(device.denied_times, "the driver gave none, or takes no event for such a command");
        note_untimed(running.count - std::min(running.count, running.timed_count + device.denied_times),
                     "cleat had not yet seen the end");
        if (device.processes > 1) {
            notes.push_back(
                fmt::format("the times of {} processes on {} are added up; it may have been busy for one "
                            "while idle for another",
                            device.processes, device.name));
        }
    }
    notes.push_back(fmt::format("off for the profile: {}", fmt::join(checks_off_in_profile, "; ")));
    return notes;
}

}  // namespace cleat::report
