#include "replica.hpp"

#include "runtime/transit/outlook.hpp"

#include <numeric>

namespace cleat::detail {
namespace {

std::size_t step_of_sub_buffers(const memory_state& block) {
    if (!block.core->device_memory.arrays().has_sub_buffers) return 0;
    const std::size_t alignment = block.core->traits.sub_buffer_alignment;
    return alignment / std::gcd(alignment, block.element_size);
}

}  // namespace

replica::replica(array_state& array, stretch room, std::shared_ptr<memory_state> block)
    : owner(array),
      elements(room),
      whole_(wrap<memory_handle>(std::move(block))),
      step_(step_of_sub_buffers(memory())) {}

const memory_handle& replica::sub_buffer(stretch part, site where) {
    if (const auto known = views_.find(part); known != views_.end()) return known->second;
    auto made = slice_buffer(whole_, part.begin - elements.begin, part.size(), where);
    return views_.emplace(part, wrap<memory_handle>(std::move(made))).first->second;
}

access replica::access_to(stretch part, mode use, site where) {
    // Some drivers cannot free a sub-buffer before its parent.
    constexpr std::size_t most_views_for_moves = 16;

    stretch chosen = elements;
    // Without any, all commands use the whole block, and stay on the engine's short cut.
    if (!views_.empty()) {
        const stretch tight{part.begin - ((part.begin - elements.begin) % step_), part.end};
        // In a wider one, the move could wait behind a gate that has nothing to do with its elements.
        if (views_.contains(tight) || views_for_moves_++ < most_views_for_moves || has_held_users()) {
            chosen = tight;
        } else {
            for (const auto& [shown, view] : views_) {
                if (shown.contains(part) && shown.size() < chosen.size()) chosen = shown;
            }
        }
    }
    memory_state& buffer = *state_of(view_of(chosen, where));
    return {&buffer, offset_of(part.begin) - buffer.offset, offset_of(part.end) - buffer.offset, use};
}

void replica::trim_views() {
    // The engine looks at each for every command.
    constexpr std::size_t most_views = 256;
    if (views_.size() > most_views) views_.clear();
}

void replica::review_moves() {
    std::erase_if(moves_, [&](const event_ptr& move) {
        if (!move->ended()) return false;
        has_missed_move_ |= move->failed() != nullptr;
        return true;
    });
}

bool replica::has_held_users() const {
    held_users users;
    users.add(memory(), mode::update);
    return !users.empty();
}

bool replica::is_sound() const {
    held_users writers;
    writers.add(memory(), mode::read);
    const engine_lock lock{core()};
    return writers.empty() && !memory().allocation->tainted();
}

replica& replica_set::add(array_state& array, stretch room, std::shared_ptr<memory_state> block) {
    sizes_.insert(room.size());
    return by_begin_
        .emplace(std::piecewise_construct, std::tuple{room.begin},
                 std::forward_as_tuple(array, room, std::move(block)))
        ->second;
}

void replica_set::remove(replica& gone) {
    sizes_.erase(sizes_.find(gone.elements.size()));
    auto entry = by_begin_.lower_bound(gone.elements.begin);
    while (&entry->second != &gone) ++entry;
    by_begin_.erase(entry);
}

replica* replica_set::find(stretch part) {
    replica* largest = nullptr;
    for (auto next = by_begin_.upper_bound(part.begin); next != by_begin_.begin();) {
        replica& one = (--next)->second;
        if (one.elements.begin + *sizes_.begin() < part.end) break;
        if (one.can_show(part) && (!largest || one.elements.size() > largest->elements.size()))
            largest = &one;
    }
    return largest;
}

std::vector<replica*> replica_set::overlapping(stretch part) {
    std::vector<replica*> found;
    for (auto next = by_begin_.lower_bound(part.end); next != by_begin_.begin();) {
        replica& one = (--next)->second;
        if (one.elements.begin + *sizes_.begin() <= part.begin) break;
        if (one.elements.overlaps(part)) found.push_back(&one);
    }
    return found;
}

}  // namespace cleat::detail
