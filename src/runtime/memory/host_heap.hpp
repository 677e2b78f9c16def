#pragma once

#include <cleat/device.hpp>
#include <cleat/host_array.hpp>

#include "block_pool.hpp"
#include "runtime/devices/driver.hpp"

namespace cleat::detail {

/// Host memory that a device copies fast: pinned by the driver, or plain if the device shares it anyway.
/// Commands keep their host memory until they end, so an idle block has no users.
class host_heap {
public:
    /// The two raw objects must outlive it. Its blocks need neither.
    host_heap(cl_context context, cl_device_id device, bool pins, std::size_t largest,
              const heap_options& options);

    std::shared_ptr<void> allocate(std::size_t bytes, site where);

    /// Pinned memory for a transfer of `data` to go through, or null if that would not be faster.
    std::shared_ptr<void> stage_for(const void* data, std::size_t bytes);

    bool is_pinned(const void* data) const;

    block_pool& pool() const { return *pool_; }

private:
    struct pinning;
    struct pinned_block;

    bool make_room(std::size_t bytes);
    std::shared_ptr<void> reuse(const block_shape& shape);
    std::shared_ptr<void> create(const block_shape& shape, site where);
    std::shared_ptr<void> lend(block_pool::loan taken);

    const std::shared_ptr<block_pool> pool_;
    /// Null if the memory is plain.
    const std::shared_ptr<pinning> pinning_;
    std::atomic<std::uint64_t> bytes_transferred_ = 0;
};

/// memcpy, shared among a few threads if it is large: one core cannot keep up with a GPU's bus.
void copy_in_parallel(worker_pool& workers, void* target, const void* source, std::size_t bytes);

/// From no heap of cleat's. Throws errc::out_of_memory.
std::shared_ptr<void> plain_memory(std::size_t bytes, site where, std::size_t alignment = host_alignment);

}  // namespace cleat::detail
