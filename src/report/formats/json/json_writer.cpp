#include "report/formats/json/json.hpp"
#include "report/formats/json/json_support.hpp"
#include "report/formats/json/profile_json.hpp"
#include "report/formats/json/recording_json.hpp"

namespace cleat::report {
namespace {

template <class T>
Json or_null(const T& value) {
    return value == T{} ? Json() : Json(value);
}

Json frame_json(const Frame& frame) {
    Json result{{"function", or_null(frame.function)},
                {"file", or_null(frame.file)},
                {"line", or_null(frame.line)},
                {"source", or_null(frame.source)},
                {"module", or_null(frame.module)},
                {"offset", frame.offset},
                {"inlined", frame.inlined},
                {"own", frame.own}};
    if (!frame.module_path.empty()) result["module_path"] = frame.module_path;
    return result;
}

Json wait_json(const Wait& wait) {
    return {{"in", site_json(wait.in)}, {"for", wait.awaited ? site_json(*wait.awaited) : Json()}};
}

Json process_json(const Process& process) {
    Json result{{"pid", process.pid},
                {"program", or_null(process.program)},
                {"calls", process.calls},
                {"end", process_end_words.at(static_cast<std::size_t>(process.end))},
                {"lost_records", process.lost_records},
                {"damaged", process.damaged},
                {"unchecked", or_null(process.unchecked)},
                {"unknown_extensions", process.unknown_extensions},
                {"waits", json_array(process.waits, wait_json)}};
    if (!process.unwatched.empty()) result["unwatched"] = process.unwatched;
    if (const auto& mended = process.mended)
        result["mended"] = {{"awaited_transfers", mended->awaited_transfers},
                            {"staged_sources", mended->staged_sources}};
    return result;
}

Json repair_json(const Finding& repair) {
    Json result = finding_json(repair);
    result["repair"] = repair.repair;
    return result;
}

Json kernel_json(const KernelTally& kernel) {
    Json result{{"name", kernel.name}, {"launches", kernel.launches}, {"checked", kernel.checked}};
    if (kernel.checked < kernel.launches) result["reason"] = kernel.reason;
    if (kernel.was_running) result["was_running"] = true;
    if (kernel.partly_traced > 0) result["partly_traced"] = kernel.partly_traced;
    return result;
}

Json fixed_json(const Finding& entry) {
    return {{"rule", entry.rule},
            {"kind", entry.kind},
            {"subject", or_null(entry.subject)},
            {"sites", json_array(entry.sites, site_json)}};
}

Json run_json(const Run& run) {
    return {{"command", run.command},
            {"end", run_end_words.at(static_cast<std::size_t>(run.end))},
            {"status", run.status},
            {"id", run.id},
            {"closer_looks", run.closer_looks}};
}

}  // namespace

Json stack_json(const Site& site) { return json_array(site.stack, frame_json); }

Json site_json(const Site& site) {
    Json result{{"role", site.role},
                {"call", or_null(site.call)},
                {"label", or_null(site.label)},
                {"times", site.times},
                {"object", or_null(site.object)},
                {"command", or_null(site.command)},
                {"stack", site.is_in_kernel() ? Json::array() : stack_json(site)}};
    if (site.is_in_kernel()) result["kernel_stack"] = stack_json(site);
    return result;
}

Json finding_json(const Finding& finding) {
    Json result{{"rule", finding.rule},
                {"kind", finding.kind},
                {"severity", severity_name(finding.severity)},
                {"count", finding.count},
                {"bytes", or_null(finding.bytes)},
                {"code", or_null(finding.code)},
                {"subject", or_null(finding.subject)},
                {"message", finding.message},
                {"note", or_null(finding.note)},
                {"fix", finding.fix},
                {"detail", or_null(finding.detail)},
                {"known", finding.known},
                {"found_with", finding.found_with.empty() ? Json() : Json(finding.found_with)},
                {"pids", finding.pids},
                {"process", finding.process},
                {"time", finding.time == none ? Json() : Json(finding.time)},
                {"sites", json_array(finding.sites, site_json)}};
    if (finding.rate) {
        result["objects_per_second"] = finding.rate.objects;
        result["bytes_per_second"] = finding.rate.bytes;
    }
    if (finding.unlisted_processes > 0) result["unlisted_processes"] = finding.unlisted_processes;
    return result;
}

std::string to_json_text(const Report& report) {
    std::string text = dump_json({{"schema", json_schema},
                                  {"merged", report.merged},
                                  {"calls", report.calls},
                                  {"findings", json_array(report.findings, finding_json)},
                                  {"repairs", json_array(report.repairs, repair_json)},
                                  {"suppressed", report.suppressed},
                                  {"fixed", json_array(report.fixed, fixed_json)},
                                  {"kernel_ran", report.kernel_ran ? Json(*report.kernel_ran) : Json()},
                                  {"profile", report.profile ? profile_json(*report.profile) : Json()},
                                  {"unlisted_processes", report.unlisted_processes},
                                  {"kernels", json_array(report.kernels, kernel_json)},
                                  {"runs", json_array(report.runs, run_json)},
                                  {"processes", json_array(report.processes, process_json)}});
    // Indented like the rest, each of its numbers would take a line.
    if (report.has_recording()) {
        text.insert(text.rfind("\n}"), ",\n  \"recordings\": " + recordings_json(report.processes));
    }
    return text;
}

}  // namespace cleat::report
