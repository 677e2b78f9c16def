// Recordings in JSON. A table is an object of columns, and a column holds each row's difference from the
// row before, which keeps the numbers short.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/formats/json/json_field.hpp"

namespace cleat::report {

std::string column_json(std::span<const std::int64_t> values);

/// The members of a JSON object, without its braces: all the tables of numbers.
std::string tables_json(const Recording& recording);

/// An array with an element for each process that has a recording.
std::string recordings_json(const std::vector<Process>& processes);

/// Throws std::invalid_argument unless every row refers only to rows that exist.
void parse_recordings(const Field& field, std::vector<Process>& processes);

}  // namespace cleat::report
