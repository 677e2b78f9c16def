// How host memory gets to the device and back: directly, through pinned memory, or with no copy, and
// in the queue itself or in a transfer queue beside it.
#include "runtime/states.hpp"

#include <bit>

namespace cleat::detail {
namespace {

/// Sends a transfer through pinned memory, if that is faster.
void stage(engine& core, command& what, const host_data& host) {
    // Others may still write borrowed memory before the command's turn, or read it as soon as the driver
    // says that the command has ended.
    const bool is_ours_alone = host.owner || (host.blocks && what.after.empty());
    if (host.bytes < large_transfer || !is_ours_alone) return;
    std::shared_ptr<void> pinned = core.host_memory.stage_for(host.address, host.bytes);
    if (!pinned) return;

    what.host_address = pinned.get();
    worker_pool& workers = core.dispatcher->workers();
    if (what.accesses.front().use == mode::read) {
        what.epilogue = [&workers, host, pinned] {
            copy_in_parallel(workers, host.address, pinned.get(), host.bytes);
        };
    } else {
        copy_in_parallel(workers, pinned.get(), host.address, host.bytes);
        what.host = std::move(pinned);
    }
}

bool device_can_use_in_place(const engine& core, const host_data& host) {
    return core.traits.shares_host_memory && host.owner && host.bytes >= large_transfer &&
           reinterpret_cast<std::uintptr_t>(host.address) % core.traits.sub_buffer_alignment == 0;
}

/// A copy that the transfer owns, so that its caller need not wait for the queue.
host_data copy_of(engine& core, const host_data& host, site where) {
    host_data copy = host;
    copy.owner = host.bytes < large_transfer ? nullptr : core.host_memory.stage_for(host.address, host.bytes);
    if (!copy.owner) {
        const std::size_t alignment =
            std::max(host_alignment, std::bit_ceil(core.traits.sub_buffer_alignment));
        copy.owner = plain_memory(host.bytes, where, alignment);
    }
    copy.address = copy.owner.get();
    copy.blocks = false;
    copy_in_parallel(core.dispatcher->workers(), copy.address, host.address, host.bytes);
    return copy;
}

bool is_idle(const queue_view& state) {
    const engine_lock lock{state.core()};
    return state.after.empty() && !state.lease->queue->shared &&
           state.lease->queue->completed() == state.lease->queue->issued();
}

/// Null on a driver that could not say when the host's memory may go, once the buffer has been exported.
std::shared_ptr<memory_state> upload_in_place(const queue_view& state, const host_data& host,
                                              std::size_t element_size, site where) {
    engine& core = state.core();
    auto memory = std::make_shared<memory_state>();
    memory->core = state.lease->core;
    memory->bytes = allocation_size(core, "buffer", host.bytes / element_size, element_size, where);
    memory->element_size = element_size;
    memory->host_storage = host.owner;
    memory->native = core.device_memory.with_enough_memory([&] {
        return create("clCreateBuffer", where, clCreateBuffer, core.native.get(),
                      CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, host.bytes, host.address);
    });
    if (!takes_destructor_callbacks(memory->native.get())) return nullptr;
    start_tracking(*memory, false);

    // A marker takes the copy's place in the order, so gates and after() mean what they always do.
    const access written = memory->whole(mode::write);
    state.issue({command_kind::transfer, where, {&written, 1}, marker_enqueuer(where)},
                &state.queue_for(direction::up, host, where));
    return memory;
}

}  // namespace

void require_count(std::size_t given, std::size_t needed, site where) {
    if (given == needed) return;
    refuse("the future gave " + std::to_string(given) + " elements for a buffer or array of " +
               std::to_string(needed),
           where);
}

queue_state& queue_view::queue_for(direction way, const host_data& host, site where) const {
    const bool may_go_beside = host.owner && host.bytes >= large_transfer && after.empty();
    return may_go_beside ? core().transfer_queue_of(*lease->queue, way, where) : *lease->queue;
}

event queue_view::transfer(command what, const host_data& host, queue_state* queue) const {
    const site where = what.where;
    event done = start_transfer(std::move(what), host, queue);
    if (host.blocks) complete(done, where);
    return done;
}

event queue_view::start_transfer(command what, const host_data& host, queue_state* queue) const {
    const site where = what.where;
    what.after = after;
    what.host_address = host.address;
    what.host = host.owner;
    what.host_bytes = host.bytes;
    if (what.host_is_result) {
        // Whoever has a download's result may rely on all earlier commands having ended.
        queue = &queue_for(direction::down, host, where);
        what.follows_all_of = lease->queue.get();
    }
    stage(core(), what, host);
    return issue(std::move(what), queue);
}

}  // namespace cleat::detail

std::shared_ptr<cleat::detail::memory_state> cleat::queue::upload_buffer(const host_data& given,
                                                                         std::size_t element_size,
                                                                         site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    allocation_size(state.core(), "buffer", given.bytes / element_size, element_size, where);
    const host_data host =
        given.blocks && given.bytes > 0 && !is_idle(state) ? copy_of(state.core(), given, where) : given;
    if (device_can_use_in_place(state.core(), given)) {
        if (auto memory = upload_in_place(state, host, element_size, where)) return memory;
    }

    // Nothing can tell that this overtakes earlier commands: the buffer is new, and there is no event.
    queue_state& route = state.queue_for(direction::up, host, where);
    auto memory = allocate_buffer(state.lease->core, route, host.bytes / element_size, element_size, where);
    if (host.bytes == 0) return memory;
    const detail::access written = memory->whole(mode::write);
    state.transfer({command_kind::transfer, where, {&written, 1}, write_enqueuer(written, where)}, host,
                   &route);
    return memory;
}

cleat::event cleat::queue::write_when_ready(const memory_handle& target, const event& ready,
                                            std::shared_ptr<const host_data> data, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(target, "buffer", where);
    if (object.bytes == 0) return ready;
    const detail::access written = object.whole(mode::write);
    command what{command_kind::transfer,
                 where,
                 {&written, 1},
                 [write = write_enqueuer(written, where), data](submission to) {
                     to.host = data->address;
                     write(to);
                 }};
    what.host = std::const_pointer_cast<host_data>(std::move(data));
    what.host_bytes = object.bytes;
    return state_of(after(ready, where))->issue(std::move(what));
}
