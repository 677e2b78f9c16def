// The engine: the heap of buffers and images, and running out of memory.
//
// A block keeps its `dependency_tracker` from one owner to the next, so the new owner's commands wait for the
// old one's as for any others. The choice of a block only decides how often that happens. Held commands keep
// their buffers, so an idle block has no held users.
#include "runtime/states.hpp"

namespace cleat::detail {
namespace {

const dependency_tracker& tracker_of(const block& idle) {
    return *static_cast<const device_block&>(idle).object.allocation;
}

std::shared_ptr<memory_state> lend_object(block_pool::loan taken) {
    return {&static_cast<device_block*>(taken.release())->object, [](memory_state* back) {
                back->core->device_heap->give_back(block_pool::loan{back->heap_block});
            }};
}

}  // namespace

std::shared_ptr<memory_state> engine::allocate(const queue_state& line, const block_shape& shape, site where,
                                               const std::function<owned<cl_mem>()>& make) {
    require_open(where);
    device_heap->scavenge();
    block_pool::loan taken = reuse_at_once(line, shape);
    if (!taken) taken = reuse_or_reserve(line, shape);
    return lend_object(taken ? std::move(taken) : create_block(shape, make));
}

block_pool::loan engine::create_block(const block_shape& shape, const std::function<owned<cl_mem>()>& make) {
    return device_heap->create(shape, [&] {
        auto made = std::make_unique<device_block>();
        memory_state& object = made->object;
        object.core = shared_from_this();
        object.heap_block = made.get();
        object.native = with_enough_memory(make);
        object.bytes = shape.bytes;
        start_tracking(object, false);
        return made;
    });
}

/// A short cut for the temporaries of a loop. It needs no lock of the engine's, since nothing else can
/// reach an idle block, and it does not ask how far any queue has got.
block_pool::loan engine::reuse_at_once(const queue_state& line, const block_shape& shape) {
    if (device_heap->has_excess()) return nullptr;
    block_pool::loan reused = device_heap->take_newest(
        shape, [&](const block& idle) { return tracker_of(idle).last_if_only_on(line) != nullptr; });
    if (!reused) return nullptr;
    auto& memory = static_cast<device_block&>(*reused);
    keep_latest(memory.former_users, *memory.object.allocation->last_if_only_on(line));
    return reused;
}

/// Gives an idle block, or else null and a reservation for a new one.
block_pool::loan engine::reuse_or_reserve(const queue_state& line, const block_shape& shape) {
    guard lock{*this};
    const auto renewed = [&](block_pool::loan reused) {
        auto& memory = static_cast<device_block&>(*reused);
        memory.former_users.clear();
        memory.object.allocation->add_unfinished(memory.former_users);
        // While commands still use it, they account for it in a backlog.
        if (memory.former_users.empty()) memory.object.allocation->renew_first_use();
        if (device_heap->has_excess()) shed_excess(lock);
        return reused;
    };
    const auto costs_no_wait = [&](const block& idle) { return tracker_of(idle).precedes(line); };

    while (true) {
        if (auto reused = device_heap->take_newest(shape, costs_no_wait)) return renewed(std::move(reused));

        const bool may_grow = device_heap->try_reserve(shape.bytes);
        std::vector<point> users;
        auto busy = device_heap->take_oldest(shape, [&](const block& idle) {
            tracker_of(idle).add_unfinished(users);
            return !may_grow;
        });
        if (busy) return renewed(std::move(busy));
        if (may_grow) {
            // Nothing else may ever ask whether they have ended, and the heap would grow on.
            for (const point& user : users) keep_an_eye_on(lock, user);
            return nullptr;
        }

        // Releasing a block that commands still use would free nothing.
        auto evicted = device_heap->evict_oldest([&](const block& idle) {
            tracker_of(idle).add_unfinished(users);
            return users.empty();
        });
        if (!evicted && users.empty()) {
            device_heap->reserve(shape.bytes);
            return nullptr;
        }
        for (const point& user : users) wait_until_ended(lock, user);
        lock.unlock();
        evicted.reset();
        lock.lock();
    }
}

/// Frees what is idle beyond the budget, as far as that needs no wait.
void engine::shed_excess(guard& lock) {
    std::vector<point> users;
    const auto is_finished = [&](const block& idle) {
        tracker_of(idle).add_unfinished(users);
        return users.empty();
    };
    while (device_heap->has_excess()) {
        auto evicted = device_heap->evict_oldest(is_finished);
        if (!evicted) break;
        lock.to_release_.emplace_back(std::move(evicted));
    }
    // Nothing else may ever ask whether they have ended.
    for (const point& user : users) keep_an_eye_on(lock, user);
}

void engine::keep_an_eye_on(guard& lock, const point& command) {
    queue_state& line = *command.line;
    if (line.marked() < command.number && !try_mark_tail(line)) return;
    line.wanted = std::max(line.wanted, command.number);
    tend(lock, line);
}

void engine::wait_until_ended(guard& lock, const point& command) {
    queue_state& line = *command.line;
    if (command.number <= line.completed) return;
    if (line.marked() < command.number) mark_tail(line, {});
    advance(lock, line, command.number);
}

void engine::reclaim(guard& lock) {
    // The driver frees a released buffer only when its commands have ended.
    std::vector<point> tails;
    tails.reserve(lines_.size());
    for (const auto& line : lines_) tails.push_back({line, line->submitted});
    for (const point& tail : tails) wait_until_ended(lock, tail);

    lock.unlock();
    trim();
    lock.lock();
}

void engine::trim() {
    device_heap->trim();
    host_memory.pool().trim();
}

bool may_lack_memory(const error& problem) {
    const std::string_view call = problem.call();
    const cl_int status = problem.status();
    return (call.starts_with("clCreate") || call.starts_with("clEnqueue")) &&
           (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
            status == CL_OUT_OF_RESOURCES);
}

void engine::explain_lack_of_memory(const error& problem) const {
    // That code has other causes as well, such as a kernel that needs too many registers.
    if (!may_lack_memory(problem) || problem.status() == CL_OUT_OF_RESOURCES) return;
    const auto in_use = [](block_pool& heap) { return std::to_string(heap.statistics().bytes_in_use); };
    throw error(errc::out_of_memory,
                "out of memory on " + target.name() + ", even with all idle memory freed (the heaps have " +
                    in_use(*device_heap) + " bytes in use on the device and " + in_use(host_memory.pool()) +
                    " on the host)",
                problem.where(), problem.status(), problem.call());
}

}  // namespace cleat::detail
