#include "check/intercept/quarantine.hpp"

#include <array>
#include <atomic>

#include "check/intercept/allocator.hpp"

namespace cleat::intercept::quarantine {
namespace {

using model::address_of;
constexpr auto relaxed = std::memory_order_relaxed;

// Drivers keep their handle 0, 8 or 16 bytes into a block. An entry is the handle rounded down to 16
// bytes, with its state in the low bits. Two handles can share an entry; the older is then forgotten.
constexpr std::uintptr_t granule = 16;
enum State : std::uintptr_t { watched_event = 1, watched_other = 2, held = 3 };
constinit std::array<std::atomic<std::uintptr_t>, 1 << 16> entries{};
constinit std::atomic<bool> ever_watched = false;
constinit std::atomic<bool> ever_held = false;

/// The blocks that are held, oldest out first. Events come and go fastest, so they have their own.
struct Ring {
    std::atomic<std::uint32_t> next = 0;
    std::array<std::atomic<void*>, 1024> blocks{};
};
constinit std::array<Ring, 2> rings{};
constexpr std::size_t largest_block = 16 << 10;

std::uintptr_t rounded(std::uintptr_t address) { return address & ~(granule - 1); }

std::atomic<std::uintptr_t>& entry_for(std::uintptr_t address) {
    // The high bits keep the arenas of different threads, which are aligned alike, apart.
    return entries[((address / granule) + ((address >> 20) * 0x9e37)) % entries.size()];
}

void evict(void* block) {
    for (const std::uintptr_t handle : {address_of(block), address_of(block) + granule}) {
        if (entry_for(handle).load(relaxed) == (handle | held)) entry_for(handle).store(0, relaxed);
    }
    free_now(block);
}

bool hold(void* block, std::uintptr_t handle) {
    auto& entry = entry_for(handle);
    const std::uintptr_t state = entry.load(relaxed) ^ handle;
    if (state != watched_event && state != watched_other) return false;
    const std::size_t size = block_size(block);
    if (size != 0 && size <= handle - address_of(block)) return false;
    const bool fits = size != 0 && size <= largest_block;
    entry.store(fits ? handle | held : 0, relaxed);
    if (!fits) return false;

    if (!ever_held.load(relaxed)) ever_held = true;
    // The thread that would have freed this block frees the oldest instead, so the cost stays where it was.
    Ring& ring = rings[state - watched_event];
    if (void* oldest = ring.blocks[ring.next.fetch_add(1, relaxed) % ring.blocks.size()].exchange(block))
        evict(oldest);
    return true;
}

}  // namespace

void watch(model::Handle handle, bool is_event) {
    const std::uintptr_t address = rounded(address_of(handle));
    if (!ever_watched.load(relaxed)) ever_watched = true;
    entry_for(address).store(address | (is_event ? watched_event : watched_other), relaxed);
}

model::Host::Fate fate(model::Handle handle) {
    using enum model::Host::Fate;
    const std::uintptr_t address = rounded(address_of(handle));
    const std::uintptr_t entry = entry_for(address);
    if (rounded(entry) != address || !ever_held) return unknown;
    return entry % granule == held ? freed : kept_by_driver;
}

bool takes(void* block) {
    const std::uintptr_t address = address_of(block);
    if (!ever_watched.load(relaxed) || address % granule != 0) return false;
    return hold(block, address) || hold(block, address + granule);
}

}  // namespace cleat::intercept::quarantine
