#pragma once

#include <string>
#include <string_view>

namespace cleat::report {

/// One line of valid UTF-8 that cannot steer a terminal. Tabs become spaces; other controls and invalid
/// bytes are spelled as in "\x1b".
std::string printable(std::string_view bytes);

}  // namespace cleat::report
