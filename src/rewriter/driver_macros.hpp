#pragma once

#include <llvm/ADT/StringRef.h>

#include <map>
#include <optional>

#include "protocol/twin.hpp"

namespace cleat::rewriter {

/// A source's conditionals must go as they did for the driver, whose macros only its own compiler knows.
/// So that is asked, with a probe: a program that has a kernel for each true answer.
class DriverMacros {
public:
    explicit DriverMacros(const twin::DriverMacros& known);

    /// The defined ones. A value is known only where a conditional needs it.
    const std::map<std::string, std::optional<std::uint64_t>>& defined() const { return defined_; }

    /// Notes each name that a file's conditionals might need.
    void scan(llvm::StringRef text);
    /// Fills in the plan's probe, if any of those is unknown. Returns whether it did.
    bool ask(twin::Plan& plan) const;
    void note_given(const std::string& name) { asked_.emplace(name, true); }

private:
    /// Both say whether the value is part of the question.
    std::map<std::string, bool> asked_;
    std::map<std::string, bool> needed_;
    std::map<std::string, std::optional<std::uint64_t>> defined_;
};

}  // namespace cleat::rewriter
