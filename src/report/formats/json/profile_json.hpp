#pragma once

#include "report/formats/json/json_field.hpp"

namespace cleat::report {

Json profile_json(const Profile& profile);
Profile parse_profile(const Field& field);

/// What the page draws.
Json profile_charts_json(const Profile& profile);

}  // namespace cleat::report
