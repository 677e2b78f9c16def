// The summary of --profile.
#pragma once

#include "report/data/profile.hpp"
#include "report/formats/text.hpp"

namespace cleat::report {

std::string to_text(const Profile& profile, const TextStyle& style);

}  // namespace cleat::report
