#include "runtime/states.hpp"

namespace cleat::detail {
namespace {

const dependency_tracker& tracker_of(const block& idle) {
    return *static_cast<const device_block&>(idle).object.allocation;
}

std::shared_ptr<memory_state> lend_object(block_pool::loan taken) {
    return {&static_cast<device_block*>(taken.release())->object, [](memory_state* back) {
                back->core->device_memory.pool().give_back(block_pool::loan{back->heap_block});
            }};
}

std::size_t default_budget(const device& target, const device_traits& traits) {
    return target.info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 4 * (traits.shares_host_memory ? 2 : 3);
}

}  // namespace

device_heap::device_heap(engine& owner, const heap_options& options)
    : engine_(owner),
      pool_(std::make_shared<block_pool>(
          options, options.device_budget.value_or(default_budget(owner.target, owner.traits)),
          owner.traits.largest_allocation)) {
    owner.on_closing = [this] { moves_.finish(); };
    owner.on_closed = [this] { arrays_.close(); };
}

std::shared_ptr<memory_state> device_heap::allocate(const queue_state& queue, const block_shape& shape,
                                                    site where, const std::function<owned<cl_mem>()>& make) {
    engine_.require_open(where);
    pool_->scavenge();
    block_pool::loan taken = reuse_at_once(queue, shape);
    if (!taken) {
        arrays_.give_way_to(shape.bytes, where);
        taken = reuse_or_reserve(queue, shape);
    }
    return lend_object(taken ? std::move(taken) : create_block(shape, make));
}

block_pool::loan device_heap::create_block(const block_shape& shape,
                                           const std::function<owned<cl_mem>()>& make) {
    return pool_->create(shape, [&] {
        auto made = std::make_unique<device_block>();
        memory_state& object = made->object;
        object.core = engine_.shared_from_this();
        object.heap_block = made.get();
        object.native = with_enough_memory(make);
        object.bytes = shape.bytes;
        start_tracking(object, false);
        return made;
    });
}

/// A short cut for the temporaries of a loop. It needs no lock of the engine's, since nothing else can
/// reach an idle block, and it does not ask how far any queue has got.
block_pool::loan device_heap::reuse_at_once(const queue_state& queue, const block_shape& shape) {
    if (pool_->has_excess()) return nullptr;
    block_pool::loan reused = pool_->take_newest(
        shape, [&](const block& idle) { return tracker_of(idle).last_if_only_on(queue) != nullptr; });
    if (!reused) return nullptr;
    auto& memory = static_cast<device_block&>(*reused);
    keep_latest(memory.former_users, *memory.object.allocation->last_if_only_on(queue));
    return reused;
}

/// Gives an idle block, or else null and a reservation for a new one.
block_pool::loan device_heap::reuse_or_reserve(const queue_state& queue, const block_shape& shape) {
    engine_lock lock{engine_};
    const auto renewed = [&](block_pool::loan reused) {
        auto& memory = static_cast<device_block&>(*reused);
        memory.former_users.clear();
        memory.object.allocation->add_unfinished(memory.former_users);
        // While commands still use it, they account for it in a backlog.
        if (memory.former_users.empty()) memory.object.allocation->renew_first_use();
        if (pool_->has_excess()) shed_excess(lock);
        return reused;
    };
    const auto costs_no_wait = [&](const block& idle) { return tracker_of(idle).precedes(queue); };

    while (true) {
        if (auto reused = pool_->take_newest(shape, costs_no_wait)) return renewed(std::move(reused));

        const bool may_grow = pool_->try_reserve(shape.bytes);
        std::vector<point> users;
        auto busy = pool_->take_oldest(shape, [&](const block& idle) {
            tracker_of(idle).add_unfinished(users);
            return !may_grow;
        });
        if (busy) return renewed(std::move(busy));
        if (may_grow) {
            // Nothing else may ever ask whether they have ended, and the heap would grow on.
            for (const point& user : users) engine_.completions.keep_an_eye_on(lock, user);
            return nullptr;
        }

        // Releasing a block that commands still use would free nothing.
        auto evicted = pool_->evict_oldest([&](const block& idle) {
            tracker_of(idle).add_unfinished(users);
            return users.empty();
        });
        if (!evicted && users.empty()) {
            pool_->reserve(shape.bytes);
            return nullptr;
        }
        for (const point& user : users) engine_.completions.wait_until_ended(lock, user);
        lock.unlock();
        evicted.reset();
        lock.lock();
    }
}

/// Frees what is idle beyond the budget, as far as that needs no wait.
void device_heap::shed_excess(engine_lock& lock) {
    std::vector<point> users;
    const auto is_finished = [&](const block& idle) {
        tracker_of(idle).add_unfinished(users);
        return users.empty();
    };
    while (pool_->has_excess()) {
        auto evicted = pool_->evict_oldest(is_finished);
        if (!evicted) break;
        lock.release_later(std::move(evicted));
    }
    // Nothing else may ever ask whether they have ended.
    for (const point& user : users) engine_.completions.keep_an_eye_on(lock, user);
}

void device_heap::reclaim() {
    arrays_.give_way_entirely();
    engine_lock lock{engine_};
    reclaim(lock);
}

void device_heap::reclaim(engine_lock& lock) {
    // The driver frees a released buffer only when its commands have ended.
    std::vector<point> tails;
    tails.reserve(engine_.queues().size());
    for (const auto& queue : engine_.queues()) tails.push_back({queue, queue->submitted()});
    for (const point& tail : tails) engine_.completions.wait_until_ended(lock, tail);

    lock.unlock();
    trim_both_heaps();
    lock.lock();
}

void device_heap::trim_both_heaps() {
    pool_->trim();
    engine_.host_memory.pool().trim();
}

bool may_lack_memory(const error& problem) {
    const std::string_view call = problem.call();
    const cl_int status = problem.status();
    return (call.starts_with("clCreate") || call.starts_with("clEnqueue")) &&
           (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
            status == CL_OUT_OF_RESOURCES);
}

void device_heap::explain_lack_of_memory(const error& problem) const {
    // That code has other causes as well, such as a kernel that needs too many registers.
    if (!may_lack_memory(problem) || problem.status() == CL_OUT_OF_RESOURCES) return;
    const auto in_use = [](block_pool& heap) { return std::to_string(heap.statistics().bytes_in_use); };
    throw error(errc::out_of_memory,
                "out of memory on " + engine_.target.name() +
                    ", even with all idle memory freed (the heaps have " + in_use(*pool_) +
                    " bytes in use on the device and " + in_use(engine_.host_memory.pool()) + " on the host)",
                problem.where(), problem.status(), problem.call());
}

}  // namespace cleat::detail
