// Call stacks, at a cost that allows one for every call.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <span>
#include <vector>

#include "check/model/host.hpp"
#include "platform/cpu.hpp"
#include "platform/unwind.hpp"

namespace cleat::intercept {

using namespace platform;

/// Where a call entered the checker.
struct Entrance {
    const char* call = nullptr;   ///< Its address stands for the function.
    const void* frame = nullptr;  ///< The caller's stack pointer: __builtin_dwarf_cfa() of the entry.
};

/// One thread's known stacks, as a tree of return addresses.
///
/// Given the stack pointer and a return address, the next return address always lies in the same
/// slot. So a known stack is recognized by reading its slots again, some fifty times faster than unwinding.
class StackCache {
public:
    /// 0 if the stack is new.
    [[gnu::always_inline]] model::SiteId find(Entrance entrance) {
        const std::uintptr_t caller = return_address(entrance.frame);
        const Recent& recent = recent_[place_of(entrance, caller)];
        if (recent.entrance.frame != entrance.frame || recent.entrance.call != entrance.call ||
            recent.caller != caller)
            return search(entrance);
        for (const auto& [slot, address] : recent.slots) {
            if (*slot != address) return search(entrance);
        }
        return recent.site;
    }
    void add(Entrance entrance, const Stack& stack, model::SiteId site);

    /// The frame of the current, known stack that holds the address.
    model::FrameMark frame_holding(Entrance entrance, std::uint64_t address) const;

private:
    struct Node {
        std::uintptr_t address = 0;                 ///< As its slot holds it, with any signature.
        const std::uintptr_t* next_slot = nullptr;  ///< Null in the outermost frame.
        std::uintptr_t top = 0;                     ///< The stack pointer of the next frame.
        std::uint32_t first_caller = 0;
        std::uint32_t sibling = 0;
        model::SiteId site = 0;
    };

    /// A path through the tree, laid out so that its slots can be read with no step waiting for another.
    struct Recent {
        Entrance entrance;
        std::uintptr_t caller = 0;
        model::SiteId site = 0;
        std::vector<std::pair<const std::uintptr_t*, std::uintptr_t>> slots;
    };
    static constexpr std::size_t recent_count = 128;

    static std::size_t place_of(Entrance entrance, std::uintptr_t caller) {
        const std::uint64_t key = caller + model::address_of(entrance.frame);
        return ((key * 0x9e37'79b9'7f4a'7c15) >> 57) % recent_count;
    }

    [[gnu::noinline]] model::SiteId search(Entrance entrance);
    const Node* root(Entrance entrance) const;
    std::uint32_t caller_of(const Node& node, std::uintptr_t address) const;

    std::vector<Node> nodes_{1};  ///< Index 0 is "none".
    tsl::robin_map<std::uint64_t, std::uint32_t> roots_;
    std::array<Recent, recent_count> recent_;
};

}  // namespace cleat::intercept
