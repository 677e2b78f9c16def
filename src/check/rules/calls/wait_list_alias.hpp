#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// event-aliases-wait-list.
class WaitListAlias : public Rule {
public:
    using Rule::Rule;

    void on(const Enqueuing& e) {
        if (!e.command.request.event_is_in_wait_list()) return;
        Draft draft{Fault::event_aliases_wait_list, {{Role::enqueued, e.caller.site}}};
        draft.repaired = options_.mends(draft.fault);
        findings_.report(draft);
        // Some drivers write the new event before they have read the list.
        e.caller.plan.copy_wait_list = draft.repaired || !options_.mend;
    }

    /// The cache takes no launch whose event lies in its list.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }
};

}  // namespace cleat::rules
