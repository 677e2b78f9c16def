#include <fmt/format.h>

#include <stdexcept>

#include "report/formats/json/json.hpp"
#include "report/formats/json/json_field.hpp"
#include "report/formats/json/migration.hpp"
#include "report/formats/json/profile_json.hpp"
#include "report/formats/json/recording_json.hpp"

namespace cleat::report {
namespace {

constexpr int deepest_nesting = 64;

Frame parse_frame(const Field& field) {
    return {.function = field["function"].text(),
            .file = field["file"].text(),
            .line = field["line"].small_number(),
            .source = field["source"].text(),
            .module = field["module"].text(),
            .offset = field["offset"].number(),
            .inlined = field["inlined"].flag(),
            .own = field["own"].flag(),
            .module_path = field["module_path"].text()};
}

Finding parse_finding(const Field& field) {
    Finding finding{.rule = field["rule"].required().text(),
                    .kind = field["kind"].text(),
                    .severity = field["severity"].one_of<Severity>(severity_words),
                    .count = field["count"].required().number(),
                    .bytes = field["bytes"].number(),
                    .code = field["code"].integer(),
                    .subject = field["subject"].text(),
                    .message = field["message"].required().text(),
                    .note = field["note"].text(),
                    .fix = field["fix"].text(),
                    .detail = field["detail"].text(),
                    .sites = field["sites"].required().list(parse_site),
                    .pids = field["pids"].list(&Field::small_number),
                    .process = static_cast<std::size_t>(field["process"].small_number()),
                    .rate = {field["objects_per_second"].amount(), field["bytes_per_second"].amount()},
                    .unlisted_processes = field["unlisted_processes"].number()};
    if (const Field time = field["time"]; !time.is_null())
        finding.time = std::clamp(time.integer(), none, largest_number);
    finding.repair = field["repair"].text();
    if (finding.kind.empty()) migrate_from_0_1(finding);
    if (const auto fault = counted_fault(finding.kind, finding.severity, finding.note)) {
        finding.facts = Facts{*fault, finding.count, finding.bytes, finding.subject};
    }
    finding.found_with = field["found_with"].text();
    return finding;
}

Wait parse_wait(const Field& field) {
    Wait wait{.in = parse_site(field["in"])};
    if (!field["for"].is_null()) wait.awaited = parse_site(field["for"]);
    return wait;
}

Process parse_process(const Field& field) {
    Process process{.pid = field["pid"].small_number(),
                    .program = field["program"].text(),
                    .calls = field["calls"].number(),
                    .end = field["end"].one_of<Process::End>(process_end_words),
                    .lost_records = field["lost_records"].number(),
                    .damaged = field["damaged"].flag(),
                    .unchecked = field["unchecked"].text(),
                    .unwatched = field["unwatched"].text(),
                    .unknown_extensions = field["unknown_extensions"].list(&Field::text),
                    .waits = field["waits"].list(parse_wait)};
    if (const Field mended = field["mended"]; !mended.is_null())
        process.mended = {mended["awaited_transfers"].number(), mended["staged_sources"].number()};
    return process;
}

Run parse_run(const Field& field) {
    return {.command = field["command"].list(&Field::text),
            .end = field["end"].one_of<Run::End>(run_end_words),
            .status = field["status"].small_number(),
            .id = field["id"].text(),
            .closer_looks = field["closer_looks"].list(&Field::text)};
}

Json parse_json(std::string_view text) {
    if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) throw std::runtime_error("is empty");
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest_nesting)
            throw std::runtime_error("is not a cleat report: it is nested too deeply");
        return true;
    };
    try {
        return Json::parse(text, limit_depth);
    } catch (const Json::parse_error& failure) {
        if (failure.byte > text.size()) throw std::runtime_error("is truncated: the JSON ends too early");
        const auto line = 1 + std::ranges::count(text.substr(0, failure.byte - 1), '\n');
        throw std::runtime_error(fmt::format("is not JSON in UTF-8: syntax error in line {}", line));
    } catch (const Json::out_of_range&) {
        throw std::runtime_error("is not a cleat report: it holds a number that is too large");
    }
}

KernelTally parse_kernel(const Field& field) {
    return {field["name"].text(),   field["launches"].number(),  field["checked"].number(),
            field["reason"].text(), field["was_running"].flag(), field["partly_traced"].number()};
}

Report parse_document(const Json& json) {
    if (!json.contains("schema") || !json["schema"].is_number_unsigned() || json["schema"] == 0) {
        throw std::runtime_error("is not a cleat report: it has no \"schema\" number; --json writes one");
    }
    const Field root(json, "");
    if (const std::uint64_t schema = root["schema"].number(); schema > json_schema) {
        throw std::runtime_error(fmt::format(
            "has schema {}, and needs a newer cleat: this one reads schema {}", schema, json_schema));
    }
    if (json.contains("baseline"))
        throw std::runtime_error("is a baseline and no report; give it to --baseline");
    Report report{.calls = root["calls"].required().number(),
                  .findings = root["findings"].required().list(parse_finding),
                  .suppressed = root["suppressed"].number(),
                  .runs = root["runs"].list(parse_run),
                  .processes = root["processes"].list(parse_process),
                  .kernels = root["kernels"].list(parse_kernel)};
    // Release 0.1 did not mark its merges, but a check saves exactly one run.
    report.merged = root["merged"].flag() || report.runs.size() > 1;
    if (!root["kernel_ran"].is_null()) report.kernel_ran = root["kernel_ran"].flag();
    report.unlisted_processes = root["unlisted_processes"].number();
    if (!root["profile"].is_null()) report.profile = parse_profile(root["profile"]);
    report.repairs = root["repairs"].list(parse_finding);
    parse_recordings(root["recordings"], report.processes);
    return report;
}

}  // namespace

Site parse_site(const Field& field) {
    return {.role = field["role"].text(),
            .call = field["call"].text(),
            .label = field["label"].text(),
            .times = std::max<std::uint64_t>(field["times"].number(), 1),
            .object = field["object"].number(),
            .command = field["command"].number(),
            .stack = field[field["role"].text() == "in-kernel" ? "kernel_stack" : "stack"].list(parse_frame)};
}

Report parse_report(std::string_view text, std::string_view file_name) {
    try {
        return parse_document(parse_json(text));
    } catch (const std::invalid_argument& failure) {
        throw std::runtime_error(fmt::format("{} is not a cleat report: {}", file_name, failure.what()));
    } catch (const std::runtime_error& failure) {
        throw std::runtime_error(fmt::format("{} {}", file_name, failure.what()));
    }
}

}  // namespace cleat::report
