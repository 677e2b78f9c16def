#include "check/rules/kernel_arguments.hpp"

#include <CL/cl.h>

#include <algorithm>

namespace cleat::rules {
namespace {

Parameter parameter_of(const Kernel& kernel, std::uint32_t index) {
    return index < kernel.arguments.size() ? kernel.arguments[index].parameter : Parameter{};
}

}  // namespace

const Object* context_of(const Object& object) {
    const Object* ancestor = &object;
    while (ancestor && ancestor->type != Type::context) ancestor = ancestor->parent.get();
    return ancestor;
}

void KernelArguments::begin_exclusive_call(const Caller& caller, Kernel& kernel) {
    const SiteId setter = kernel.being_set_at.load(std::memory_order_relaxed);
    kernel.being_set_at.store(caller.site, std::memory_order_relaxed);
    if (setter == 0 && kernel.launches_in_progress == 0) return;
    const Part other =
        setter != 0 ? Part{Role::conflicting, setter} : Part{Role::enqueued, kernel.launching_at};
    findings_.report({Fault::arguments_set_at_once,
                      {{Role::argument_set, caller.site}, other, Findings::creation(kernel)},
                      findings_.kernel_noun(kernel.name)});
}

Argument KernelArguments::from_bytes(Caller& caller, const Kernel& kernel, std::uint32_t index,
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
    argument.object = static_cast<Resource*>(handles_.use(caller, handle, type_of(kind)));
    return argument;
}

Argument KernelArguments::from_pointer(Caller& caller, const Kernel& kernel, std::uint32_t index,
                                       std::uint64_t address) {
    Argument argument{parameter_of(kernel, index)};
    argument.value = address;
    // A kernel may be given a freed pointer that it never follows.
    argument.guessed = true;
    argument.object = handles_.use_allocation(caller, address, context_of(kernel), true);
    return argument;
}

void KernelArguments::set(const Caller& caller, Kernel& kernel, std::uint32_t index, Argument argument) {
    if (index >= kernel.arguments.size()) return;
    Argument& current = kernel.arguments[index];
    const ThreadId thread = caller.thread.id;
    if (!kernel.displaced.empty()) {
        std::erase_if(kernel.displaced, [&](const Kernel::Displaced& old) {
            return old.index == index && old.by.thread == thread;
        });
    }
    constexpr std::size_t most_displaced = 64;
    if (current.setter.thread != 0 && current.setter.thread != thread && !current.launched &&
        current.value != argument.value && kernel.displaced.size() < most_displaced) {
        kernel.displaced.push_back({index, current.setter, current.value});
    }
    argument.setter = {thread, caller.site};
    current = std::move(argument);
}

void KernelArguments::failed_to_set(Kernel& kernel, std::uint32_t index) {
    // The old value may or may not be in force now.
    if (index < kernel.arguments.size()) kernel.arguments[index].object = nullptr;
}

bool KernelArguments::is_usable(Caller& caller, const Argument& argument, NameId kernel, std::size_t index) {
    const Resource& object = *argument.object;
    if (object.references > 0 || object.origin != Object::Origin::created) return true;
    if (object.queried && ObjectTable::exists(object) && object.children > 0) return true;

    Draft draft{argument.guessed ? Fault::released_kernel_arg_guessed : Fault::released_kernel_arg,
                {{Role::enqueued, caller.site}, {Role::argument_set, argument.setter.site}},
                findings_.kernel_noun(kernel),
                {static_cast<std::int64_t>(index)}};
    Findings::add_history(draft, object);
    findings_.report(draft);
    caller.at_fault = true;
    const bool forgotten = model_.objects.find(object.handle) != &object;
    if (!argument.guessed && (forgotten || model_.objects.gone(object)))
        caller.refusal = CL_INVALID_KERNEL_ARGS;
    return false;
}

void KernelArguments::check_threads(const Caller& caller, Kernel& kernel) {
    if (const SiteId setter = kernel.being_set_at.load(std::memory_order_relaxed)) {
        findings_.report(
            {Fault::arguments_set_at_once,
             {{Role::argument_set, setter}, {Role::enqueued, caller.site}, Findings::creation(kernel)},
             findings_.kernel_noun(kernel.name)});
    }
    const auto has_launched = [&](ThreadId thread) {
        return std::ranges::find(kernel.launchers, thread) != kernel.launchers.end();
    };
    if (!has_launched(caller.thread.id)) {
        constexpr std::size_t most_launchers = 64;
        if (kernel.launchers.size() == most_launchers) kernel.launchers.erase(kernel.launchers.begin());
        kernel.launchers.push_back(caller.thread.id);
        if (auto suspicion = unproven_.extract({kernel.serial, caller.thread.id}))
            findings_.report(suspicion.mapped());
    }
    if (kernel.displaced.empty()) return;
    std::erase_if(kernel.displaced, [&](const Kernel::Displaced& own) {
        if (own.by.thread != caller.thread.id) return false;
        const Argument& current = kernel.arguments[own.index];
        if (current.value == own.value) return true;
        Draft draft{Fault::argument_displaced,
                    {{Role::argument_set, own.by.site},
                     {Role::conflicting, current.setter.site, "on another thread"},
                     {Role::enqueued, caller.site},
                     Findings::creation(kernel)},
                    findings_.kernel_noun(kernel.name),
                    {own.index}};
        // A thread that only sets arguments is handing the kernel over.
        constexpr std::size_t most_unproven = 256;
        if (has_launched(current.setter.thread)) {
            findings_.report(draft);
        } else if (unproven_.size() < most_unproven) {
            unproven_.try_emplace({kernel.serial, current.setter.thread}, std::move(draft));
        }
        return true;
    });
}

void KernelArguments::launch(Caller& caller, Command& command) {
    Kernel& kernel = *command.kernel;
    check_threads(caller, kernel);

    const auto add = [&](const Argument& argument) {
        if (argument.object->type != Type::memory && argument.object->type != Type::allocation) {
            command.other_objects.push_back(argument.object);
            return;
        }
        auto& memory = static_cast<Memory&>(*argument.object);
        const Region region = command.request.runs_nothing ? Region{} : Region::of(memory.extent());
        command.accesses.push_back({&memory, memory.storage, region, mode_of(argument.parameter, memory)});
    };
    for (std::size_t index = 0; index < kernel.arguments.size(); ++index) {
        Argument& argument = kernel.arguments[index];
        if (argument.setter.thread == caller.thread.id) argument.launched = true;
        if (!argument.object) continue;
        if (argument.object->references > 0 || is_usable(caller, argument, kernel.name, index)) add(argument);
    }
    for (const Argument& argument : kernel.indirect) {
        if (argument.object && argument.object->references > 0) add(argument);
    }
}

void KernelArguments::check_recorded(Caller& caller, const CommandBuffer& buffer) {
    for (const CommandBuffer::Launch& launch : buffer.launches) {
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            if (launch.arguments[index].object)
                is_usable(caller, launch.arguments[index], launch.kernel, index);
        }
    }
}

}  // namespace cleat::rules
