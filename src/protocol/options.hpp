// What the command asks of the checker, and how that travels in the environment.
#pragma once

#include <string>
#include <string_view>

#include "protocol/faults.hpp"

namespace cleat::protocol {

inline constexpr char options_variable[] = "CLEAT_OPTIONS";

struct Options {
#define CLEAT_OPTION(member, word) bool member = false;
#include "protocol/options.def"
#undef CLEAT_OPTION
    FaultSet break_at;  ///< Stop in an attached debugger at these.

    /// Comma-separated words. Unknown ones are left out.
    static Options parse(std::string_view text);
    std::string to_string() const;
};

}  // namespace cleat::protocol
