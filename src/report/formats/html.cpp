#include "report/formats/html.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <set>
#include <sstream>
#include <unordered_map>

#include "report/formats/json/profile_json.hpp"
#include "report/formats/json/recording_json.hpp"
#include "report/timeline/history.hpp"
#include "report/timeline/time_axis.hpp"
#include "report/triage/merge.hpp"
#include "report/wording/printable.hpp"
#include "report/wording/summary.hpp"

namespace cleat::report {
namespace {

constexpr std::string_view page_template =
#include "page.inc"
    ;
constexpr std::string_view data_marker = "{{data}}";

void make_printable(Json& json) {
    if (json.is_string()) json = printable(json.get<std::string>());
    if (!json.is_structured()) return;
    for (Json& element : json) make_printable(element);
}

/// Nothing in the result can end a script element or open a comment there.
std::string page_json(Json json) {
    make_printable(json);
    return boost::replace_all_copy(dump_compact(json), "<", "\\u003c");
}

std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text.substr(0, text.find_last_not_of(std::string_view("\n \0", 3)) + 1));
    for (std::string line; std::getline(stream, line);) {
        if (line.ends_with('\r')) line.pop_back();
        lines.push_back(line);
    }
    return lines;
}

Json page_site(const Site& site) { return {{"action", describe_role(site)}, {"stack", stack_json(site)}}; }

/// Equal sites get one number, which ties a finding to its calls in every process.
class SiteKeys {
public:
    std::size_t operator()(const Site& site) {
        return keys_.try_emplace(identity(site), keys_.size()).first->second;
    }

private:
    std::unordered_map<std::string, std::size_t> keys_;
};

Json page_finding(const Report& report, const Finding& finding, SiteKeys& keys) {
    Json json = finding_json(finding);
    json["detail"] = lines_of(finding.detail);
    json["sites"] = json_array(finding.sites, page_site);
    json["keys"] = json_array(finding.sites, std::ref(keys));
    std::set<Row> commands;
    std::vector<Row> objects;
    if (const Recording* recording = report.recording_of(finding)) {
        for (const Site& site : finding.sites) commands.insert(recording->find_command(site.command));
        commands.erase(none);
        objects = objects_of(finding, *recording);
        json["fault_time"] = time_of_faulty_use(finding, *recording);
    }
    json["commands"] = commands;
    json["objects"] = objects;
    return json;
}

/// The page chooses a wait as it does a finding.
Json page_waits(const Report& report, SiteKeys& keys) {
    Json waits = Json::array();
    for (std::size_t index = 0; index < report.processes.size(); ++index) {
        const Process& process = report.processes[index];
        for (const Wait& wait : process.waits) {
            Finding as_finding{
                .rule = "waiting",
                .message = fmt::format("a thread of {} was in {}", process_name(process), wait.in.call),
                .sites = {wait.in},
                .pids = {process.pid},
                .process = index};
            if (wait.awaited) as_finding.sites.push_back(*wait.awaited);
            waits.push_back(page_finding(report, as_finding, keys));
        }
    }
    return waits;
}

std::string page_process(const Process& process, std::size_t index, Time start, SiteKeys& keys) {
    const Recording& recording = *process.recording;
    const auto keyed_site = [&](const Site& site) {
        return Json{{"call", site.call}, {"stack", stack_json(site)}, {"key", keys(site)}};
    };
    const std::string about = page_json({{"index", index},
                                         {"name", process_name(process)},
                                         {"pid", process.pid},
                                         {"start", start},
                                         {"length", recording.length},
                                         {"cut", recording.cut},
                                         {"dropped", recording.dropped_commands},
                                         {"texts", recording.texts},
                                         {"sites", json_array(recording.sites, keyed_site)}});
    const Lifetimes lifetimes = lifetimes_of(recording);
    return fmt::format(R"({{"about":{},"tables":{{{},"lifetimes":{{"let_go":{},"deleted":{}}}}}}})", about,
                       tables_json(recording), column_json(lifetimes.let_go), column_json(lifetimes.deleted));
}

std::string page_data(const Report& report) {
    SiteKeys keys;
    std::vector<std::string> notes = caveats(report);
    if (report.calls == 0) {
        notes.emplace_back("no OpenCL call was seen, so nothing was checked");
        notes.insert(notes.end(), causes_of_no_calls.begin(), causes_of_no_calls.end());
    }
    for (const Finding& entry : report.fixed)
        notes.push_back(fmt::format("fixed[{}]: {}", entry.rule, describe_entry(entry)));
    const ProcessNames names(report);
    const auto finding = [&](const Finding& each) {
        Json json = page_finding(report, each, keys);
        json["whose"] = names.of(each);
        return json;
    };
    const std::string summary =
        page_json({{"title", title(report)},
                   {"totals", totals(report)},
                   {"caveats", notes},
                   {"profile", report.profile ? profile_charts_json(*report.profile) : Json()},
                   {"findings", json_array(report.findings, finding)},
                   {"waits", page_waits(report, keys)}});

    const std::vector<Time> starts = starts_on_axis(report.processes);
    std::vector<std::string> processes;
    for (std::size_t i = 0; i < report.processes.size(); ++i) {
        if (report.processes[i].recording)
            processes.push_back(page_process(report.processes[i], i, starts[i], keys));
    }
    return fmt::format(R"({{"report":{},"processes":[{}]}})", summary, fmt::join(processes, ","));
}

}  // namespace

std::string to_html(const Report& report) {
    return std::string(page_template)
        .replace(page_template.find(data_marker), data_marker.size(), page_data(report));
}

}  // namespace cleat::report
