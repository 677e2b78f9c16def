#include "check/process/allocator.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>

#include "check/entry/routes.hpp"
#include "check/process/modules.hpp"
#include "check/process/opencl.hpp"
#include "check/process/quarantine.hpp"
#include "check/process/session.hpp"

namespace cleat::intercept {
namespace {

struct Allocator {
    void (*free)(void*);
    void* (*realloc)(void*, std::size_t);
    std::size_t (*usable_size)(void*);
    int (*munmap)(void*, std::size_t);
};
constinit Allocator next_allocator{};
constinit std::atomic<bool> allocator_known = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool finding_allocator = false;

template <class F>
void find_next(F*& function, const char* name) {
    function = reinterpret_cast<F*>(real_dlsym(RTLD_NEXT, name));
}

/// False only for a free() from within the search itself.
[[gnu::constructor]] bool find_allocator() {
    if (allocator_known.load(std::memory_order_acquire)) return true;
    if (std::exchange(finding_allocator, true)) return false;
    Allocator found{};
    find_next(found.free, "free");
    find_next(found.realloc, "realloc");
    find_next(found.usable_size, "malloc_usable_size");
    find_next(found.munmap, "munmap");
    if (module_at(reinterpret_cast<void*>(found.free)) !=
        module_at(reinterpret_cast<void*>(found.usable_size))) {
        found.usable_size = nullptr;
    }
    next_allocator = found;
    allocator_known.store(true, std::memory_order_release);
    finding_allocator = false;
    return true;
}

// Counts the watched addresses in each stretch of memory, so that most frees need no lock.
constexpr std::uint64_t stretch = 256;
constexpr std::uint64_t most_stretches = 64;
constinit std::array<std::atomic<std::uint32_t>, 1 << 14> watched_stretches{};
constinit std::atomic<std::uint64_t> watched_total = 0;

std::atomic<std::uint32_t>& count_at(std::uint64_t address) {
    return watched_stretches[address / stretch % watched_stretches.size()];
}

bool anything_watched() { return watched_total.load(std::memory_order_relaxed) != 0 && !inside_checker; }

bool may_be_watched(model::Range memory) {
    if (memory.size() > stretch * most_stretches) return true;
    for (std::uint64_t address = memory.begin - (memory.begin % stretch); address < memory.end;
         address += stretch) {
        if (count_at(address).load(std::memory_order_relaxed) != 0) return true;
    }
    return false;
}

[[gnu::noinline]] void memory_ends(model::Range memory, Entrance entrance) {
    const int saved_errno = errno;
    if (Session session; session.checker().watches_host_memory(memory)) {
        session.checker().host_memory_freed(memory, session.site_of(entrance));
    }
    errno = saved_errno;
}

void block_ends(void* block, Entrance entrance) {
    const model::Range memory{model::address_of(block), model::address_of(block) + block_size(block)};
    if (!memory.empty() && may_be_watched(memory)) memory_ends(memory, entrance);
}

}  // namespace

void free_now(void* block) { next_allocator.free(block); }

std::size_t block_size(void* block) {
    return next_allocator.usable_size ? next_allocator.usable_size(block) : 0;
}

void watch_frees_at(std::uint64_t address) {
    ++count_at(address);
    ++watched_total;
}

void unwatch_frees_at(std::uint64_t address) {
    --count_at(address);
    --watched_total;
}

// operator delete comes here too. Exporting that as well would break plug-ins that replace it.
CLEAT_EXPORT void free(void* block) noexcept {
    if (!block || !find_allocator() || quarantine::takes(block)) return;
    if (anything_watched()) block_ends(block, {"free", __builtin_dwarf_cfa()});
    next_allocator.free(block);
}

CLEAT_EXPORT void* realloc(void* block, std::size_t size) noexcept {
    if (!find_allocator()) return nullptr;
    if (block && anything_watched()) block_ends(block, {"realloc", __builtin_dwarf_cfa()});
    return next_allocator.realloc(block, size);
}

CLEAT_EXPORT int munmap(void* address, std::size_t size) noexcept {
    if (!find_allocator()) return -1;
    if (anything_watched()) {
        memory_ends({model::address_of(address), model::address_of(address) + size},
                    {"munmap", __builtin_dwarf_cfa()});
    }
    return next_allocator.munmap(address, size);
}

}  // namespace cleat::intercept
