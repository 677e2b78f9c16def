#include "check/process/heap_blocks.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>

namespace cleat::intercept::heap_blocks {
namespace {

using platform::address_of;
using platform::Range;
constexpr auto relaxed = std::memory_order_relaxed;

constexpr std::uint64_t granule = 32;
constexpr std::uint64_t stretch = 16 << 10;
constexpr std::uint64_t zone_bytes = 16 << 20;
constexpr std::uint64_t largest_block = (std::uint64_t{1} << 31) - 1;

/// Its pages are only touched where blocks are.
struct Zone {
    std::atomic<std::uint64_t> number;
    /// For a block that starts in a granule: twice its size, + 1 if it starts in the second half.
    std::array<std::atomic<std::uint32_t>, zone_bytes / granule> sizes;
    /// The start of the latest block to reach into each stretch.
    std::array<std::atomic<std::uint64_t>, zone_bytes / stretch> reaching;
};
constinit std::array<std::atomic<Zone*>, 8192> zones{};
constexpr std::size_t most_probes = 8;

Zone* new_zone(std::atomic<Zone*>& slot, std::uint64_t number) {
    const int saved_errno = errno;
    auto* zone = static_cast<Zone*>(mmap(nullptr, sizeof(Zone), PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    Zone* other = nullptr;
    if (zone != MAP_FAILED) {
        madvise(zone, sizeof(Zone), MADV_NOHUGEPAGE);
        zone->number = number;
        if (!slot.compare_exchange_strong(other, zone)) syscall(SYS_munmap, zone, sizeof(Zone));
    }
    errno = saved_errno;
    return slot;
}

[[gnu::always_inline]] inline Zone* zone_of(std::uint64_t address, bool may_add) {
    const std::uint64_t number = address / zone_bytes;
    for (std::size_t probe = 0; probe < most_probes; ++probe) {
        std::atomic<Zone*>& slot = zones[(number + (probe * 1021)) % zones.size()];
        Zone* zone = slot.load(std::memory_order_acquire);
        if (!zone && may_add) zone = new_zone(slot, number);
        if (!zone || zone->number.load(relaxed) == number) return zone;
    }
    return nullptr;
}

std::atomic<std::uint32_t>& entry_of(Zone& zone, std::uint64_t address) {
    return zone.sizes[address % zone_bytes / granule];
}

Range block_in_granule(Zone* zone, std::uint64_t address) {
    const std::uint32_t entry = zone ? entry_of(*zone, address).load(relaxed) : 0;
    const std::uint64_t start = (address / granule * granule) + (entry % 2 * (granule / 2));
    return {start, start + (entry / 2)};
}

/// A module that is bound past the checker can free a block unseen. The allocator's own size then differs.
bool is_still_allocated(Range block) {
    constexpr std::uint64_t flag_bits = 7;
    // A large block has pages of its own.
    const std::uint64_t most_slack = std::uint64_t{2} * getpagesize();
    const std::uint64_t chunk = reinterpret_cast<const std::uint64_t*>(block.begin)[-1] & ~flag_bits;
    return chunk > block.size() && chunk - block.size() < most_slack;
}

}  // namespace

void add(const void* block, std::size_t size) {
    const std::uint64_t start = address_of(block);
    Zone* zone = block && size <= largest_block ? zone_of(start, true) : nullptr;
    if (!zone) return;
    entry_of(*zone, start).store((size * 2) + (start / (granule / 2) % 2), relaxed);
    for (std::uint64_t at = ((start / stretch) + 1) * stretch; at < start + size; at += stretch) {
        if (at % zone_bytes == 0) zone = zone_of(at, true);
        if (!zone) return;
        zone->reaching[at % zone_bytes / stretch].store(start, relaxed);
    }
}

std::size_t remove(const void* block) {
    Zone* zone = zone_of(address_of(block), false);
    const std::size_t size = block_in_granule(zone, address_of(block)).size();
    if (size != 0) entry_of(*zone, address_of(block)).store(0, relaxed);
    return size;
}

Range around(std::uint64_t address) {
    Zone* zone = zone_of(address, false);
    if (!zone) return {};
    Range block;
    for (std::uint64_t at = address / granule * granule; block.empty() || block.begin > address;
         at -= granule) {
        block = block_in_granule(zone, at);
        if (at % stretch == 0) break;
    }
    if (block.empty() || block.begin > address) {
        const std::uint64_t start = zone->reaching[address % zone_bytes / stretch].load(relaxed);
        block = block_in_granule(zone_of(start, false), start);
    }
    return block.contains(address) && is_still_allocated(block) ? block : Range{};
}

}  // namespace cleat::intercept::heap_blocks
