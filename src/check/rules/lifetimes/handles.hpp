#pragma once

#include <CL/cl_ext.h>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// use-after-release and invalid-handle. A call that would hand the driver a dangling pointer is refused.
class Handles : public Rule {
public:
    using Rule::Rule;

    void on(const UnknownHandle& e) {
        Draft draft{Fault::unknown_handle, {{Role::used, e.caller.site}}, std::string{noun_of(e.expected)}};
        draft.numbers[0] = static_cast<std::int64_t>(address_of(e.handle));
        if (e.other) {
            draft.fault = Fault::wrong_type_handle;
            draft.subject = with_article(e.other->noun) + " in place of " + with_article(noun_of(e.expected));
            draft.parts.push_back(Findings::creation(*e.other));
        }
        findings_.report(draft);
        e.caller.plan.refuse(error_for(e.expected, e.use));
    }

    void on(const ReleasedHandle& e) {
        const bool releases = e.use == HandleUse::release;
        Draft draft{releases ? Fault::release_after_release : Fault::use_after_release,
                    {{releases ? Role::released : Role::used, e.caller.site, {}, 0, e.object.serial}},
                    std::string{e.object.noun}};
        Findings::add_history(draft, e.object);
        draft.repaired = e.object.is_kept || (releases && options_.mends(draft.fault));
        findings_.report(draft);
        e.caller.plan.explained = true;
        // An extra release would free an object that the driver still needs.
        e.caller.plan.drop |= releases;
        if (e.gone && !draft.repaired) e.caller.plan.refuse(error_for(e.object.type, e.use));
    }

    void on(const ForeignHandle& e) {
        findings_.report({Fault::wrong_platform_handle,
                          {{Role::used, e.caller.site}, Findings::creation(e.object)},
                          std::string{e.object.noun}});
        e.caller.plan.explained = true;
    }

private:
    static cl_int error_for(Type type, HandleUse use) {
        if (use == HandleUse::wait_list) return CL_INVALID_EVENT_WAIT_LIST;
        if (use == HandleUse::kernel_argument && type == Type::queue) return CL_INVALID_DEVICE_QUEUE;
        switch (type) {
            case Type::platform: return CL_INVALID_PLATFORM;
            case Type::device: return CL_INVALID_DEVICE;
            case Type::context: return CL_INVALID_CONTEXT;
            case Type::queue: return CL_INVALID_COMMAND_QUEUE;
            case Type::memory: return CL_INVALID_MEM_OBJECT;
            case Type::sampler: return CL_INVALID_SAMPLER;
            case Type::program: return CL_INVALID_PROGRAM;
            case Type::kernel: return CL_INVALID_KERNEL;
            case Type::event: return CL_INVALID_EVENT;
            case Type::command_buffer: return CL_INVALID_COMMAND_BUFFER_KHR;
            case Type::allocation: break;
        }
        return CL_INVALID_VALUE;
    }
};

}  // namespace cleat::rules
