#include "report/formats/profile_text.hpp"

#include <fmt/format.h>

#include "report/profile/tables.hpp"
#include "report/wording/amounts.hpp"
#include "report/wording/printable.hpp"

namespace cleat::report {
namespace {

constexpr std::size_t most_lines = 6;
/// Smaller causes of idleness are noise.
constexpr double least_share_of_device = 0.002;

std::string format_share(double share) { return share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share); }

std::vector<ProfileTable::Line> lines_to_show(const ProfileTable& table) {
    std::vector<ProfileTable::Line> shown;
    ProfileTable::Line rest;
    for (const ProfileTable::Line& line : table.lines) {
        if (shown.size() < most_lines && (!table.device || line.share >= least_share_of_device)) {
            shown.push_back(line);
        } else {
            rest.seconds += line.seconds;
            rest.share += line.share;
        }
    }
    if (shown.size() < table.lines.size() && (!table.device || rest.share >= least_share_of_device)) {
        rest.time = rest.seconds > 0 ? format_seconds(rest.seconds) : "";
        rest.amount = table.device ? "idle" : "";
        rest.what = fmt::format("{} more; --json has all", table.lines.size() - shown.size());
        shown.push_back(std::move(rest));
    }
    if (const Profile::Device* device = table.device; device && device->running.timed_count > 0) {
        const double whole = std::max(device->busy_seconds() + device->idle_seconds(), 1e-9);
        const auto busy = [&](double seconds, const char* what) {
            return ProfileTable::Line{"", seconds, seconds / whole, format_seconds(seconds), "busy", what};
        };
        shown.insert(shown.begin(), {busy(device->running.seconds, "commands were running"),
                                     busy(device->driver_seconds, "the driver was starting or ending them")});
    }
    return shown;
}

}  // namespace

std::string to_text(const Profile& profile, const TextStyle& style) {
    std::string text;
    for (const ProfileTable& table : tables_of(profile, style.directory)) {
        const std::string heading = printable(table.heading);
        text += style.colour ? fmt::format("\x1b[1m{}\x1b[0m\n", heading) : heading + '\n';
        const std::vector<ProfileTable::Line> lines = lines_to_show(table);
        std::size_t width = 0;
        for (const ProfileTable::Line& line : lines) width = std::max(width, line.amount.size());
        for (const ProfileTable::Line& line : lines) {
            const bool is_timed = !line.time.empty();
            text += printable(fmt::format("  {:>8} {:>4}  {:{}}  {}", is_timed ? line.time : "-",
                                          is_timed ? format_share(line.share) : "", line.amount, width,
                                          line.what));
            text += '\n';
        }
    }
    return text.empty() ? text : text + '\n';
}

}  // namespace cleat::report
