#include "platform/linux/watched_pages.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>

namespace cleat::platform::page_watch {
namespace {

struct Watch {
    std::atomic<bool> active = false;
    Region memory;
    std::uint32_t site = 0;
    std::atomic<std::uint32_t> steps = 0;
};
constinit std::array<Watch, 256> watches{};
constinit std::atomic<std::uint32_t> active_watches = 0;

// The first watches of a site may step long enough to outlast a printf; after that, a loop must stay quick.
constexpr std::uint32_t generous_steps_per_site = 20'000;
constexpr std::uint32_t least_steps_per_watch = 32;
constinit std::array<std::atomic<std::uint32_t>, 1021> steps_by_site{};

Range pages_of(Range bytes) {
    return {bytes.begin / page_size * page_size, (bytes.end + page_size - 1) / page_size * page_size};
}

bool set_key(Range pages, int key) {
    return pages.empty() || pkey_mprotect(reinterpret_cast<void*>(pages.begin), pages.size(),
                                          PROT_READ | PROT_WRITE, key) == 0;
}

/// Takes the key off those of the pages that no watch from `first` on needs.
void unmark(Range pages, std::size_t first) {
    for (std::size_t i = first; i < watches.size() && !pages.empty(); ++i) {
        if (!watches[i].active) continue;
        const Range needed = pages_of(watches[i].memory.extent()).shared_with(pages);
        if (needed.empty()) continue;
        unmark({pages.begin, needed.begin}, i + 1);
        pages.begin = needed.end;
    }
    set_key(pages, 0);
}

}  // namespace

std::uint32_t add_watch(const Region& memory, std::uint32_t site, int key) {
    auto* watch = std::ranges::find_if(watches, [](const Watch& candidate) { return !candidate.active; });
    if (watch == watches.end() || !set_key(pages_of(memory.extent()), key)) return 0;
    watch->memory = memory;
    watch->site = site;
    watch->steps = 0;
    watch->active = true;
    ++active_watches;
    return static_cast<std::uint32_t>(watch - watches.begin()) + 1;
}

void remove_watch(std::uint32_t watch) {
    Watch& ended = watches[watch - 1];
    if (!ended.active.exchange(false)) return;
    --active_watches;
    unmark(pages_of(ended.memory.extent()), 0);
}

void remove_all_watches() {
    for (std::uint32_t watch = 1; watch <= watches.size(); ++watch) remove_watch(watch);
}

bool any_watch() { return active_watches.load(std::memory_order_relaxed) != 0; }

std::uint32_t watch_at(std::uint64_t address) {
    auto* watch = std::ranges::find_if(watches, [&](const Watch& candidate) {
        return candidate.active && candidate.memory.contains(address);
    });
    return watch == watches.end() ? 0 : static_cast<std::uint32_t>(watch - watches.begin()) + 1;
}

void charge_neighbour(std::uint64_t address) {
    for (Watch& watch : watches) {
        if (!watch.active || !pages_of(watch.memory.extent()).contains(address)) continue;
        auto& site_steps = steps_by_site[watch.site % steps_by_site.size()];
        const bool generous = site_steps < generous_steps_per_site;
        if (generous) ++site_steps;
        ++watch.steps;
        if (generous || watch.steps <= least_steps_per_watch) return;
        break;
    }
    set_key(pages_of({address, address + 1}), 0);
}

}  // namespace cleat::platform::page_watch
