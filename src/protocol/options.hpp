// What the command asks of the checker, and how that travels in the environment.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/faults.hpp"
#include "protocol/repairs.hpp"

namespace cleat::protocol {

inline constexpr char options_variable[] = "CLEAT_OPTIONS";

/// Those of a rule such as "host-race", or of one kind such as "host-race.source".
FaultSet faults_named(std::string_view name);

struct Options {
#define CLEAT_OPTION(member, word) bool member = false;
#include "protocol/options.def"
#undef CLEAT_OPTION
    FaultSet break_at;  ///< Stop in an attached debugger at these.
    FaultSet unmended;  ///< With `mend`: leave these alone. The word `disable=RULE` sets them too.
    std::uint64_t patience_ns = usual_patience_ns;
    std::vector<std::string> unknown_words;

    /// For when the device may in turn be waiting for the host.
    std::uint64_t short_patience_ns() const { return patience_ns / 10; }
    bool mends(Fault fault) const { return mend && !unmended[static_cast<std::size_t>(fault)]; }

    /// Comma-separated words.
    static Options parse(std::string_view text);
    std::string to_string() const;
};

}  // namespace cleat::protocol
