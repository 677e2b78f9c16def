#include "check/process/guard_pages.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>

namespace cleat::intercept::guard {
namespace {

using model::Range;

struct Guard {
    std::atomic<bool> active = false;
    model::Region memory;
    model::SiteId site = 0;
    std::atomic<std::uint32_t> steps = 0;
};
constinit std::array<Guard, 256> guards{};
constinit std::atomic<std::uint32_t> active_guards = 0;

// The first guards of a site may step long enough to outlast a printf; after that, a loop must stay quick.
constexpr std::uint32_t generous_steps_per_site = 20'000;
constexpr std::uint32_t least_steps_per_guard = 32;
constinit std::array<std::atomic<std::uint32_t>, 1021> steps_by_site{};

Range pages_of(Range bytes) {
    return {bytes.begin / page_size * page_size, (bytes.end + page_size - 1) / page_size * page_size};
}

bool set_key(Range pages, int key) {
    return pages.empty() || pkey_mprotect(reinterpret_cast<void*>(pages.begin), pages.size(),
                                          PROT_READ | PROT_WRITE, key) == 0;
}

/// Takes the key off those of the pages that no guard from `first` on needs.
void unmark(Range pages, std::size_t first) {
    for (std::size_t i = first; i < guards.size() && !pages.empty(); ++i) {
        if (!guards[i].active) continue;
        const Range needed = pages_of(guards[i].memory.extent()).shared_with(pages);
        if (needed.empty()) continue;
        unmark({pages.begin, needed.begin}, i + 1);
        pages.begin = needed.end;
    }
    set_key(pages, 0);
}

}  // namespace

std::uint32_t add_guard(const model::Region& memory, model::SiteId site, int key) {
    auto* guard = std::ranges::find_if(guards, [](const Guard& candidate) { return !candidate.active; });
    if (guard == guards.end() || !set_key(pages_of(memory.extent()), key)) return 0;
    guard->memory = memory;
    guard->site = site;
    guard->steps = 0;
    guard->active = true;
    ++active_guards;
    return static_cast<std::uint32_t>(guard - guards.begin()) + 1;
}

void remove_guard(std::uint32_t guard) {
    Guard& ended = guards[guard - 1];
    if (!ended.active.exchange(false)) return;
    --active_guards;
    unmark(pages_of(ended.memory.extent()), 0);
}

void remove_all_guards() {
    for (std::uint32_t guard = 1; guard <= guards.size(); ++guard) remove_guard(guard);
}

bool any_guard() { return active_guards.load(std::memory_order_relaxed) != 0; }

std::uint32_t guard_at(std::uint64_t address) {
    auto* guard = std::ranges::find_if(guards, [&](const Guard& candidate) {
        return candidate.active && candidate.memory.contains(address);
    });
    return guard == guards.end() ? 0 : static_cast<std::uint32_t>(guard - guards.begin()) + 1;
}

void charge_neighbour(std::uint64_t address) {
    for (Guard& guard : guards) {
        if (!guard.active || !pages_of(guard.memory.extent()).contains(address)) continue;
        auto& site_steps = steps_by_site[guard.site % steps_by_site.size()];
        const bool generous = site_steps < generous_steps_per_site;
        if (generous) ++site_steps;
        ++guard.steps;
        if (generous || guard.steps <= least_steps_per_guard) return;
        break;
    }
    set_key(pages_of({address, address + 1}), 0);
}

}  // namespace cleat::intercept::guard
