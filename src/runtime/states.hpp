// What the public handles point to.
#pragma once

#include <cleat/cleat.hpp>

#include "engine.hpp"
#include "outside_events.hpp"
#include "sub_buffer_store.hpp"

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

struct memory_state : std::enable_shared_from_this<memory_state> {
    std::shared_ptr<engine> core;
    /// For a sub-buffer, the allocation that it is part of.
    owned<cl_mem> parent;
    /// Shared by a buffer and its slices, on drivers that need one.
    std::shared_ptr<sub_buffer_store> kept_sub_buffers;
    /// Null if the size is 0.
    owned<cl_mem> native;
    std::uint64_t identity = new_identity();

    /// Where it starts in its allocation, in bytes.
    std::size_t offset = 0;
    std::size_t bytes = 0;
    /// The size of a buffer's element or an image's pixel.
    std::size_t element_size = 1;

    std::shared_ptr<usage> allocation;
    std::shared_ptr<track> own_track;
    std::atomic<bool> exported = false;

    cl_image_format format{};
    extent image_size;

    cl_mem root() const { return parent ? parent.get() : native.get(); }
    access whole(mode use) { return {this, 0, bytes, use}; }
};

/// Fills in the ordering state of an object from the rest. `imported` means that others know its handle.
void start_tracking(memory_state& memory, bool imported);

std::shared_ptr<memory_state> create_buffer(const std::shared_ptr<engine>& core, std::size_t count,
                                            std::size_t element_size, site where);

/// Refuses elements that are not all inside a buffer.
void require_within(const memory_state& memory, std::size_t offset, std::size_t count, site where);

struct sampler_state {
    std::shared_ptr<engine> core;
    owned<cl_sampler> native;
    std::uint64_t identity = new_identity();
};

/// Tells the engine when a queue's last handle has gone.
struct queue_lease {
    queue_lease(std::shared_ptr<engine> owner, std::shared_ptr<timeline> leased)
        : core(std::move(owner)), line(std::move(leased)) {}
    ~queue_lease() { core->abandon_queue(*line); }
    queue_lease(const queue_lease&) = delete;
    queue_lease& operator=(const queue_lease&) = delete;

    const std::shared_ptr<engine> core;
    const std::shared_ptr<timeline> line;
};

struct queue_state {
    std::shared_ptr<queue_lease> lease;
    /// What queue::after() added.
    std::vector<event> after;

    engine& core() const { return *lease->core; }

    /// The state of a buffer or image that is fit for this queue.
    memory_state& require_memory(const memory_handle& object, const char* noun, site where) const;

    event issue(command what) const;

    /// Issues a command that uses host memory, and waits for it if that is only lent for the call.
    event transfer(command what, const host_data& host) const;

    /// The event of a command of zero length.
    event do_nothing(site where, std::shared_ptr<void> value = nullptr) const;

    /// Waits for a command of this queue. If that throws, the command will not touch anything later.
    void complete(const event& done, site where) const;
};

/// Refuses a raw object whose context, as its driver tells it, is not the engine's.
void require_same_context(const engine& core, cl_context its_context, const char* noun, site where);

}  // namespace cleat::detail
