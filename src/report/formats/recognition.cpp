#include "report/formats/recognition.hpp"

#include "report/formats/json/baseline_json.hpp"
#include "report/formats/json/json.hpp"
#include "report/formats/json/json_support.hpp"
#include "report/triage/suppressions.hpp"

namespace cleat::report {
namespace {

bool is_page(std::string_view text) {
    const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
    return text.starts_with("<!DOCTYPE html>") && has("<title>cleat report</title>") &&
           has("<h1>cleat</h1>") && has(R"({"report":{)");
}

// Other tools write this format too, so its start must be laid out as cleat does.
bool is_trace(std::string_view text) {
    constexpr std::string_view start = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
    if (!text.starts_with(start)) return false;
    const std::string_view events = text.substr(start.size());
    return events == "]}\n" ||
           (events.starts_with(R"({"ph":"M","pid":)") && events.find(R"("tid":0,"ts":)") < events.find('\n'));
}

bool is_sarif(std::string_view text) {
    // The results are many and may nest deeply, and the tool's name is enough.
    const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 5; };
    const Json json = Json::parse(text, shallow, false);
    const Json::json_pointer tool("/runs/0/tool/driver/name");
    return json.is_object() && json.contains(tool) && json[tool] == "cleat" && json["runs"].size() == 1;
}

}  // namespace

Format recognize(std::string_view text) {
    if (is_page(text)) return Format::page;
    if (is_trace(text)) return Format::trace;
    if (is_sealed(text)) return Format::suppressions;
    try {
        if (parse_small_baseline(text, "")) return Format::baseline;
        return parse_report(text, "").merged ? Format::merged_report : Format::report;
    } catch (const std::runtime_error&) {
        return is_sarif(text) ? Format::sarif : Format::other;
    }
}

}  // namespace cleat::report
