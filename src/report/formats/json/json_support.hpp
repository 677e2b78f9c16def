// Shared by the formats that are JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "report/data/report.hpp"

namespace cleat::report {

using Json = nlohmann::ordered_json;

/// ASCII only, so that it is safe on a terminal too. Invalid UTF-8 becomes U+FFFD.
inline std::string dump_json(const Json& json) {
    return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

/// Likewise, on one line.
inline std::string dump_compact(const Json& json) {
    return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json stack_json(const Site& site);
Json site_json(const Site& site);
Json finding_json(const Finding& finding);

template <class Range, class Convert>
Json json_array(const Range& range, Convert convert) {
    Json array = Json::array();
    for (const auto& element : range) array.push_back(convert(element));
    return array;
}

/// In the order of their enumerations.
inline constexpr std::array<std::string_view, 3> severity_words{"advice", "warning", "error"};
inline constexpr std::array<std::string_view, 3> process_end_words{"exited", "cut-short", "running"};
inline constexpr std::array<std::string_view, 4> run_end_words{"exit", "signal", "timeout", "running"};

}  // namespace cleat::report
