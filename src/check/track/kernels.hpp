#pragma once

#include "check/track/handles.hpp"

namespace cleat::rules {

/// Follows programs' builds and kernels' arguments.
class KernelTracker {
public:
    KernelTracker(Model& model, Listener& rules, HandleTracker& handles)
        : model_{model}, rules_{rules}, handles_{handles} {}

    void build_begins(const Caller& caller, const Object* program) {
        rules_.on(BuildBegins{caller, program});
    }
    void build_ended(const Caller& caller) { rules_.on(BuildEnded{caller}); }
    /// `settings` is a hash of the options and the devices.
    void built(Program& program, std::uint64_t settings);

    /// A call that is not thread-safe on its kernel begins. `end_change` needs no lock.
    void begin_change(const Caller& caller, Kernel& kernel);
    static void end_change(Kernel& kernel) { kernel.being_set_at.store(0, std::memory_order_relaxed); }

    /// What clSetKernelArg binds.
    Argument from_bytes(Caller& caller, const Kernel& kernel, std::uint32_t index, ArgumentValue given);
    Argument from_pointer(const Caller& caller, const Kernel& kernel, std::uint32_t index,
                          std::uint64_t address);

    void set(const Caller& caller, Kernel& kernel, std::uint32_t index, Argument argument);
    static void failed_to_set(Kernel& kernel, std::uint32_t index);
    void declare_pointers(const Caller& caller, Kernel& kernel, std::span<const void* const> pointers);
    /// What the kernel's source shows replaces the guess from the parameter's qualifiers.
    static void learn_access(Kernel& kernel, std::uint32_t index, bool may_write) {
        if (index >= kernel.arguments.size()) return;
        Parameter& parameter = kernel.arguments[index].parameter;
        const auto access = may_write ? Parameter::Access::writable : Parameter::Access::read_only;
        if (parameter.kind == Parameter::Kind::value ||
            (parameter.is_from_source && parameter.access == access))
            return;
        parameter.access = access;
        parameter.is_from_source = true;
    }
    static void allow_any_pointer(Kernel& kernel) { kernel.follows_any_pointer = true; }

    /// Adds the kernel's arguments to the command.
    void add_arguments(const Caller& caller, Command& command);
    void check_recorded(const Caller& caller, const CommandBuffer& buffer);

private:
    [[gnu::noinline]] bool is_usable(const Caller& caller, const Argument& argument, NameId kernel,
                                     std::size_t index, bool recorded);
    Reach reach_of(const Argument& pointer) const;

    Model& model_;
    Listener& rules_;
    HandleTracker& handles_;
};

}  // namespace cleat::rules
