#include "check/track/kernels.hpp"

namespace cleat::rules {

namespace {

Parameter parameter_of(const Kernel& kernel, std::uint32_t index) {
    return index < kernel.arguments.size() ? kernel.arguments[index].parameter : Parameter{};
}

void add_object(Command& command, const Argument& argument) {
    if (argument.object->type != Type::memory && argument.object->type != Type::allocation) {
        command.other_objects.push_back(argument.object);
        return;
    }
    auto& memory = static_cast<Memory&>(*argument.object);
    const Region region = command.request.runs_nothing ? Region{} : Region::of(memory.extent());
    const std::uint64_t pointer = argument.is_pointer ? argument.value - address_of(memory.handle) : 0;
    command.accesses.push_back(
        {&memory, memory.storage, region, mode_of(argument.parameter, memory), pointer});
}

}  // namespace

void KernelTracker::built(Program& program, std::uint64_t settings) {
    program.identity = mix({program.identity, settings});
    rules_.on(Built{program});
}

void KernelTracker::begin_change(const Caller& caller, Kernel& kernel) {
    rules_.on(KernelChanging{caller, kernel});
    kernel.being_set_at.store(caller.site, std::memory_order_relaxed);
}

Argument KernelTracker::from_bytes(Caller& caller, const Kernel& kernel, std::uint32_t index,
                                   ArgumentValue given) {
    const auto [value, may_be_handle] = given;
    Argument argument{parameter_of(kernel, index)};
    argument.value = value;
    const Parameter::Kind kind = argument.parameter.kind;
    if (!may_be_handle || value == 0 || kind == Parameter::Kind::value) return argument;

    const auto handle = reinterpret_cast<Handle>(value);
    Object* known = model_.objects.find(handle);
    if (kind == Parameter::Kind::unknown) {
        const bool bindable = known && (known->type == Type::memory || known->type == Type::sampler);
        argument.guessed = true;
        if (bindable) argument.object = static_cast<Resource*>(known);
        return argument;
    }
    // Some drivers take an SVM pointer here too.
    if (!known && model_.objects.allocation_at(value)) return from_pointer(caller, kernel, index, value);
    argument.object =
        static_cast<Resource*>(handles_.use(caller, handle, type_of(kind), HandleUse::kernel_argument));
    return argument;
}

Argument KernelTracker::from_pointer(const Caller& caller, const Kernel& kernel, std::uint32_t index,
                                     std::uint64_t address) {
    Argument argument{parameter_of(kernel, index)};
    argument.value = address;
    argument.is_pointer = address != 0;
    // A kernel may be given a freed pointer that it never follows.
    argument.guessed = true;
    argument.object = handles_.use_allocation(caller, address, context_of(kernel), true);
    return argument;
}

void KernelTracker::set(const Caller& caller, Kernel& kernel, std::uint32_t index, Argument argument) {
    ++caller.thread.launch_calls;
    if (index >= kernel.arguments.size()) return;
    argument.setter = {caller.thread.id, caller.site};
    rules_.on(ArgumentSetting{caller, kernel, index, argument});
    kernel.arguments[index] = std::move(argument);
}

void KernelTracker::failed_to_set(Kernel& kernel, std::uint32_t index) {
    // The old value may or may not be in force now.
    if (index >= kernel.arguments.size()) return;
    kernel.arguments[index].object = nullptr;
    kernel.arguments[index].was_refused = true;
}

void KernelTracker::declare_pointers(const Caller& caller, Kernel& kernel,
                                     std::span<const void* const> pointers) {
    kernel.indirect.clear();
    for (const void* pointer : pointers) {
        Argument& argument =
            kernel.indirect.emplace_back(from_pointer(caller, kernel, 0, address_of(pointer)));
        argument.parameter = {Parameter::Kind::memory, Parameter::Access::writable};
    }
}

bool KernelTracker::is_usable(const Caller& caller, const Argument& argument, NameId kernel,
                              std::size_t index, bool recorded) {
    const Resource& object = *argument.object;
    if (object.references > 0 || object.origin != Object::Origin::created) return true;
    if (object.queried && ObjectTable::exists(object) && object.children > 0) return true;
    const bool gone = model_.objects.find(object.handle) != &object || model_.objects.gone(object);
    rules_.on(ReleasedArgument{caller, argument, kernel, index, gone, recorded});
    return object.is_kept;
}

Reach KernelTracker::reach_of(const Argument& pointer) const {
    // With system SVM, what a pointer leads to may hold pointers to anything.
    if (!pointer.object || model_.has_system_svm) return Reach::any_memory;
    return pointer.parameter.access == Parameter::Access::unknown ? Reach::shared_memory : Reach::nothing;
}

void KernelTracker::add_arguments(const Caller& caller, Command& command) {
    const Kernel& kernel = *command.kernel;
    if (kernel.follows_any_pointer)
        command.reach = model_.has_system_svm ? Reach::any_memory : Reach::shared_memory;
    for (std::size_t index = 0; index < kernel.arguments.size(); ++index) {
        const Argument& argument = kernel.arguments[index];
        if (argument.is_pointer) command.reach = std::max(command.reach, reach_of(argument));
        if (!argument.object) continue;
        if (argument.object->references > 0 || is_usable(caller, argument, kernel.name, index, false))
            add_object(command, argument);
    }
    for (const Argument& argument : kernel.indirect) {
        if (argument.is_pointer) command.reach = std::max(command.reach, reach_of(argument));
        if (argument.object && argument.object->references > 0) add_object(command, argument);
    }
}

void KernelTracker::check_recorded(const Caller& caller, const CommandBuffer& buffer) {
    for (const CommandBuffer::Launch& launch : buffer.launches) {
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            if (launch.arguments[index].object)
                is_usable(caller, launch.arguments[index], launch.kernel, index, true);
        }
    }
}

}  // namespace cleat::rules
