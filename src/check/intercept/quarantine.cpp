#include "check/intercept/quarantine.hpp"

#include <array>
#include <atomic>

#include "check/intercept/allocator.hpp"

namespace cleat::intercept::quarantine {
namespace {

using model::address_of;

// Drivers keep their handle 0, 8 or 16 bytes into a block. An entry is the handle rounded down to 16
// bytes, with its state in the low bits.
constexpr std::uintptr_t granule = 16;
enum State : std::uintptr_t { watched = 1, held_here = 2, held_before = 3 };

constexpr std::size_t largest_block = 16 << 10;

// Two handles can share an entry. The older one then leaves quarantine early.
constinit std::array<std::atomic<std::uintptr_t>, 1 << 16> entries{};
constinit std::atomic<bool> ever_watched = false;
constinit std::atomic<bool> ever_held = false;

std::uintptr_t rounded(std::uintptr_t address) { return address & ~(granule - 1); }

std::atomic<std::uintptr_t>& entry_for(std::uintptr_t address) {
    // The high bits keep the arenas of different threads, which are aligned alike, apart.
    return entries[((address / granule) + ((address >> 20) * 0x9e37)) % entries.size()];
}

void free_if_held(std::uintptr_t entry) {
    const std::uintptr_t state = entry % granule;
    if (state < held_here) return;
    free_now(reinterpret_cast<void*>(rounded(entry) - (state == held_before ? granule : 0)));
}

bool hold(void* block, std::uintptr_t handle, State state) {
    auto& entry = entry_for(handle);
    std::uintptr_t expected = handle | watched;
    if (entry.load(std::memory_order_relaxed) != expected) return false;
    const std::size_t size = block_size(block);
    if (size <= handle - address_of(block)) return false;
    if (size > largest_block) {
        entry.compare_exchange_strong(expected, 0);
        return false;
    }
    if (!ever_held.load(std::memory_order_relaxed)) ever_held = true;
    return entry.compare_exchange_strong(expected, handle | state);
}

}  // namespace

void watch(model::Handle handle) {
    const std::uintptr_t address = rounded(address_of(handle));
    ever_watched.store(true, std::memory_order_relaxed);
    auto& entry = entry_for(address);
    if (rounded(entry.load(std::memory_order_relaxed)) != address)
        free_if_held(entry.exchange(address | watched));
}

void let_go(model::Handle handle) {
    const std::uintptr_t address = rounded(address_of(handle));
    auto& entry = entry_for(address);
    if (rounded(entry.load(std::memory_order_relaxed)) == address) free_if_held(entry.exchange(0));
}

model::Host::Fate fate(model::Handle handle) {
    using enum model::Host::Fate;
    const std::uintptr_t address = rounded(address_of(handle));
    const std::uintptr_t entry = entry_for(address);
    if (rounded(entry) != address || !ever_held) return unknown;
    return entry % granule == watched ? kept_by_driver : freed;
}

bool takes(void* block) {
    const std::uintptr_t address = address_of(block);
    if (!ever_watched.load(std::memory_order_relaxed) || address % granule != 0) return false;
    return hold(block, address, held_here) || hold(block, address + granule, held_before);
}

}  // namespace cleat::intercept::quarantine
