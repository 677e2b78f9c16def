#pragma once

#include "check/findings/verdicts.hpp"
#include "check/model/command.hpp"

namespace cleat::rules {

/// mapped-use, overlapping-write-map and never-unmapped.
class Mappings {
public:
    Mappings(Findings& findings, Verdicts& verdicts) : findings_{findings}, verdicts_{verdicts} {}

    /// For any command but a map or an unmap.
    void check_use(const Command& command);
    /// Gives the new mapping, if the command makes one that needs an unmap.
    Mapping* mapped(const Command& command, const Outcome& outcome);
    /// Gives the mapping that the command ends, unless an equal one stays open.
    Mapping* unmapped(const Command& command);
    void last_released(const Memory& object, SiteId site);

private:
    Verdicts::Suspicion suspect(Fault fault, const Command& command, const Storage& storage,
                                const Ref<Mapping>& mapping) const;

    Findings& findings_;
    Verdicts& verdicts_;
};

}  // namespace cleat::rules
