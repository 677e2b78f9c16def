// Turns the checker's codes into words.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <optional>
#include "protocol/faults.hpp"
#include "report/data/severity.hpp"
#include "report/wording/amounts.hpp"

namespace cleat::report {

/// One finding, after equal ones of all processes were added up.
struct Facts {
    protocol::Fault fault{};
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    std::string subject;
    std::array<std::int64_t, 3> numbers{};
    std::string call;               ///< The headline site's call.
    bool through_bindings = false;  ///< That call was made inside opencl.hpp or a like wrapper.
    Rate rate;
};

struct Wording {
    std::string_view kind;
    std::string_view rule;
    Severity severity{};
    std::int64_t code = 0;  ///< The OpenCL error that the message names, if any.
    std::string message;
    std::string note;  ///< The line under the source; may be empty.
    std::string fix;
};

Wording word(const Facts& facts);

/// The fault of a saved finding whose message gives a count, so that it can be worded again.
std::optional<protocol::Fault> counted_fault(std::string_view kind, Severity severity, std::string_view note);

/// The role as reports spell it, such as "argument-set".
std::string_view role_name(protocol::Role role);

}  // namespace cleat::report
