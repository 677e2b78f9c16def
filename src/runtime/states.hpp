// What the public handles point to.
#pragma once

#include <cleat/cleat.hpp>

#include "runtime/events/outside_events.hpp"
#include "runtime/memory/sub_buffer_store.hpp"
#include "runtime/order/engine.hpp"
#include "runtime/order/open_mapping.hpp"

namespace cleat::detail {

/// Everything else holds only the engine, so that the last context handle decides when to shut down.
struct context_state {
    context_state(owned<cl_context> native, const device& target, const context_options& options);
    ~context_state();
    context_state(const context_state&) = delete;
    context_state& operator=(const context_state&) = delete;

    const std::shared_ptr<engine> core;
    const std::shared_ptr<outside_events> outsiders;
    const std::string cache_directory;
};

/// Unlike a raw handle, an identity is never used twice.
std::uint64_t new_identity() noexcept;

struct device_block;
struct queue_lease;

struct memory_state : std::enable_shared_from_this<memory_state> {
    std::shared_ptr<engine> core;
    /// What a buffer and its slices live in, if that is the heap's, or host memory that was uploaded in
    /// place.
    device_block* heap_block = nullptr;
    std::shared_ptr<void> host_storage;
    /// For a slice, the buffer that keeps `heap_block` from going back.
    std::shared_ptr<memory_state> block_owner;
    /// For a sub-buffer, the allocation that it is part of.
    owned<cl_mem> parent;
    /// Shared by a buffer and its slices, on drivers that need one.
    std::shared_ptr<sub_buffer_store> kept_sub_buffers;
    /// Null if the size is 0.
    owned<cl_mem> native;
    std::uint64_t identity = 0;

    /// Where it starts in its allocation, in bytes.
    std::size_t offset = 0;
    std::size_t bytes = 0;
    /// The size of a buffer's element or an image's pixel.
    std::size_t element_size = 1;

    std::shared_ptr<dependency_tracker> allocation;
    std::shared_ptr<track> own_track;
    std::atomic<bool> exported = false;

    cl_image_format format{};
    extent image_size;

    cl_mem root() const { return parent ? parent.get() : native.get(); }
    /// The object to name in a rectangle's or an image's transfer, and this one's offset in it.
    std::pair<cl_mem, std::size_t> for_shaped_copy() const {
        if (core->traits.copy_through_parent) return {root(), offset};
        return {native.get(), 0};
    }
    access whole(mode use) { return {this, 0, bytes, use}; }
};

inline bool conflict(const access& left, const access& right) {
    return (left.use != mode::read || right.use != mode::read) &&
           left.memory->allocation == right.memory->allocation &&
           overlap(*left.memory->own_track, *right.memory->own_track);
}

/// A buffer or an image of the heap. Each owner in turn gets the same `object`, with its order, so that
/// reuse sets up nothing. An idle block thus keeps its engine, until the context closes the heap.
struct device_block final : block {
    /// An error that only this block remembers is due at the handler now.
    void forget_owner() override {
        if (object.allocation->tainted()) object.allocation->set_taint(0, SIZE_MAX, nullptr);
    }

    memory_state object;
    /// The commands of earlier owners that had not ended when it was last handed out.
    std::vector<point> former_users;
};

/// Fills in the ordering state of an object from the rest. `imported` means that others know its handle.
void start_tracking(memory_state& memory, bool imported);

/// Stands for a program's variables in the order: each launch of its kernels adds `whole(mode::update)` to
/// its accesses. All that wrap one raw program share the order.
std::shared_ptr<memory_state> track_program_variables(const std::shared_ptr<engine>& core,
                                                      cl_program program);

/// The bytes of an array. Refuses more than the device can allocate at once.
std::size_t allocation_size(const engine& core, const char* noun, std::size_t count, std::size_t element_size,
                            site where);

/// From the heap, for first use on `queue`.
std::shared_ptr<memory_state> allocate_buffer(const std::shared_ptr<engine>& core, const queue_state& queue,
                                              std::size_t count, std::size_t element_size, site where);

/// Null unless the context is lost. Not for use under its lock.
inline failure_ptr loss_of(engine& core) {
    const engine_lock lock{core};
    return core.completions.loss();
}

/// Whether this thread is inside the user's part of a foreign call.
bool in_foreign_call() noexcept;

owned<cl_command_queue> create_queue(cl_context context, const device& target, bool profiling, site where);

/// A queue on a sub-device of the context's device, which the raw context must have too.
queue queue_on_part(const context& owner, const device& part, site where);

std::shared_ptr<queue_lease> lease_queue(const std::shared_ptr<engine>& core,
                                         std::shared_ptr<queue_state> queue);

/// Refuses elements that are not all inside a buffer.
void require_within(const memory_state& memory, std::size_t offset, std::size_t count, site where);

struct sampler_state {
    std::shared_ptr<engine> core;
    owned<cl_sampler> native;
    std::uint64_t identity = new_identity();
};

/// Tells the engine when a queue's last handle has gone.
struct queue_lease {
    queue_lease(std::shared_ptr<engine> owner, std::shared_ptr<queue_state> leased)
        : core(std::move(owner)), queue(std::move(leased)) {}
    ~queue_lease() { core->abandon_queue(*queue); }
    queue_lease(const queue_lease&) = delete;
    queue_lease& operator=(const queue_lease&) = delete;

    const std::shared_ptr<engine> core;
    const std::shared_ptr<queue_state> queue;
};

struct queue_view {
    std::shared_ptr<queue_lease> lease;
    /// What queue::after() added.
    std::vector<event> after;

    engine& core() const { return *lease->core; }

    /// The state of a buffer or image that is fit for this queue.
    memory_state& require_memory(const memory_handle& object, const char* noun, site where) const;

    /// The same for the two sides of a copy, which may also belong to two different contexts.
    std::pair<memory_state&, memory_state&> require_sides(const memory_handle& source,
                                                          const char* source_noun,
                                                          const memory_handle& target,
                                                          const char* target_noun, site where) const;

    /// The queue itself or one of its transfer queues, for an upload() or a download().
    queue_state& queue_for(direction way, const host_data& host, site where) const;

    /// `queue` is the result of queue_for(), or null for the queue itself.
    event issue(command&& what, queue_state* queue = nullptr) const;

    /// Issues a command that uses host memory, and waits for it if that is only lent for the call.
    event transfer(command what, const host_data& host, queue_state* queue = nullptr) const;

    /// The same without the wait, which is then the caller's to make.
    event start_transfer(command what, const host_data& host, queue_state* queue = nullptr) const;

    /// The event of a command of zero length.
    event do_nothing(site where, std::shared_ptr<void> value = nullptr) const;

    /// Waits for a command of this queue. If that throws, the command will not touch anything later.
    void complete(const event& done, site where) const;
};

/// Refuses a raw object whose context, as its driver tells it, is not the engine's.
void require_same_context(const engine& core, cl_context its_context, const char* noun, site where);

}  // namespace cleat::detail
