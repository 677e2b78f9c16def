#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// blocking-in-callback.
class BlockingInCallbacks : public Rule {
public:
    using Rule::Rule;

    void on(const MayBlock& e) {
        const CallbackScope& callback = e.caller.thread.callback;
        Draft draft{callback.must_not_block ? Fault::blocking_in_callback : Fault::blocking_in_other_callback,
                    {{Role::called, e.caller.site}, {Role::callback_set, callback.registered}},
                    std::string{callback.description}};
        draft.announce = callback.must_not_block ? Announce::at_once : Announce::never;
        findings_.report(draft);
    }
};

}  // namespace cleat::rules
