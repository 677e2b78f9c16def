#include "report/formats/sarif.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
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
constexpr std::size_t longest_description = 1024;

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

// A message's brackets would be read as links.
std::string link_safe(std::string_view text) {
    std::string safe;
    for (const char character : text) {
        if (character == '[' || character == ']') safe += '\\';
        safe += character;
    }
    return safe;
}

std::vector<const Site*> located_sites(const Finding& finding) {
    std::vector<const Site*> sites;
    for (const Site& site : finding.sites) {
        if (!site.stack.empty()) sites.push_back(&site);
    }
    // A kernel that was given as a string is in no file, so the alert goes on its launch.
    const auto in_file =
        std::ranges::find_if(sites, [](const Site* site) { return site->headline()->file != "<source>"; });
    if (in_file != sites.end()) std::rotate(sites.begin(), in_file, in_file + 1);
    return sites;
}

// GitHub shows a related location only where the message links to it.
std::string linked_message(const Finding& finding) {
    std::string text = link_safe(finding.message);
    if (!finding.note.empty()) text += "; " + link_safe(finding.note);
    const std::vector<const Site*> sites = located_sites(finding);
    for (std::size_t id = 1; id < sites.size(); ++id) {
        text += fmt::format("{} [{}]({})", id == 1 ? ". See" : ",", link_safe(describe_role(*sites[id])), id);
    }
    if (!finding.fix.empty()) text += ". Fix: " + link_safe(finding.fix);
    return text + '.';
}

/// The sites that lead up to the headline, and then the headline.
Json sarif_code_flow(const Finding& finding, const SarifOptions& options) {
    std::vector<const Site*> sites = located_sites(finding);
    std::rotate(sites.begin(), sites.begin() + 1, sites.end());
    std::ranges::partition(sites.begin(), sites.end() - 1,
                           [](const Site* site) { return site->role == "created"; });
    Json flow;
    flow["locations"] = json_array(sites, [&](const Site* site) {
        Json step;
        step["location"] = sarif_location(*site->headline(), options);
        step["location"]["message"] = sarif_message(describe_role(*site));
        return step;
    });
    return Json::object({{"threadFlows", Json::array({flow})}});
}

Json sarif_result(const Finding& finding, const SarifOptions& options) {
    Json result = {{"ruleId", finding.rule},
                   {"level", finding.severity == Severity::advice ? "note" : severity_name(finding.severity)},
                   {"message", sarif_message(linked_message(finding))},
                   {"occurrenceCount", finding.count}};
    result["partialFingerprints"]["cleat/v1"] = fingerprint_of_0_1(finding);
    result["partialFingerprints"]["cleat/v2"] = fingerprint(finding);
    result["properties"]["kind"] = finding.kind;
    if (options.has_baseline) result["baselineState"] = finding.known ? "unchanged" : "new";
    if (!finding.detail.empty()) result["properties"]["detail"] = finding.detail;
    for (const Site* site : located_sites(finding)) add_sarif_site(result, *site, options);
    if (result.contains("relatedLocations")) result["codeFlows"].push_back(sarif_code_flow(finding, options));
    return result;
}

/// The manual's prose up to the first example or list, within the 1,024 characters that GitHub takes.
std::string introduction(const Rule& rule) {
    std::string text = rule.text.substr(
        0, std::min({rule.text.find("\n```"), rule.text.find("\n- "), rule.text.find("\n|")}));
    text = boost::trim_copy(boost::replace_all_copy(boost::replace_all_copy(text, "\n\n", " "), "\n", " "));
    return text.size() <= longest_description ? text
                                              : text.substr(0, text.rfind(". ", longest_description - 1) + 1);
}

Json sarif_rule(const std::string& name) {
    Json described = Json::object({{"id", name}});
    if (const Rule* rule = find_rule(name)) {
        described["shortDescription"]["text"] = rule->summary;
        described["fullDescription"]["text"] = introduction(*rule);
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
    return {{"executionSuccessful", std::ranges::none_of(report.processes, &Process::may_lack_findings)},
            {"toolExecutionNotifications", notifications}};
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
