#include "runtime/states.hpp"

namespace cleat {

struct detail::mapping_state {
    mapping_state(std::shared_ptr<queue_lease> mapper, memory_state& mapped, mode how, site caller)
        : lease(std::move(mapper)), memory(mapped.shared_from_this()), use(how), where(caller) {}
    ~mapping_state();
    mapping_state(const mapping_state&) = delete;
    mapping_state& operator=(const mapping_state&) = delete;

    void unmap();

    const std::shared_ptr<queue_lease> lease;
    const std::shared_ptr<memory_state> memory;
    const mode use;
    const site where;
    /// Whether the buffer's track counts this mapping.
    bool issued = false;
    /// Null if the map never reached the driver.
    void* address = nullptr;
};

detail::mapping_state::~mapping_state() {
    try {
        if (address) {
            unmap();
        } else if (issued) {
            const engine::guard lock{*lease->core};
            --(use == mode::read ? memory->own_track->read_maps : memory->own_track->write_maps);
        }
    } catch (...) {
        if (memory->heap_block) memory->heap_block->reusable = false;  // It is still mapped.
        lease->core->home->notify(std::current_exception());
    }
}

void detail::mapping_state::unmap() {
    const auto enqueue = [raw = memory->native.get(), pointer = address,
                          caller = where](const submission& to) {
        check(clEnqueueUnmapMemObject(to.queue, raw, pointer, to.wait_count, to.wait_list, to.event),
              "clEnqueueUnmapMemObject", caller);
    };
    const access touched = memory->whole(use);
    command what{command_kind::unmap, where, {&touched, 1}, enqueue};
    try {
        lease->core->with_enough_memory([&] { return lease->core->issue(*lease->queue, what); });
    } catch (const error& problem) {
        if (problem.kind() != errc::closed) throw;
        // Some drivers never free a mapped buffer. The queue is idle, and nothing else would wait for this.
        enqueue({lease->queue->native.get(), 0, nullptr, nullptr});
        check(clFinish(lease->queue->native.get()), "clFinish", where);
    }
}

void* detail::mapped_address(const mapping_state* state) noexcept { return state ? state->address : nullptr; }

std::size_t detail::mapped_bytes(const mapping_state* state) noexcept {
    return state ? state->memory->bytes : 0;
}

std::shared_ptr<detail::mapping_state> queue::map_buffer(const memory_handle& target, detail::mode use,
                                                         site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(target, "buffer", where);
    auto mapped = std::make_shared<mapping_state>(state.lease, object, use, where);
    if (object.bytes == 0) return mapped;

    const cl_map_flags flags = use == mode::read ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
    auto enqueue = [&object, &address = mapped->address, flags, where](const submission& to) {
        cl_int status = CL_SUCCESS;
        void* result = clEnqueueMapBuffer(to.queue, object.native.get(), CL_FALSE, flags, 0, object.bytes,
                                          to.wait_count, to.wait_list, to.event, &status);
        check(status, "clEnqueueMapBuffer", where);
        address = result;
    };
    const detail::access touched = object.whole(use);
    const event done = state.issue({command_kind::map, where, {&touched, 1}, enqueue});
    mapped->issued = true;
    state.complete(done, where);
    return mapped;
}

}  // namespace cleat
