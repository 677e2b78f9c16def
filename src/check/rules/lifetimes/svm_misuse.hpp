#pragma once

#include <CL/cl.h>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// svm-misuse, and host-use-after-free for an allocation that is freed under a command.
class SvmMisuse : public Rule {
public:
    using Rule::Rule;

    void on(const FreedAllocationUsed& e) {
        Draft draft{Fault::svm_used_after_free,
                    {{Role::used, e.caller.site, {}, 0, e.allocation.serial}},
                    std::string{e.allocation.noun}};
        Findings::add_history(draft, e.allocation);
        findings_.report(draft);
        e.caller.plan.explained = true;
    }

    void on(const ForeignAllocation& e) {
        findings_.report({Fault::svm_other_context,
                          {{Role::used, e.caller.site}, Findings::creation(e.allocation)},
                          std::string{e.allocation.noun}});
        e.caller.plan.explained = true;
    }

    void on(const UnknownFree& e) {
        Draft draft{
            Fault::svm_bad_free, {{Role::freed, e.caller.site}}, "a pointer that no allocation returned"};
        if (e.allocation) {
            draft.subject = e.allocation->references > 0 ? "a pointer into the middle of an allocation"
                                                         : "an allocation that was already freed";
            Findings::add_history(draft, *e.allocation);
        }
        findings_.report(draft);
        e.caller.plan.refuse(CL_INVALID_VALUE);
    }

    void on(const AllocationFreeing& e) {
        if (e.enqueued || e.allocation.freed_by_callback) return;
        const Position pending = e.allocation.storage->history.pending();
        if (!pending) return;
        const bool polled = pending.at.seen_complete();
        findings_.report({polled ? Fault::poll_orders_host : Fault::freed_under_command,
                          {{Role::freed, e.caller.site},
                           findings_.command(Role::enqueued, pending.at),
                           Findings::creation(e.allocation)},
                          polled ? "freed" : with_article(e.allocation.noun)});
    }
};

}  // namespace cleat::rules
