#include "platform/linux/watched_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <span>

namespace cleat::platform::page_watch {
namespace {

struct Watch {
    /// 0 if the slot is vacant. It is the slot's index, modulo the number of slots.
    std::atomic<std::uint32_t> id = 0;
    std::atomic<bool> is_live = false;
    std::atomic<bool> has_key = false;
    bool shares_pages = false;
    bool misses_key = false;
    Region memory;
    Range pages;
    std::uint32_t site = 0;
    std::atomic<std::int64_t> steps = 0;
    std::atomic<std::int64_t> traps = 0;
    std::atomic<std::uint32_t> neighbours = 0;
};
constinit std::array<Watch, 256> slots{};
constinit std::atomic<std::size_t> slots_in_use = 0;
constinit std::uint32_t watches_made = 0;

// The first watches of a site may let enough neighbours through to outlast a printf. Later a loop must be
// quick.
constexpr std::uint32_t generous_neighbours_per_site = 20'000;
constexpr std::uint32_t least_neighbours_per_watch = 32;
constinit std::array<std::atomic<std::uint32_t>, 1021> neighbours_by_site{};

std::span<Watch> watches() { return {slots.data(), slots_in_use.load(std::memory_order_relaxed)}; }

Range pages_around(Range bytes) {
    const std::uint64_t page_size = getpagesize();
    return {bytes.begin / page_size * page_size, (bytes.end + page_size - 1) / page_size * page_size};
}

Range pages_inside(const Region& memory, std::uint64_t page_size = getpagesize()) {
    if (memory.rows * memory.slices != 1) return {};
    return {(memory.begin + page_size - 1) / page_size * page_size,
            memory.extent().end / page_size * page_size};
}

bool set_key(Range pages, int key) {
    return !pages.empty() && pkey_mprotect(reinterpret_cast<void*>(pages.begin), pages.size(),
                                           PROT_READ | PROT_WRITE, key) == 0;
}

/// Takes the key off those of the pages that none of the others needs.
void unmark(Range pages, std::span<Watch> others) {
    for (std::size_t i = 0; i < others.size() && !pages.empty(); ++i) {
        const Range needed = others[i].has_key ? others[i].pages.shared_with(pages) : Range{};
        if (needed.empty()) continue;
        unmark({pages.begin, needed.begin}, others.subspan(i + 1));
        pages.begin = needed.end;
    }
    set_key(pages, 0);
}

void exhaust(Watch& watch) {
    if (watch.has_key.exchange(false)) unmark(watch.pages, watches());
    if (watch.is_live.exchange(false)) --live_watches;
}

void vacate(Watch& watch) {
    exhaust(watch);
    watch.id = 0;
}

}  // namespace

std::uint32_t add_watch(const Region& memory, std::uint32_t site, Effort effort, int key) {
    auto* watch = std::ranges::find_if(slots, [](const Watch& slot) { return slot.id == 0; });
    if (watch == slots.end())
        watch = std::ranges::find_if(slots, [](const Watch& slot) { return !slot.is_live; });
    if (watch == slots.end()) return 0;
    watch->pages = effort.keys_shared_pages ? pages_around(memory.extent()) : pages_inside(memory);
    const bool has_key = key != 0 && effort.traps > 0 && set_key(watch->pages, key);
    // Judged as for pages of 4 KiB, so that larger ones hide no gap.
    constexpr std::uint64_t smallest_page = 4096;
    const bool is_keyable = effort.keys_shared_pages || !pages_inside(memory, smallest_page).empty();
    watch->misses_key = key == 0 && effort.traps > 0 && is_keyable;
    if (!has_key && effort.steps == 0) return 0;

    const auto index = static_cast<std::size_t>(watch - slots.begin());
    watch->memory = memory;
    watch->site = site;
    watch->shares_pages = effort.keys_shared_pages;
    watch->steps = effort.steps;
    watch->traps = effort.traps;
    watch->neighbours = 0;
    watch->has_key = has_key;
    watches_made = (watches_made % 0xFF'FFFF) + 1;
    watch->id = (watches_made * slots.size()) + index;
    watch->is_live = true;
    if (index >= slots_in_use) slots_in_use = index + 1;
    ++live_watches;
    return watch->id;
}

bool stands(std::uint32_t watch) { return slots[watch % slots.size()].id == watch; }

std::int64_t lift(std::uint32_t watch) {
    if (!stands(watch)) return 0;
    Watch& ended = slots[watch % slots.size()];
    vacate(ended);
    return std::max<std::int64_t>(ended.steps, 0);
}

void memory_ends(Range memory) {
    for (Watch& watch : watches()) {
        if (watch.id != 0 && watch.memory.extent().overlaps(memory)) vacate(watch);
    }
}

void remove_all_watches() {
    for (Watch& watch : watches()) vacate(watch);
}

std::uint32_t watch_at(std::uint64_t address) {
    for (const Watch& watch : watches()) {
        if (watch.is_live && watch.memory.extent().contains(address) && watch.memory.contains(address))
            return watch.id;
    }
    return 0;
}

Range extent_of(std::uint32_t watch) { return slots[watch % slots.size()].memory.extent(); }

bool spend_step() {
    bool is_afforded = false;
    for (Watch& watch : watches()) {
        if (!watch.is_live) continue;
        if (--watch.steps >= 0) {
            is_afforded = true;
        } else if (!watch.has_key) {
            if (watch.misses_key) note_gap(Gap::no_keys);
            exhaust(watch);
        }
    }
    return is_afforded;
}

bool spend_trap() {
    for (Watch& watch : watches()) {
        if (watch.has_key && --watch.traps < 0) exhaust(watch);
    }
    return any_key();
}

bool any_key() {
    return std::ranges::any_of(watches(), [](const Watch& watch) { return watch.has_key.load(); });
}

bool any_shared_page() {
    return std::ranges::any_of(watches(),
                               [](const Watch& watch) { return watch.has_key && watch.shares_pages; });
}

void charge_neighbour(std::uint64_t address) {
    for (Watch& watch : watches()) {
        if (!watch.has_key || !watch.pages.contains(address)) continue;
        auto& of_site = neighbours_by_site[watch.site % neighbours_by_site.size()];
        const bool is_generous = of_site < generous_neighbours_per_site;
        if (is_generous) ++of_site;
        ++watch.neighbours;
        if (is_generous || watch.neighbours <= least_neighbours_per_watch) return;
        note_gap(Gap::busy_page);
        break;
    }
    set_key(pages_around({address, address + 1}), 0);
}

}  // namespace cleat::platform::page_watch
