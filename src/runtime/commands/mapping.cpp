#include "mapping.hpp"

namespace cleat {
namespace detail {
namespace {

event issue_map(const queue_view& queue, const std::shared_ptr<open_mapping>& open) {
    const std::vector<access> accesses = open->accesses();
    return queue.issue({.kind = command_kind::map,
                        .where = open->where,
                        .accesses = accesses,
                        .enqueue = [open](const submission& to) { open->enqueue_map(to); },
                        .mapping = open.get()});
}

}  // namespace

mapping_state::mapping_state(const queue_view& queue, std::vector<open_mapping::region> regions, site where)
    : lease(queue.lease),
      open(std::make_shared<open_mapping>(queue.core(), std::move(regions), where)),
      mapped(issue_map(queue, open)) {
    ++existing_;
}

mapping_state::mapping_state(std::shared_ptr<queue_lease> queue, site where)
    : lease(std::move(queue)),
      open(std::make_shared<open_mapping>(*lease->core, std::vector<open_mapping::region>{}, where)) {
    ++existing_;
}

mapping_state::~mapping_state() {
    try {
        unmap();
    } catch (...) {
        for (const open_mapping::region& part : open->regions) {
            if (part.memory->heap_block) part.memory->heap_block->reusable = false;  // It is still mapped.
        }
        lease->core->dispatcher->notify(std::current_exception());
    }
    engine_lock lock{*lease->core};
    open->record(lock, command_kind::unmap, nullptr);
    --existing_;
}

void mapping_state::unmap() {
    if (!mapped || (last_use.empty() && !open->regions.front().address)) return;
    open->note_this_thread();
    const std::vector<access> accesses = open->accesses();
    command what{.kind = command_kind::unmap,
                 .where = open->where,
                 .accesses = accesses,
                 .enqueue = [kept = open](const submission& to) { kept->enqueue_unmap(to); },
                 .after = last_use,
                 .mapping = open.get()};
    try {
        lease->core->device_memory.with_enough_memory(
            [&] { return lease->core->issue(*lease->queue, what); });
    } catch (const error& problem) {
        if (problem.kind() != errc::closed) throw;
        // Some drivers never free a mapped buffer. The queue is idle, and nothing else would wait for this.
        for (const event& use : last_use) state_of(use)->wait(std::nullopt, open->where);
        open->enqueue_unmap({lease->queue->native.get(), 0, nullptr, nullptr});
        check(clFinish(lease->queue->native.get()), "clFinish", open->where);
    }
}

void* mapped_address(const mapping_state* state) noexcept {
    if (!state || !state->mapped) return nullptr;
    state->open->note_this_thread();
    return state->open->regions.front().address;
}

std::size_t mapped_bytes(const mapping_state* state) noexcept {
    return state && state->mapped ? state->open->regions.front().memory->bytes : 0;
}

}  // namespace detail

std::shared_ptr<detail::mapping_state> queue::map_buffer(const memory_handle& target, detail::mode use,
                                                         site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(target, "buffer", where);
    std::vector<open_mapping::region> regions;
    if (object.bytes == 0) return std::make_shared<mapping_state>(state.lease, where);
    regions.push_back({object.shared_from_this(), use});
    auto result = std::make_shared<mapping_state>(state, std::move(regions), where);
    state.complete(result->mapped, where);
    return result;
}

}  // namespace cleat
