#include <CL/cl.h>

#include "check/rules/checker.hpp"
#include "check/rules/races.hpp"
#include "check/rules/unfinished.hpp"

namespace cleat::rules {

namespace {

/// Another thread may have borrowed any of them while the driver had the call.
void write_back(const Command& command) {
    command.queue->write_back();
    if (command.kernel) command.kernel->write_back();
    for (const Access& access : command.accesses) {
        if (access.object) access.object->write_back();
        if (access.storage) access.storage->write_back();
    }
    for (const Ref<Resource>& object : command.other_objects) object->write_back();
}

}  // namespace

void Checker::resolve_wait_list(Caller& caller, Command& command) {
    const Request& request = command.request;
    const bool refused_before = caller.refusal != CL_SUCCESS;
    for (const Handle handle : request.wait_list) {
        const Event* event = handles.use<Event>(caller, handle);
        if (!event) continue;
        if (recorder.on()) {
            const bool has_command = event->position && !event->user_event;
            command.awaited.push_back({event->serial, has_command ? event->position.at.serial() : 0});
        }
        if (event->user_event) {
            command.prerequisites.user_events.push_back(event->user_event);
        } else if (event->position) {
            command.prerequisites.commands.push_back(event->position);
        }
    }
    if (!refused_before && caller.refusal != CL_SUCCESS) caller.refusal = CL_INVALID_EVENT_WAIT_LIST;

    if (request.event_is_in_wait_list()) {
        findings.report({Fault::event_aliases_wait_list, {{Role::enqueued, caller.site}}});
    }
}

void Checker::resolve_touches(Caller& caller, Command& command) {
    const Request& request = command.request;

    const Object* context = command.queue ? context_of(*command.queue) : nullptr;

    SmallVector<Memory*, 2> objects;
    ImageLayout image;
    for (const Touch& touch : request.touches) {
        Memory* object = nullptr;
        if (touch.memory) {
            object = handles.use<Memory>(caller, touch.memory);
        } else if (request.kind == Request::Kind::free) {
            object = handles.allocation_to_free(caller, touch.base, context);
        } else {
            object = handles.use_allocation(
                caller, touch.base, request.may_name_allocations ? context : nullptr, touch.shared_only);
        }
        if (object && touch.unit == Touch::Unit::pixels) image = object->image;
        objects.push_back(object);
    }
    for (std::size_t i = 0; i < objects.size(); ++i) {
        const Touch& touch = request.touches[i];
        Memory* object = objects[i];
        if (!object && (touch.memory || touch.base == 0)) continue;
        command.accesses.push_back({object, object ? object->storage : model.address_space,
                                    region_of(touch, object, image), touch.mode});
    }
}

void Checker::prepare(Caller& caller, Command& command) {
    const Request& request = command.request;
    command.began = recorder.start();
    command.queue = handles.use<Queue>(caller, request.queue);
    if (auto* buffer = handles.use<CommandBuffer>(caller, request.command_buffer)) {
        if (!command.queue && !buffer->queues.empty()) command.queue = buffer->queues.front();
        command.other_objects.emplace_back(buffer);
        arguments.check_recorded(caller, *buffer);
        // How it orders several queues is not followed.
        if (buffer->queues.size() > 1) lose_sight(caller, nullptr);
    }
    command.kernel = handles.use<Kernel>(caller, request.kernel);
    if (!request.touches.empty()) resolve_touches(caller, command);
    if (!request.wait_list.empty()) resolve_wait_list(caller, command);
    const bool is_fence = request.kind == Request::Kind::marker || request.kind == Request::Kind::barrier;
    command.prerequisites.all_earlier = is_fence && request.wait_list.empty();
    command.prerequisites.holds_later = request.kind == Request::Kind::barrier;
    if (command.kernel) {
        arguments.launch(caller, command);
        ++command.kernel->launches_in_progress;
        command.kernel->launching_at = caller.site;
    }
    host_memory.before_enqueue(caller, command);
    if (request.blocking && command.queue) command.queue->blocked_enqueues.emplace_back(&caller, &command);
}

void Checker::conclude(const Command& command) {
    if (command.kernel) --command.kernel->launches_in_progress;
    if (!command.request.blocking || !command.queue) return;
    std::erase_if(command.queue->blocked_enqueues,
                  [&](const auto& entry) { return entry.second == &command; });
}

Wait Checker::wait_of(const Caller& caller, const Command& command) {
    Wait wait{caller.site};
    if (const Position front = command.queue->order.front()) wait.targets.push_back(front);
    for (const Position& prerequisite : command.prerequisites.commands) wait.targets.push_back(prerequisite);
    for (const Ref<UserEventState>& user_event : command.prerequisites.user_events)
        wait.targets.push_back(position_of(user_event));
    return wait;
}

void Checker::check_memory(const Caller& caller, const Command& command) {
    using enum Request::Kind;
    const Request::Kind kind = command.request.kind;
    if (kind == launch && std::ranges::all_of(command.accesses, [&](const Access& access) {
            return !access.storage || is_private(*access.storage, *command.position.at.chain);
        })) {
        record_accesses(command);
        return;
    }
    host_pointers.enqueued(command);
    host_memory.enqueued(command);
    check_races(command, findings, verdicts_);
    if (kind == unmap) {
        if (const Mapping* mapping = mappings_.unmapped(command)) host_memory.unmapped(command, *mapping);
    } else if (kind != map) {
        mappings_.check_use(command);
    }

    if (kind != free) return;
    for (const Access& access : command.accesses) {
        auto* allocation = static_cast<Allocation*>(access.object.get());
        if (!allocation || allocation->references <= 0) continue;
        host_memory.forget(allocation->addresses());
        // The callback may free it with clSVMFree, or keep it for later use.
        allocation->freed_by_callback = command.request.frees_by_callback;
        if (!allocation->freed_by_callback) let_go(caller, *allocation);
    }
}

void Checker::check_variable(const Request& request, const Outcome& outcome) {
    // The driver may have given the new event the old one's address.
    if (outcome.previous_in_variable == outcome.event) return;
    auto* replaced = model.objects.find_as<Event>(outcome.previous_in_variable);
    if (replaced && replaced->references > 0 && replaced->variable == request.event_variable)
        leaks_.overwritten(*replaced);
}

Event* Checker::make_event(const Caller& caller, const Command& command, const Outcome& outcome) {
    auto event = make<Event>();
    event->handle = outcome.event;
    event->parent = command.queue;
    event->position = command.position;
    event->variable = command.request.event_variable;

    check_variable(command.request, outcome);
    created(caller, event);
    return event.get();
}

void Checker::place(const Caller& caller, Command& command) {
    write_back(command);
    ++model.commands;
    const NameId kernel = command.kernel ? command.kernel->name : 0;
    command.queue->order.add(caller.site, kernel, command.prerequisites, command.position);
    const Position& position = command.position;

    const bool blocked = position.blocked();
    if (command.kernel) command.kernel->note_use(position, blocked);
    for (const Access& access : command.accesses) {
        if (access.object) access.object->note_use(position, blocked);
    }
    for (const Ref<Resource>& object : command.other_objects) object->note_use(position, blocked);

    remember_work(command);
    user_events_.enqueued(command);
    flushes.enqueued(command, caller.thread);
    check_memory(caller, command);
}

void Checker::place_blocked_enqueues(Queue& queue) {
    for (const auto& [caller, command] : std::exchange(queue.blocked_enqueues, {})) {
        place(*caller, *command);
        flush(*caller, queue);
    }
}

bool Checker::can_skip_repeats(SiteId site) { return !failures.awaits_enqueue() && !leaks_.is_growing(site); }

void Checker::commit_repeat(const Caller& caller, Command& command, Seq seq) {
    Seq& last = command.queue->order.chain().last;
    model.commands += seq - 1 - std::exchange(last, seq - 1);
    place(caller, command);
    failures.enqueued(caller, command);
}

bool Checker::commit(Caller& caller, Command& command, const Outcome& outcome) {
    if (!command.queue) {
        if (outcome.event) model.objects.adopt(outcome.event, Type::event, Object::Origin::foreign);
        return false;
    }
    if (!command.queue->blocked_enqueues.empty() && !command.request.blocking)
        place_blocked_enqueues(*command.queue);
    if (command.position) {
        write_back(command);
    } else {
        place(caller, command);
    }
    if (command.request.kind == Request::Kind::map) {
        if (const Mapping* mapping = mappings_.mapped(command, outcome))
            host_memory.mapped(command, *mapping);
    }
    const Event* event = outcome.event ? make_event(caller, command, outcome) : nullptr;
    command.record = recorder.enqueued(caller, command, event);
    failures.enqueued(caller, command);
    if (command.request.blocking) {
        if (command.position.at.command.seq == command.queue->order.chain().last)
            flush(caller, *command.queue);
        synchronize(caller.thread, command.position, caller.site);
    }
    return advice.enqueued(caller, command);
}

}  // namespace cleat::rules
