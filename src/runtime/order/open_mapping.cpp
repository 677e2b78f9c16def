#include "runtime/states.hpp"

namespace cleat::detail {

open_mapping::open_mapping(engine& owner, std::vector<region> mapped, site caller)
    : event_state(owner.dispatcher),
      regions(std::move(mapped)),
      where(caller),
      engine_(owner.shared_from_this()) {
    note_this_thread();
}

void open_mapping::record(engine_lock& lock, command_kind kind, std::shared_ptr<command_event> observer) {
    const auto self = std::static_pointer_cast<open_mapping>(shared_from_this());
    if (kind == command_kind::map) {
        map = std::move(observer);
        ++engine_->open_mappings;
        for (const region& part : regions) part.memory->own_track->mappings.emplace_back(self, part.use);
    } else if (map) {
        lock.release_later(std::exchange(map, nullptr));
        --engine_->open_mappings;
        for (const region& part : regions) {
            std::erase_if(part.memory->own_track->mappings,
                          [&](const auto& entry) { return entry.first == self; });
        }
        lock.settle_later(self);
    }
}

void open_mapping::note_this_thread() noexcept {
    if (is_used_by_this_thread()) return;
    for (auto& user : users_) {
        std::thread::id nobody;
        if (user.compare_exchange_strong(nobody, std::this_thread::get_id())) return;
    }
    users_.back() = std::this_thread::get_id();
}

bool open_mapping::is_used_by_this_thread() const noexcept {
    const std::thread::id self = std::this_thread::get_id();
    return std::ranges::any_of(
        users_, [&](const auto& user) { return user.load(std::memory_order_relaxed) == self; });
}

prerequisites open_mapping::needs() {
    prerequisites result{.is_callers = is_used_by_this_thread(), .hindrance = {{"mapping", "let go", where}}};
    if (result.is_callers) result.threads.push_back(std::this_thread::get_id());
    const engine_lock lock{*engine_};
    if (map) result.events.push_back(map);
    return result;
}

std::vector<access> open_mapping::accesses() const {
    std::vector<access> result;
    result.reserve(regions.size());
    for (const region& part : regions)
        result.emplace_back(part.memory->whole(part.use)).has_gaps = part.may_stay_unwritten;
    return result;
}

void open_mapping::enqueue_map(const submission& to) {
    cl_event* const sole_event = regions.size() == 1 ? to.event : nullptr;
    try {
        for (region& part : regions) {
            const cl_map_flags flags = part.use == mode::read ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
            cl_int status = CL_SUCCESS;
            void* address =
                clEnqueueMapBuffer(to.queue, part.memory->native.get(), CL_FALSE, flags, 0,
                                   part.memory->bytes, to.wait_count, to.wait_list, sole_event, &status);
            check(status, "clEnqueueMapBuffer", where);
            part.address = address;
        }
        if (!sole_event) marker_enqueuer(where)({to.queue, 0, nullptr, to.event});
    } catch (const error&) {
        if (!regions.empty() && regions.front().address) enqueue_unmap({to.queue, 0, nullptr, nullptr});
        throw;
    }
}

void open_mapping::enqueue_unmap(const submission& to) {
    const bool is_sole = regions.size() == 1 && regions.front().address;
    if (!is_sole) {
        check(clEnqueueBarrierWithWaitList(to.queue, to.wait_count, to.wait_list, nullptr),
              "clEnqueueBarrierWithWaitList", where);
    }
    for (region& part : regions) {
        if (!part.address) continue;
        check(clEnqueueUnmapMemObject(to.queue, part.memory->native.get(), part.address, to.wait_count,
                                      to.wait_list, is_sole ? to.event : nullptr),
              "clEnqueueUnmapMemObject", where);
        part.address = nullptr;
    }
    if (!is_sole) marker_enqueuer(where)({to.queue, 0, nullptr, to.event});
}

}  // namespace cleat::detail
