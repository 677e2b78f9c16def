#include "host_heap.hpp"

#include "runtime/states.hpp"

#include <cstring>

namespace cleat::detail {

struct host_block : block {
    std::byte* address = nullptr;
};

namespace {

struct plain_block final : host_block {
    // Some drivers use host memory in place only if it starts a page.
    static constexpr std::size_t page = 4096;

    plain_block(std::size_t bytes, site where) : memory(plain_memory(bytes, where, page)) {
        address = static_cast<std::byte*>(memory.get());
    }

    const std::shared_ptr<void> memory;
};

bool any_block(const block& /*idle*/) { return true; }

}  // namespace

/// What the pinned blocks of a heap share.
struct host_heap::pinning {
    pinning(cl_context its_context, cl_device_id its_device) : context(its_context), device(its_device) {}

    /// Not one of the user's queues, where a map would wait for other commands.
    cl_command_queue queue(site where) {
        const std::lock_guard lock{mutex};
        if (!own_queue) own_queue = create_queue(context, cleat::device{retain(device)}, false, where);
        return own_queue.get();
    }

    bool contains(const void* data) {
        const auto* const address = static_cast<const std::byte*>(data);
        const std::lock_guard lock{mutex};
        const auto next = starts_by_end.upper_bound(address);
        return next != starts_by_end.end() && !std::less<>{}(address, next->second);
    }

    cl_context context;
    cl_device_id device;
    std::mutex mutex;
    owned<cl_command_queue> own_queue;
    std::map<const std::byte*, const std::byte*> starts_by_end;
};

/// OpenCL's way to pin memory: a buffer in host memory that stays mapped.
struct host_heap::pinned_block final : host_block {
    pinned_block(std::shared_ptr<pinning> shared, std::size_t bytes, site where)
        : common(std::move(shared)),
          queue(common->queue(where)),
          native(detail::create("clCreateBuffer", where, clCreateBuffer, common->context,
                                CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr)) {
        cl_int status = CL_SUCCESS;
        address = static_cast<std::byte*>(clEnqueueMapBuffer(queue, native.get(), CL_TRUE,
                                                             CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr,
                                                             nullptr, &status));
        check(status, "clEnqueueMapBuffer", where);
        end = address + bytes;
        const std::lock_guard lock{common->mutex};
        common->starts_by_end[end] = address;
    }

    ~pinned_block() override {
        std::unique_lock lock{common->mutex};
        common->starts_by_end.erase(end);
        lock.unlock();
        clEnqueueUnmapMemObject(queue, native.get(), address, 0, nullptr, nullptr);
        clFinish(queue);
    }

    const std::shared_ptr<pinning> common;
    cl_command_queue queue;
    const owned<cl_mem> native;
    const std::byte* end = nullptr;
};

host_heap::host_heap(cl_context context, cl_device_id device, bool pins, std::size_t largest,
                     const heap_options& options)
    : pool_(std::make_shared<block_pool>(options, options.host_budget, largest)),
      pinning_(pins ? std::make_shared<pinning>(context, device) : nullptr) {}

std::shared_ptr<void> host_heap::allocate(std::size_t bytes, site where) {
    pool_->scavenge();
    const block_shape shape{pool_->size_class(bytes)};
    if (auto reused = reuse(shape)) return reused;
    if (!make_room(shape.bytes)) pool_->reserve(shape.bytes);
    return create(shape, where);
}

std::shared_ptr<void> host_heap::stage_for(const void* data, std::size_t bytes) {
    if (!pinning_ || !pool_->enabled() || pinning_->contains(data)) return nullptr;
    pool_->scavenge();
    const std::uint64_t transferred_before = bytes_transferred_.fetch_add(bytes);
    const block_shape shape{pool_->size_class(bytes)};
    if (auto reused = reuse(shape)) return reused;

    // Pinning takes as long as several transfers, so it has to look as if more will follow.
    if (transferred_before < 2 * bytes || shape.bytes > pool_->statistics().budget / 4) return nullptr;
    try {
        return make_room(shape.bytes) ? create(shape, {}) : nullptr;
    } catch (const error&) {
        return nullptr;  // The transfer works without.
    }
}

bool host_heap::is_pinned(const void* data) const { return pinning_ && pinning_->contains(data); }

/// Reserves bytes within the budget, if freeing idle blocks allows it.
bool host_heap::make_room(std::size_t bytes) {
    while (!pool_->try_reserve(bytes)) {
        if (!pool_->evict_oldest(any_block)) return false;
    }
    return true;
}

std::shared_ptr<void> host_heap::reuse(const block_shape& shape) {
    block_pool::loan reused = pool_->take_newest(shape, any_block);
    while (reused && pool_->has_excess() && pool_->evict_oldest(any_block)) continue;
    return reused ? lend(std::move(reused)) : nullptr;
}

std::shared_ptr<void> host_heap::create(const block_shape& shape, site where) {
    return lend(pool_->create(shape, [&]() -> std::unique_ptr<block> {
        if (pinning_) return std::make_unique<pinned_block>(pinning_, shape.bytes, where);
        return std::make_unique<plain_block>(shape.bytes, where);
    }));
}

std::shared_ptr<void> host_heap::lend(block_pool::loan taken) {
    auto* const lent = static_cast<host_block*>(taken.release());
    return {lent->address,
            [pool = pool_, lent](void* /*address*/) { pool->give_back(block_pool::loan{lent}); }};
}

std::shared_ptr<void> allocate_host(const context& owner, std::size_t count, std::size_t element_size,
                                    site where) {
    engine& core = *require(owner, "context", where)->core;
    core.require_open(where);
    const std::size_t bytes = allocation_size(core, "host array", count, element_size, where);
    if (bytes == 0) return nullptr;
    return core.device_memory.with_enough_memory([&] { return core.host_memory.allocate(bytes, where); });
}

void throw_out_of_host_memory(std::size_t bytes, site where) {
    throw error(errc::out_of_memory, "out of host memory for " + std::to_string(bytes) + " bytes", where);
}

std::shared_ptr<void> plain_memory(std::size_t bytes, site where, std::size_t alignment) {
    const std::align_val_t step{alignment};
    void* const memory = operator new(bytes, step, std::nothrow);
    if (!memory) throw_out_of_host_memory(bytes, where);
    return {memory, [step](void* unused) { operator delete(unused, step); }};
}

void copy_in_parallel(worker_pool& workers, void* target, const void* source, std::size_t bytes) {
    static constexpr std::size_t piece = std::size_t{512} << 10;
    static const std::size_t most_threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 4U);

    // Pieces go to whoever comes first, so the caller never waits for a thread to start.
    struct progress {
        std::atomic<std::size_t> claimed = 0;
        // Waiting on an atomic can miss its wake-up with MinGW-w64's GCC 12.
        std::mutex mutex;
        std::condition_variable all_copied;
        std::size_t copied = 0;
    };
    const auto shared = std::make_shared<progress>();
    const auto copy_pieces = [=] {
        for (std::size_t start = 0; (start = shared->claimed.fetch_add(piece)) < bytes;) {
            const std::size_t count = std::min(piece, bytes - start);
            std::memcpy(static_cast<std::byte*>(target) + start,
                        static_cast<const std::byte*>(source) + start, count);
            const std::lock_guard lock{shared->mutex};
            shared->copied += count;
            if (shared->copied == bytes) shared->all_copied.notify_one();
        }
    };

    worker_pool::task_may_block();
    const std::size_t threads = std::min(most_threads, bytes / (2 * piece));
    for (std::size_t helper = 1; helper < threads; ++helper) workers.post(copy_pieces);
    copy_pieces();
    std::unique_lock lock{shared->mutex};
    shared->all_copied.wait(lock, [&] { return shared->copied == bytes; });
}

}  // namespace cleat::detail
