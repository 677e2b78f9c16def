#include "check/process/stack_cache.hpp"

#include <bit>

namespace cleat::intercept {
namespace {

using model::address_of;

constexpr std::size_t most_cached_frames = 1 << 16;

std::uint64_t key_of(Entrance entrance) {
    // The three products don't depend on each other, so they take the time of one.
    const std::uint64_t key = (address_of(entrance.call) * 0x9e37'79b9'7f4a'7c15) +
                              (address_of(entrance.frame) * 0xc2b2'ae3d'27d4'eb4f) +
                              (return_address(entrance.frame) * 0x1656'67b1'9e37'79f9);
    return std::rotl(key, 32);
}

}  // namespace

const StackCache::Node* StackCache::root(Entrance entrance) const {
    const auto found = roots_.find(key_of(entrance));
    return found == roots_.end() ? nullptr : &nodes_[found->second];
}

std::uint32_t StackCache::caller_of(const Node& node, std::uintptr_t address) const {
    std::uint32_t caller = node.first_caller;
    while (caller != 0 && nodes_[caller].address != address) caller = nodes_[caller].sibling;
    return caller;
}

model::SiteId StackCache::search(Entrance entrance) {
    const Node* node = root(entrance);
    if (!node) return 0;
    const std::uintptr_t caller = return_address(entrance.frame);
    Recent& recent = recent_[place_of(entrance, caller)];
    recent.entrance = entrance;
    recent.caller = caller;
    recent.slots.clear();
    for (; node->next_slot; node = &nodes_[caller_of(*node, *node->next_slot)])
        recent.slots.emplace_back(node->next_slot, *node->next_slot);
    if (node->site == 0) recent.entrance = {};
    return recent.site = node->site;
}

model::FrameMark StackCache::frame_holding(Entrance entrance, std::uint64_t address) const {
    const Node* node = address >= address_of(entrance.frame) ? root(entrance) : nullptr;
    std::uint64_t bottom = address_of(entrance.frame);
    model::FrameMark mark;
    for (; node && node->next_slot; node = &nodes_[caller_of(*node, *node->next_slot)]) {
        if (bottom <= address && address < node->top) {
            mark = {address_of(node->next_slot), *node->next_slot, without_signature(node->address) - 1,
                    bottom, node->top};
        }
        bottom = node->top;
    }
    if (mark.slot != 0) mark.outermost = bottom;
    return mark;
}

void StackCache::add(Entrance entrance, const Stack& stack, model::SiteId site) {
    if (stack.empty() || stack.front().stack_pointer != address_of(entrance.frame) ||
        stack.front().address != return_address(entrance.frame))
        return;
    if (std::ranges::any_of(stack, [](const UnwoundFrame& frame) { return !frame.slot; })) return;
    if (nodes_.size() > most_cached_frames) *this = {};

    const auto add_node = [&](std::uintptr_t address) {
        nodes_.push_back({address});
        return static_cast<std::uint32_t>(nodes_.size() - 1);
    };
    std::uint32_t& known_root = roots_[key_of(entrance)];
    if (known_root == 0) known_root = add_node(stack.front().address);

    std::uint32_t at = known_root;
    for (const UnwoundFrame& frame : std::span{stack.data(), stack.size()}.subspan(1)) {
        // A frame of varying size has moved its slot.
        if (std::exchange(nodes_[at].next_slot, frame.slot) != frame.slot) nodes_[at].first_caller = 0;
        nodes_[at].top = frame.stack_pointer;
        std::uint32_t caller = caller_of(nodes_[at], *frame.slot);
        if (caller == 0) {
            caller = add_node(*frame.slot);
            nodes_[caller].sibling = std::exchange(nodes_[at].first_caller, caller);
        }
        at = caller;
    }
    nodes_[at].next_slot = nullptr;
    nodes_[at].site = site;
}

}  // namespace cleat::intercept
