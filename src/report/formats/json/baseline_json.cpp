#include "report/formats/json/baseline_json.hpp"

#include <set>

#include "report/formats/json/json.hpp"
#include "report/formats/json/json_field.hpp"
#include "report/triage/baseline.hpp"

namespace cleat::report {
namespace {

std::string entry_text(const Finding& finding) {
    const Site site = finding.sites.empty() ? Site{} : finding.sites.front();
    std::string head =
        fmt::format(R"("kind": {}, "call": {})", dump_compact(finding.kind), dump_compact(site.call));
    if (!finding.subject.empty()) head += R"(, "subject": )" + dump_compact(finding.subject);
    if (finding.code != 0) head += fmt::format(R"(, "code": {})", finding.code);
    if (!finding.found_with.empty()) head += R"(, "found_with": )" + dump_compact(finding.found_with);

    std::vector<std::string> frames;
    for (const Frame* frame : lasting_frames(site)) {
        frames.push_back(fmt::format("\n      [{}, {}, {}]", dump_compact(lasting_file(*frame)),
                                     dump_compact(frame->function), dump_compact(frame->source)));
    }
    return fmt::format("\n    {{{}, \"at\": [{}\n    ]}}", head, fmt::join(frames, ","));
}

Frame parse_lasting_frame(const Field& field) {
    const std::vector<std::string> words = field.list(&Field::text);
    field.expect(words.size() == 3, "a file, a function and a source line");
    return {.function = words[1], .file = words[0], .source = words[2], .own = true};
}

Finding parse_entry(const Field& field) {
    const std::string kind = field["kind"].required().text();
    return {
        .rule = kind.substr(0, kind.find('.')),
        .kind = kind,
        .code = field["code"].integer(),
        .subject = field["subject"].text(),
        .sites = {{.call = field["call"].text(), .stack = field["at"].required().list(parse_lasting_frame)}},
        .found_with = field["found_with"].text()};
}

}  // namespace

std::string to_baseline_text(const Report& report) {
    std::multiset<std::string> entries;
    for (const Finding& finding : report.findings) entries.insert(entry_text(finding));
    return fmt::format("{{\n  \"schema\": {},\n  \"kernel_ran\": {},\n  \"baseline\": [{}\n  ]\n}}\n",
                       json_schema, report.kernel_ran.value_or(false), fmt::join(entries, ","));
}

std::optional<Report> parse_small_baseline(std::string_view text, std::string_view file_name) {
    const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 6; };
    // A whole report may be large, and has this word only as a key.
    if (text.find("\"baseline\"") == text.npos) return std::nullopt;
    const Json json = Json::parse(text, shallow, false);
    if (!json.is_object() || !json.contains("baseline")) return std::nullopt;
    try {
        const Field root(json, "");
        root["schema"].expect(root["schema"].required().number() == json_schema,
                              "1, or it needs a newer cleat");
        return Report{.findings = root["baseline"].required().list(parse_entry),
                      .kernel_ran = root["kernel_ran"].flag()};
    } catch (const std::invalid_argument& failure) {
        throw std::runtime_error(fmt::format("{} is not a cleat baseline: {}", file_name, failure.what()));
    }
}

}  // namespace cleat::report
