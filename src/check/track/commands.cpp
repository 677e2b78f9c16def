#include "check/track/commands.hpp"

namespace cleat::rules {

namespace {

using Kind = Request::Kind;

/// In a command buffer's notes.
struct Recorded {
    std::vector<Access> accesses;
};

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

void note_uses(const Command& command) {
    const Position& position = command.position;
    const bool blocked = position.blocked();
    if (command.kernel) command.kernel->note_use(position, blocked);
    for (const Access& access : command.accesses) {
        if (access.object) access.object->note_use(position, blocked);
        if (access.storage && !access.storage->mappings.empty()) access.storage->mappings.forget_settled();
    }
    for (const Ref<Resource>& object : command.other_objects) object->note_use(position, blocked);
}

const Access* mapped_access(const Command& command) {
    if (command.accesses.empty()) return nullptr;
    const Access& access = command.accesses.front();
    if (!access.object || !access.storage) return nullptr;
    const bool needs_no_map =
        access.object->type == Type::allocation && !static_cast<const Allocation&>(*access.object).needs_map;
    return needs_no_map ? nullptr : &access;
}

Region view_of(const Command& command, const Outcome& outcome, const Access& access) {
    const ImageLayout& image = access.object->image;
    if (image.pixel_bytes == 0) return {outcome.view, access.region.row_bytes};
    Touch rows{.unit = Touch::Unit::pixels_of_other, .base = outcome.view};
    rows.size = command.request.touches.front().size;
    rows.row_pitch = outcome.view_row_pitch;
    rows.slice_pitch = outcome.view_slice_pitch;
    return region_of(rows, nullptr, image);
}

}  // namespace

void CommandTracker::resolve_wait_list(Caller& caller, Command& command) {
    const HandleUse use = command.request.list_is_argument ? HandleUse::argument : HandleUse::wait_list;
    for (const Handle handle : command.request.wait_list) {
        const Event* event = handles_.use<Event>(caller, handle, use);
        if (!event) continue;
        const bool has_command = event->position && !event->user_event;
        command.awaited.push_back({event->serial, has_command ? event->position.at.serial() : 0});
        if (event->user_event) command.prerequisites.user_events.push_back(event->user_event);
        if (has_command) command.prerequisites.commands.push_back(event->position);
    }
}

void CommandTracker::resolve_touches(Caller& caller, Command& command) {
    const Request& request = command.request;
    const Object* context = command.queue ? context_of(*command.queue) : nullptr;

    SmallVector<Memory*, 2> objects;
    ImageLayout image;
    for (const Touch& touch : request.touches) {
        Memory* object = nullptr;
        if (touch.memory) {
            object = handles_.use<Memory>(caller, touch.memory);
        } else if (request.kind == Kind::free) {
            object = handles_.allocation_to_free(caller, touch.base, context, request.frees_by_callback);
        } else {
            object = handles_.use_allocation(
                caller, touch.base, request.may_name_allocations ? context : nullptr, touch.shared_only);
        }
        if (object && touch.unit == Touch::Unit::pixels) image = object->image;
        objects.push_back(object);
    }
    for (std::size_t i = 0; i < objects.size(); ++i) {
        const Touch& touch = request.touches[i];
        Memory* object = objects[i];
        if (!object && (touch.memory || touch.base == 0)) continue;
        command.accesses.push_back({object, object ? object->storage : model_.address_space,
                                    region_of(touch, object, image), touch.mode});
    }
}

void CommandTracker::resolve_command_buffer(Caller& caller, Command& command) {
    auto* buffer = handles_.use<CommandBuffer>(caller, command.request.command_buffer);
    if (!buffer) return;
    if (!command.queue && !buffer->queues.empty()) command.queue = buffer->queues.front();
    command.other_objects.emplace_back(buffer);
    // It may hold copies to any address.
    command.reach = Reach::any_memory;
    kernels_.check_recorded(caller, *buffer);
    for (const Access& access : buffer->notes.of<Recorded>().accesses) {
        if (access.object->references > 0) command.accesses.push_back(access);
    }
    // How it orders several queues is not followed.
    if (buffer->queues.size() > 1) progress_.lose_sight(caller);
}

void CommandTracker::record(Caller& caller, const Request& request) {
    auto* buffer = handles_.use<CommandBuffer>(caller, request.command_buffer);
    Command command{request};
    command.kernel = handles_.use<Kernel>(caller, request.kernel);
    resolve_touches(caller, command);
    if (!buffer) return;
    if (command.kernel) {
        buffer->launches.push_back({command.kernel->name, command.kernel->arguments});
        kernels_.add_arguments(caller, command);
    }
    std::vector<Access>& recorded = buffer->notes.of<Recorded>().accesses;
    for (const Access& access : command.accesses) {
        // A long recording mostly repeats its last few accesses.
        const auto latest = std::span{recorded}.last(std::min<std::size_t>(recorded.size(), 16));
        const auto is_same = [&](const Access& old) {
            return old.object == access.object && old.mode == access.mode && old.region == access.region;
        };
        if (access.object && std::ranges::none_of(latest, is_same)) recorded.push_back(access);
    }
}

void CommandTracker::forget_recorded(CommandBuffer& buffer) {
    buffer.launches.clear();
    buffer.notes.of<Recorded>() = {};
}

void CommandTracker::prepare(Caller& caller, Command& command) {
    const Request& request = command.request;
    command.queue = handles_.use<Queue>(caller, request.queue);
    if (request.command_buffer) resolve_command_buffer(caller, command);
    command.kernel = handles_.use<Kernel>(caller, request.kernel);
    if (!request.touches.empty()) resolve_touches(caller, command);
    if (!request.wait_list.empty()) resolve_wait_list(caller, command);
    for (const Position& signal : request.signalled_by) command.prerequisites.commands.push_back(signal);
    if (request.kind == Kind::native) command.reach = Reach::any_memory;
    const bool is_fence = request.kind == Kind::marker || request.kind == Kind::barrier;
    command.prerequisites.all_earlier = is_fence && request.wait_list.empty();
    command.prerequisites.holds_later = request.kind == Kind::barrier;
    if (command.kernel) kernels_.add_arguments(caller, command);

    rules_.on(Enqueuing{caller, command});
    if (command.kernel) command.kernel->begin_launch(caller.thread.id, caller.site);
    if (request.blocking && command.queue) command.queue->blocked_enqueues.emplace_back(&caller, &command);
}

void CommandTracker::conclude(const Command& command) {
    if (command.kernel) command.kernel->end_launch();
    if (!command.request.blocking || !command.queue) return;
    std::erase_if(command.queue->blocked_enqueues,
                  [&](const auto& entry) { return entry.second == &command; });
}

Wait CommandTracker::wait_of(const Caller& caller, const Command& command) {
    progress_.flush(caller, *command.queue);
    Wait wait{caller.site};
    if (const Position front = command.queue->order.front()) wait.targets.push_back(front);
    for (const Position& prerequisite : command.prerequisites.commands) wait.targets.push_back(prerequisite);
    for (const Ref<UserEventState>& user_event : command.prerequisites.user_events)
        wait.targets.push_back(position_of(user_event));
    return wait;
}

void CommandTracker::check_variable(const Request& request, const Outcome& outcome) {
    // The driver may have given the new event the old one's address.
    if (!outcome.previous_in_variable || outcome.previous_in_variable == outcome.event) return;
    auto* replaced = model_.objects.find_as<Event>(outcome.previous_in_variable);
    if (replaced && replaced->references > 0 && replaced->variable == request.event_variable &&
        !std::exchange(replaced->overwritten, true)) {
        rules_.on(EventOverwritten{*replaced});
    }
}

Event* CommandTracker::make_event(const Caller& caller, const Command& command, const Outcome& outcome) {
    auto event = make<Event>();
    event->handle = outcome.event;
    event->parent = command.queue;
    event->position = command.position;
    event->variable = command.request.event_variable;

    check_variable(command.request, outcome);
    lifetimes_.created(caller, event);
    // Without memory, the table may not have taken it.
    return event->use_count() > 1 ? event.get() : nullptr;
}

void CommandTracker::open_mapping(const Caller& caller, const Command& command, const Outcome& outcome) {
    const Access* access = mapped_access(command);
    if (!access) return;
    access->storage->has_input |= writes(access->mode);
    auto mapping = make<Mapping>();
    mapping->object = access->object->serial;
    mapping->claimed =
        access->object->type == Type::allocation ? access->region.extent() : access->object->extent();
    mapping->region = access->region;
    mapping->view = view_of(command, outcome, *access);
    mapping->writable = writes(access->mode);
    mapping->map = command.position;
    rules_.on(MapOpening{command, *mapping});
    rules_.on(Mapped{caller, command, access->storage->mappings.add(mapping)});
}

void CommandTracker::end_mapping(const Command& command) {
    const Access* access = mapped_access(command);
    if (!access) return;
    if (const Mapping* ended =
            access->storage->mappings.end(access->object->serial, command.request.view, command.position)) {
        rules_.on(Unmapped{command, *ended});
    }
}

void CommandTracker::free_allocations(const Caller& caller, const Command& command) {
    for (const Access& access : command.accesses) {
        auto* allocation = static_cast<Allocation*>(access.object.get());
        if (allocation && allocation->references > 0)
            lifetimes_.free_by_command(caller, *allocation, command.request.frees_by_callback);
    }
}

void CommandTracker::place(const Caller& caller, Command& command) {
    assert(!command.position);
    write_back(command);
    ++model_.commands;
    const Kind kind = command.request.kind;
    command.queue->order.add(caller.site, command.kernel ? command.kernel->name : 0, command.prerequisites,
                             command.position);
    note_uses(command);
    command.is_private =
        kind == Kind::launch && std::ranges::all_of(command.accesses, [&](const Access& access) {
            return !access.storage || access.storage->is_private_to(*command.position.at.chain);
        });
    if (command.is_work() && !command.request.blocking) model_.stopped_at_failure = false;
    rules_.on(Placed{caller, command});

    // Later commands are judged against a mapping as a whole, from its map to its unmap.
    if (kind == Kind::map) return;
    for (const Access& access : command.accesses) {
        if (!access.storage || access.region.empty()) continue;
        access.storage->history.record(access.region, access.mode, command.position);
        if (access.mode == Mode::write) access.storage->has_input = true;
        if (access.storage->allocation)
            access.storage->allocation->history.record(access.in_allocation().region, access.mode,
                                                       command.position);
    }
    if (kind == Kind::unmap) end_mapping(command);
    if (kind == Kind::free) free_allocations(caller, command);
}

void CommandTracker::place_blocked_enqueues(Queue& queue) {
    for (const auto& [caller, command] : std::exchange(queue.blocked_enqueues, {})) {
        place(*caller, *command);
        progress_.flush(*caller, queue);
    }
}

void CommandTracker::commit_repeat(const Caller& caller, Command& command, Seq seq) {
    Seq& last = command.queue->order.chain().last;
    assert(seq > last && command.queue->order.in_order());
    model_.commands += seq - 1 - std::exchange(last, seq - 1);
    place(caller, command);
    rules_.on(Enqueued{caller, command, nullptr});
}

void CommandTracker::commit(const Caller& caller, Command& command, const Outcome& outcome) {
    if (!command.queue) {
        if (outcome.event) handles_.adopt(outcome.event, Type::event);
        return;
    }
    if (!command.queue->blocked_enqueues.empty() && !command.request.blocking)
        place_blocked_enqueues(*command.queue);
    if (command.position) {
        write_back(command);
    } else {
        place(caller, command);
    }
    const Chain& chain = command.queue->order.chain();
    if (command.request.kind == Kind::map) open_mapping(caller, command, outcome);
    if (command.kernel && caller.thread.finished_queue == chain.number)
        caller.thread.count_launch(chain.number, command.shows_on_host());
    const Event* event = outcome.event ? make_event(caller, command, outcome) : nullptr;
    rules_.on(Enqueued{caller, command, event});
    if (!command.request.blocking) return;
    if (command.position.at.command.seq == chain.last) progress_.flush(caller, *command.queue);
    progress_.synchronize(caller.thread, command.position, caller.site);
}

}  // namespace cleat::rules
