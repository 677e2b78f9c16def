#include "check/process/quarantine.hpp"

#include <array>
#include <atomic>

#include "check/process/allocator.hpp"

namespace cleat::intercept::quarantine {
namespace {

using model::address_of;
constexpr auto relaxed = std::memory_order_relaxed;

// Drivers keep their handle 0, 8 or 16 bytes into a block, so handles are rounded down to 16 bytes.
constexpr std::uintptr_t granule = 16;

// Every free() looks here, so the table is dense: a cache line of it covers 1 KiB of the heap. An entry
// has the address's bits that its place doesn't give, then a state. Of two handles that share an entry,
// the older is forgotten.
constexpr std::uintptr_t bytes_per_entry = 64;
enum State : std::uint32_t { absent, watched_event, watched_other, held, state_count };
constinit std::array<std::atomic<std::uint32_t>, 1 << 16> entries{};
constinit std::atomic<bool> ever_watched = false;
constinit std::atomic<bool> ever_held = false;

/// The blocks that are held, oldest out first. Events come and go fastest, so they have their own.
struct Ring {
    std::atomic<std::uint32_t> next = 0;
    std::array<std::atomic<void*>, 1024> blocks{};
    std::array<std::atomic<std::uint32_t>, 1024> sizes{};
};
constinit std::array<Ring, 2> rings{};
constexpr std::size_t largest_block = 16 << 10;

class Entry {
public:
    explicit Entry(std::uintptr_t handle) {
        const std::uintptr_t lap = handle / bytes_per_entry / entries.size();
        // The lap keeps the arenas of different threads, which are aligned alike, apart.
        entry_ = &entries[((handle / bytes_per_entry) + (lap * 0x9e37)) % entries.size()];
        tag_ = static_cast<std::uint32_t>(((lap * bytes_per_entry) + (handle % bytes_per_entry)) / granule *
                                          state_count);
    }

    State state() const {
        const std::uint32_t state = entry_->load(relaxed) ^ tag_;
        return state < state_count ? static_cast<State>(state) : absent;
    }
    void set(State state) const { entry_->store(tag_ | state, relaxed); }

private:
    std::atomic<std::uint32_t>* entry_;
    std::uint32_t tag_;
};

void evict(void* block) {
    for (const Entry entry : {Entry{address_of(block)}, Entry{address_of(block) + granule}}) {
        if (entry.state() == held) entry.set(absent);
    }
    free_now(block);
}

bool hold(void* block, std::uintptr_t handle) {
    const Entry entry{handle};
    const State state = entry.state();
    if (state != watched_event && state != watched_other) return false;
    const std::size_t size = block_size(block);
    if (size != 0 && size <= handle - address_of(block)) return false;
    const bool fits = size != 0 && size <= largest_block;
    entry.set(fits ? held : absent);
    if (!fits) return false;

    if (!ever_held.load(relaxed)) ever_held = true;
    // The thread that would have freed this block frees the oldest instead, so the cost stays where it was.
    Ring& ring = rings[state - watched_event];
    const std::size_t place = ring.next.fetch_add(1, relaxed) % ring.blocks.size();
    ring.sizes[place].store(size, relaxed);
    if (void* oldest = ring.blocks[place].exchange(block)) evict(oldest);
    return true;
}

}  // namespace

void watch(model::Handle handle, bool is_event) {
    if (!ever_watched.load(relaxed)) ever_watched = true;
    Entry{address_of(handle)}.set(is_event ? watched_event : watched_other);
}

model::Host::Fate fate(model::Handle handle) {
    using enum model::Host::Fate;
    const State state = Entry{address_of(handle)}.state();
    if (state == absent || !ever_held) return unknown;
    return state == held ? freed : kept_by_driver;
}

bool holds(std::uint64_t address) {
    const Ring& ring = rings[watched_other - watched_event];
    for (std::size_t place = 0; place < ring.blocks.size(); ++place) {
        if (address - address_of(ring.blocks[place].load(relaxed)) < ring.sizes[place].load(relaxed))
            return true;
    }
    return false;
}

bool takes(void* block) {
    const std::uintptr_t address = address_of(block);
    if (!ever_watched.load(relaxed) || address % granule != 0) return false;
    return hold(block, address) || hold(block, address + granule);
}

}  // namespace cleat::intercept::quarantine
