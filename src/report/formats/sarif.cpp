#include "report/formats/sarif.hpp"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "report/formats/json/json_support.hpp"
#include "report/triage/baseline.hpp"
#include "report/wording/printable.hpp"
#include "report/wording/rules.hpp"
#include "report/wording/summary.hpp"

namespace cleat::report {
namespace {

constexpr char root_id[] = "SRCROOT";

std::string percent_encoded(std::string_view path) {
    std::string encoded;
    for (const unsigned char byte : path) {
        const bool plain =
            std::isalnum(byte) || std::string_view("/-._~").find(static_cast<char>(byte)) != path.npos;
        encoded += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return encoded;
}

Json sarif_message(std::string_view text) { return Json::object({{"text", printable(text)}}); }

Json sarif_artifact(const Frame& frame, const SarifOptions& options) {
    const std::filesystem::path file = frame.file;
    // A library's relative path starts from wherever that was built.
    if (file.is_relative() && !frame.own) return Json::object({{"uri", percent_encoded(frame.file)}});
    if (file.is_relative()) return {{"uri", percent_encoded(file.native())}, {"uriBaseId", root_id}};
    // The compiler may have reached the sources through a symbolic link.
    std::error_code ignored;
    const auto below =
        std::filesystem::weakly_canonical(file, ignored).lexically_relative(options.source_root);
    if (below.empty() || *below.begin() == "..") {
        return Json::object({{"uri", "file://" + percent_encoded(file.native())}});
    }
    return {{"uri", percent_encoded(below.native())}, {"uriBaseId", root_id}};
}

Json sarif_location(const Frame& frame, const SarifOptions& options) {
    Json physical = Json::object();
    if (frame.line > 0 && !frame.file.empty()) {
        physical["artifactLocation"] = sarif_artifact(frame, options);
        physical["region"]["startLine"] = frame.line;
        if (!frame.source.empty()) physical["region"]["snippet"]["text"] = frame.source;
    } else {
        if (!frame.module.empty()) physical["artifactLocation"]["uri"] = percent_encoded(frame.module);
        physical["address"]["absoluteAddress"] = frame.offset;
    }
    Json location = Json::object({{"physicalLocation", physical}});
    if (!frame.function.empty()) {
        location["logicalLocations"].push_back(
            {{"fullyQualifiedName", frame.function}, {"kind", "function"}});
    }
    return location;
}

void add_sarif_site(Json& result, const Site& site, const SarifOptions& options) {
    if (site.stack.empty()) return;
    const Json message = sarif_message(describe_role(site));
    Json location = sarif_location(*site.headline(), options);
    location["message"] = message;
    if (result.contains("locations")) {
        location["id"] = result["relatedLocations"].size() + 1;
        result["relatedLocations"].push_back(location);
    } else {
        result["locations"].push_back(location);
    }

    const Json frames = json_array(site.stack, [&](const Frame& frame) -> Json {
        return {{"location", sarif_location(frame, options)}, {"module", frame.module}};
    });
    // The schema wants a result's stacks to be distinct.
    const Json stack = {{"message", message}, {"frames", frames}};
    Json& stacks = result["stacks"];
    if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end()) stacks.push_back(stack);
}

Json sarif_result(const Finding& finding, const SarifOptions& options) {
    std::string text = finding.message;
    if (!finding.note.empty()) text += "; " + finding.note;
    if (!finding.fix.empty()) text += ". Fix: " + finding.fix;
    Json result = {{"ruleId", finding.rule},
                   {"level", finding.severity == Severity::advice ? "note" : severity_name(finding.severity)},
                   {"message", sarif_message(text + '.')},
                   {"occurrenceCount", finding.count}};
    result["partialFingerprints"]["cleat/v1"] = fingerprint(finding);
    if (options.has_baseline) result["baselineState"] = finding.known ? "unchanged" : "new";
    if (!finding.detail.empty()) result["properties"]["detail"] = finding.detail;
    for (const Site& site : finding.sites) add_sarif_site(result, site, options);
    return result;
}

Json sarif_rule(const std::string& name) {
    Json described = Json::object({{"id", name}});
    if (const Rule* rule = find_rule(name)) {
        described["shortDescription"]["text"] = rule->summary;
        described["help"] = {{"text", rule->text}, {"markdown", rule->text}};
    }
    return described;
}

Json sarif_invocation(const Report& report) {
    std::vector<std::string> warnings = caveats(report);
    if (report.calls == 0) warnings.emplace_back("no OpenCL call was seen, so nothing was checked");
    const Json notifications = json_array(warnings, [](const std::string& text) -> Json {
        return {{"level", "warning"}, {"message", sarif_message(text)}};
    });
    return {{"executionSuccessful", true}, {"toolExecutionNotifications", notifications}};
}

}  // namespace

std::string to_sarif(const Report& report, const SarifOptions& options) {
    std::set<std::string> rule_names;
    for (const Finding& finding : report.findings) rule_names.insert(finding.rule);

    Json run;
    run["tool"]["driver"] = {
        {"name", "cleat"}, {"version", CLEAT_VERSION}, {"rules", json_array(rule_names, sarif_rule)}};
    run["invocations"].push_back(sarif_invocation(report));
    run["originalUriBaseIds"][root_id]["uri"] =
        "file://" + percent_encoded((options.source_root / "").native());
    run["results"] =
        json_array(report.findings, [&](const Finding& finding) { return sarif_result(finding, options); });
    return dump_json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", Json::array({run})}});
}

}  // namespace cleat::report
