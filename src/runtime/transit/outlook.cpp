#include "outlook.hpp"

#include <unordered_set>

namespace cleat::detail {

bool ends_unaided(std::vector<event_ptr> work, host_steps steps) {
    std::unordered_set<event_ptr> seen;
    while (!work.empty()) {
        const event_ptr next = std::move(work.back());
        work.pop_back();
        if (next->ended() || !seen.insert(next).second) continue;

        const bool is_step = next->is_host_step() && steps == host_steps::end;
        if (!is_step && !dynamic_cast<command_event*>(next.get()) &&
            !dynamic_cast<relayed_event*>(next.get()))
            return false;
        const prerequisites needs = next->needs();
        const bool needs_caller = std::ranges::count(needs.threads, std::this_thread::get_id()) > 0;
        if (is_step ? needs_caller : !needs.threads.empty()) return false;
        work.insert(work.end(), needs.events.begin(), needs.events.end());
    }
    return true;
}

void held_users::add(const memory_state& memory, std::size_t begin, std::size_t end, mode use) {
    const track part{begin, end};
    core_ = memory.core.get();
    const engine_lock lock{*core_};
    memory.allocation->find_held(part, use, nullptr, commands_);
    for (auto& mapping : memory.allocation->mappings_against(part, use))
        mappings_.push_back(std::move(mapping));
}

void held_users::add(const queue_view& queue) {
    core_ = &queue.core();
    queue_state& state = *queue.lease->queue;
    const engine_lock lock{*core_};
    if (state.has_held()) keep_latest(commands_, state.at(state.issued()));
}

std::optional<std::vector<event_ptr>> held_users::awaited() const {
    std::vector<event_ptr> events = mappings_;
    for (const point& command : commands_) {
        const prerequisites needs = core_->held.prerequisites_of(command);
        if (!needs.threads.empty()) return std::nullopt;
        events.insert(events.end(), needs.events.begin(), needs.events.end());
    }
    return events;
}

bool held_users::end_unaided() const {
    const auto events = awaited();
    return events && ends_unaided(*events);
}

}  // namespace cleat::detail
