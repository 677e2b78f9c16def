#pragma once

#include <CL/cl.h>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// released-kernel-arg.
class ReleasedArguments : public Rule {
public:
    using Rule::Rule;

    void on(const ReleasedArgument& e) {
        const Argument& argument = e.argument;
        Draft draft{argument.guessed ? Fault::released_kernel_arg_guessed : Fault::released_kernel_arg,
                    {{Role::enqueued, e.caller.site}, {Role::argument_set, argument.setter.site}},
                    findings_.kernel_noun(e.kernel),
                    {static_cast<std::int64_t>(e.index)}};
        Findings::add_history(draft, *argument.object);
        draft.repaired = argument.object->is_kept && e.caller.plan.refusal == 0;
        findings_.report(draft);
        e.caller.plan.explained = true;
        if (e.gone && !argument.guessed)
            e.caller.plan.refuse(e.recorded ? CL_INVALID_OPERATION : CL_INVALID_KERNEL_ARGS);
    }
};

}  // namespace cleat::rules
