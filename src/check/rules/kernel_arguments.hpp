#pragma once

#include <map>

#include "check/model/command.hpp"
#include "check/rules/handles.hpp"

namespace cleat::rules {

/// released-kernel-arg and kernel-arg-race.
class KernelArguments {
public:
    KernelArguments(Model& model, Findings& findings, Handles& handles)
        : model_{model}, findings_{findings}, handles_{handles} {}

    /// A call that is not thread-safe on its kernel begins. The entry point clears `being_set_at`.
    void begin_exclusive_call(const Caller& caller, Kernel& kernel);

    /// What clSetKernelArg binds.
    Argument from_bytes(Caller& caller, const Kernel& kernel, std::uint32_t index, ArgumentValue given);
    Argument from_pointer(Caller& caller, const Kernel& kernel, std::uint32_t index, std::uint64_t address);

    void set(const Caller& caller, Kernel& kernel, std::uint32_t index, Argument argument);
    static void failed_to_set(Kernel& kernel, std::uint32_t index);

    /// Judges the kernel's arguments, and adds them to the command.
    void launch(Caller& caller, Command& command);
    void check_recorded(Caller& caller, const CommandBuffer& buffer);

private:
    bool is_usable(Caller& caller, const Argument& argument, NameId kernel, std::size_t index);
    void check_threads(const Caller& caller, Kernel& kernel);

    Model& model_;
    Findings& findings_;
    Handles& handles_;
    /// By kernel and thread: findings that hold once that thread launches the kernel too.
    std::map<std::pair<std::uint64_t, ThreadId>, Draft> unproven_;
};

/// The context that a queue, kernel or memory object belongs to, if known.
const Object* context_of(const Object& object);

}  // namespace cleat::rules
