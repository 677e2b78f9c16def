#include "report/formats/json/profile_json.hpp"

#include "report/profile/tables.hpp"

namespace cleat::report {
namespace {

Json if_timed(const Profile::Sum& sum, double value) { return sum.timed_count > 0 ? Json(value) : Json(); }

Json with_place(Json row, const Site& site) {
    const Json stack = stack_json(site);
    const Json* headline = site.stack.empty() ? nullptr : &stack[site.headline() - site.stack.data()];
    row["call"] = site.call;
    for (const char* key : {"file", "line", "function"}) row[key] = headline ? (*headline)[key] : Json();
    row["stack"] = stack;
    return row;
}

Json idle_json(const Profile::Row& row) {
    return with_place({{"cause", row.name}, {"seconds", row.sum.seconds}}, row.site);
}

Json device_json(const Profile::Device& device) {
    const Profile::Sum& running = device.running;
    return {{"name", device.name},
            {"busy_seconds", if_timed(running, device.busy_seconds())},
            {"idle_seconds", if_timed(running, device.idle_seconds())},
            {"running_seconds", if_timed(running, running.seconds)},
            {"commands", running.count},
            {"timed", running.timed_count},
            {"denied_times", device.denied_times},
            {"processes", device.processes},
            {"idle", json_array(device.idle, idle_json)}};
}

Json kernel_time_json(const Profile::Row& row) {
    return {{"name", row.name},
            {"launches", row.sum.count},
            {"seconds", if_timed(row.sum, row.sum.seconds)},
            {"timed", row.sum.timed_count}};
}

Json transfer_json(const Profile::Row& row) {
    const Profile::Sum& sum = row.sum;
    return with_place({{"direction", row.name},
                       {"count", sum.count},
                       {"bytes", sum.bytes},
                       {"seconds", if_timed(sum, sum.seconds)},
                       {"bytes_per_second", if_timed(sum, sum.bytes_per_second())},
                       {"timed", sum.timed_count},
                       {"timed_bytes", sum.timed_bytes}},
                      row.site);
}

Json calls_json(const Profile::Row& row) {
    return with_place({{"count", row.sum.count}, {"seconds", row.sum.seconds}}, row.site);
}

Profile::Row parse_idle(const Field& field) {
    return {field["cause"].text(), parse_site(field), {.seconds = field["seconds"].amount()}};
}

Profile::Device parse_device(const Field& field) {
    const double running = field["running_seconds"].amount();
    return {.name = field["name"].text(),
            .processes = field["processes"].number(),
            .running = {.count = field["commands"].number(),
                        .timed_count = field["timed"].number(),
                        .seconds = running},
            .driver_seconds = std::max(field["busy_seconds"].amount() - running, 0.0),
            .idle = field["idle"].list(parse_idle),
            .denied_times = field["denied_times"].number()};
}

Profile::Row parse_kernel_time(const Field& field) {
    return {field["name"].text(),
            {},
            {.count = field["launches"].number(),
             .timed_count = field["timed"].number(),
             .seconds = field["seconds"].amount()}};
}

Profile::Row parse_transfer(const Field& field) {
    return {field["direction"].text(),
            parse_site(field),
            {field["count"].number(), field["bytes"].number(), field["timed"].number(),
             field["timed_bytes"].number(), field["seconds"].amount()}};
}

Profile::Row parse_calls(const Field& field) {
    const std::uint64_t count = field["count"].number();
    return {
        "", parse_site(field), {.count = count, .timed_count = count, .seconds = field["seconds"].amount()}};
}

Json chart_json(const ProfileTable& table) {
    const auto bar = [](const ProfileTable::Line& line) -> Json {
        return {{"kind", line.kind},
                {"seconds", line.seconds},
                {"share", line.share},
                {"time", line.time},
                {"amount", line.amount},
                {"what", line.what},
                {"source", line.site.stack.empty() ? "" : line.site.headline()->source}};
    };
    Json chart{{"heading", table.heading}, {"bars", json_array(table.lines, bar)}};
    if (const Profile::Device* device = table.device)
        chart["busy"] = {{"running", device->running.seconds}, {"driver", device->driver_seconds}};
    return chart;
}

}  // namespace

Json profile_json(const Profile& profile) {
    return {{"devices", json_array(profile.devices, device_json)},
            {"kernels", json_array(profile.kernels, kernel_time_json)},
            {"transfers", json_array(profile.transfers, transfer_json)},
            {"builds", json_array(profile.builds, calls_json)},
            {"waits", json_array(profile.waits, calls_json)},
            {"checks_off", checks_off_in_profile}};
}

Profile parse_profile(const Field& field) {
    return {field["devices"].list(parse_device), field["kernels"].list(parse_kernel_time),
            field["transfers"].list(parse_transfer), field["builds"].list(parse_calls),
            field["waits"].list(parse_calls)};
}

Json profile_charts_json(const Profile& profile) {
    // The page has little room for a path.
    Profile shortened = profile;
    for_each_site(shortened, [](Site& site) {
        for (Frame& frame : site.stack) frame.file.erase(0, frame.file.rfind('/') + 1);
    });
    return json_array(tables_of(shortened, ""), chart_json);
}

}  // namespace cleat::report
