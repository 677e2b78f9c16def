#include "check/process/allocator.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>

#include "check/process/heap_blocks.hpp"
#include "check/process/opencl.hpp"
#include "check/process/quarantine.hpp"
#include "check/process/session.hpp"
#include "platform/modules.hpp"

namespace cleat::intercept {
namespace {

struct Allocator {
    // Without noexcept there would be no tail call, and a sanitizer's stacks would lack the caller.
    void (*free)(void*) noexcept;
    void* (*realloc)(void*, std::size_t) noexcept;
    void* (*malloc)(std::size_t) noexcept;
    void* (*calloc)(std::size_t, std::size_t) noexcept;
    void* (*aligned_alloc)(std::size_t, std::size_t) noexcept;
    void* (*memalign)(std::size_t, std::size_t) noexcept;
    int (*posix_memalign)(void**, std::size_t, std::size_t) noexcept;
    std::size_t (*usable_size)(void*) noexcept;
    int (*munmap)(void*, std::size_t) noexcept;
    // Whether the call may come from inside an allocator.
    bool free_may_be_nested;
    bool munmap_may_be_nested;
    bool knows_usable_size;
    bool is_c_library;
};
constinit Allocator next_allocator{};
constinit std::atomic<bool> allocator_known = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool finding_allocator = false;

template <class F>
void find_next(F*& function, const char* name) {
    function = reinterpret_cast<F*>(real_dlsym(RTLD_NEXT, name));
}

/// False only for a free() from within the search itself. It runs before the other constructors: begun from a
/// realloc inside dlerror, its dlsym would free what that is using.
[[gnu::constructor(101)]] bool find_allocator() {
    if (allocator_known.load(std::memory_order_acquire)) return true;
    if (std::exchange(finding_allocator, true)) return false;
    Allocator found{};
    find_next(found.free, "free");
    find_next(found.realloc, "realloc");
    find_next(found.usable_size, "malloc_usable_size");
    find_next(found.munmap, "munmap");
    find_next(found.malloc, "malloc");
    find_next(found.calloc, "calloc");
    find_next(found.aligned_alloc, "aligned_alloc");
    find_next(found.memalign, "memalign");
    find_next(found.posix_memalign, "posix_memalign");
    const link_map* const owner = module_at(reinterpret_cast<void*>(found.free));
    found.knows_usable_size = owner == module_at(reinterpret_cast<void*>(found.usable_size));
    found.is_c_library = owner == module_at(real_dlsym(RTLD_NEXT, "gnu_get_libc_version"));
    found.free_may_be_nested = !is_in_checker(real_dlsym(RTLD_DEFAULT, "free"));
    // The C library's own malloc does not come through munmap's symbol.
    found.munmap_may_be_nested = !found.is_c_library || !is_in_checker(real_dlsym(RTLD_DEFAULT, "malloc"));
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

bool anything_watched() { return watched_total.load(std::memory_order_relaxed) != 0; }

/// Otherwise the call has to stay a tail call.
bool notes_blocks() { return next_allocator.is_c_library && !passes_through(); }

void* noted(void* block, std::size_t size) {
    heap_blocks::add(block, size);
    return block;
}

bool may_be_watched(model::Range memory) {
    if (memory.size() > stretch * most_stretches) return true;
    for (std::uint64_t address = memory.begin - (memory.begin % stretch); address < memory.end;
         address += stretch) {
        if (count_at(address).load(std::memory_order_relaxed) != 0) return true;
    }
    return false;
}

[[gnu::noinline]] void memory_ends(model::Range memory, Entrance entrance, bool may_be_nested) {
    if (memory.empty() || !may_be_watched(memory)) return;
    const int saved_errno = errno;
    // Also when a driver does it inside a call, since the memory may then be given to the program.
    page_watch::memory_ends(memory);
    errno = saved_errno;
    if (passes_through()) return;
    if (may_be_nested) {
        note_late_free(memory, entrance);
    } else if (Session session; session.tracker().lifetimes.host_memory_matters(memory)) {
        const model::SiteId site = session.site_of(entrance);
        session.tracker().lifetimes.host_memory_freed(memory, site);
    }
    errno = saved_errno;
}

void block_ends(void* block, Entrance entrance) {
    memory_ends({address_of(block), address_of(block) + block_size(block)}, entrance,
                next_allocator.free_may_be_nested);
}

[[gnu::always_inline]] inline void free_block(void* block, const void* frame) noexcept {
    heap_blocks::remove(block);
    if (quarantine::takes(block)) return;
    if (anything_watched()) block_ends(block, {"free", frame});
    next_allocator.free(block);
}

}  // namespace

void free_now(void* block) { next_allocator.free(block); }

std::size_t block_size(void* block) {
    return next_allocator.knows_usable_size ? next_allocator.usable_size(block) : 0;
}

void watch_frees_at(std::uint64_t address) {
    ++count_at(address);
    ++watched_total;
}

void unwatch_frees_at(std::uint64_t address) {
    --count_at(address);
    --watched_total;
}

void unwatch_all_frees() {
    if (watched_total.exchange(0) == 0) return;
    for (auto& count : watched_stretches) count.store(0, std::memory_order_relaxed);
}

bool sees_every_free() { return next_allocator.is_c_library && !next_allocator.free_may_be_nested; }

const void* allocator_with_own_delete() {
    return find_allocator() && !next_allocator.is_c_library
               ? module_at(reinterpret_cast<void*>(next_allocator.free))
               : nullptr;
}

void block_is_deleted(void* block, const void* frame) {
    if (block && anything_watched()) block_ends(block, {"operator delete", frame});
}

// The usual operator delete comes here too. Exporting that as well would break plug-ins that replace it.
CLEAT_EXPORT void free(void* block) noexcept {
    if (!block || !find_allocator()) return;
    if (!page_watch::is_armed || !next_allocator.is_c_library)
        return free_block(block, __builtin_dwarf_cfa());
    const page_watch::Unstepped unstepped;
    free_block(block, __builtin_dwarf_cfa());
}

CLEAT_EXPORT void* realloc(void* block, std::size_t size) noexcept {
    if (!find_allocator()) return nullptr;
    if (block && anything_watched()) block_ends(block, {"realloc", __builtin_dwarf_cfa()});
    heap_blocks::remove(block);
    if (!notes_blocks()) return next_allocator.realloc(block, size);
    return noted(next_allocator.realloc(block, size), size);
}

CLEAT_EXPORT void* malloc(std::size_t size) noexcept {
    if (!find_allocator()) return nullptr;
    if (!notes_blocks()) return next_allocator.malloc(size);
    if (!page_watch::is_armed) return noted(next_allocator.malloc(size), size);
    const page_watch::Unstepped unstepped;
    return noted(next_allocator.malloc(size), size);
}

CLEAT_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
    if (!find_allocator()) return nullptr;
    if (!notes_blocks()) return next_allocator.calloc(count, size);
    return noted(next_allocator.calloc(count, size), count * size);
}

CLEAT_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
    if (!find_allocator()) return nullptr;
    if (!notes_blocks()) return next_allocator.aligned_alloc(alignment, size);
    return noted(next_allocator.aligned_alloc(alignment, size), size);
}

CLEAT_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
    if (!find_allocator()) return nullptr;
    if (!notes_blocks()) return next_allocator.memalign(alignment, size);
    return noted(next_allocator.memalign(alignment, size), size);
}

CLEAT_EXPORT int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
    if (!find_allocator()) return ENOMEM;
    if (!notes_blocks()) return next_allocator.posix_memalign(block, alignment, size);
    const int error = next_allocator.posix_memalign(block, alignment, size);
    if (error == 0) heap_blocks::add(*block, size);
    return error;
}

// Whoever asks may use all of it.
CLEAT_EXPORT std::size_t malloc_usable_size(void* block) noexcept {
    if (!find_allocator()) return 0;
    if (heap_blocks::remove(block) == 0) return next_allocator.usable_size(block);
    const std::size_t size = next_allocator.usable_size(block);
    heap_blocks::add(block, size);
    return size;
}

CLEAT_EXPORT int munmap(void* address, std::size_t size) noexcept {
    if (!find_allocator()) return -1;
    if (anything_watched()) {
        memory_ends({model::address_of(address), model::address_of(address) + size},
                    {"munmap", __builtin_dwarf_cfa()}, next_allocator.munmap_may_be_nested);
    }
    return next_allocator.munmap(address, size);
}

}  // namespace cleat::intercept
