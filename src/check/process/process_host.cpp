#include "check/process/process_host.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <chrono>

#include "check/process/allocator.hpp"
#include "check/process/heap_blocks.hpp"
#include "check/process/quarantine.hpp"
#include "check/process/session.hpp"
#include "platform/modules.hpp"
#include "platform/page_watch.hpp"
#include "platform/resources.hpp"

namespace cleat::intercept {
namespace {

constexpr std::uint64_t sample_count = 256;
constexpr std::uint64_t sample_bytes = 64;

std::uint64_t hash_range(Range range, std::uint64_t seed) {
    return hash_bytes(reinterpret_cast<const void*>(range.begin), range.size(), seed);
}

std::uint64_t hash_samples(const Region& memory) {
    const std::uint64_t last_byte = (memory.row_bytes * memory.rows * memory.slices) - 1;
    const std::uint64_t size = std::min(sample_bytes, memory.row_bytes);
    std::uint64_t hash = 0;
    for (std::uint64_t sample = 0; sample < sample_count; ++sample) {
        const std::uint64_t byte = last_byte * sample / (sample_count - 1);
        const std::uint64_t row = byte / memory.row_bytes;
        const std::uint64_t start = memory.begin + (row / memory.rows * memory.slice_pitch) +
                                    (row % memory.rows * memory.row_pitch) +
                                    std::min(byte % memory.row_bytes, memory.row_bytes - size);
        hash += hash_range({start, start + size}, sample);
    }
    return hash;
}

}  // namespace

std::uint64_t hash_bytes(const void* bytes, std::size_t size, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

model::Time ProcessHost::now() {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

void ProcessHost::keep_unique(model::Handle handle, bool is_event) { quarantine::watch(handle, is_event); }

ProcessHost::Fate ProcessHost::fate(model::Handle handle) { return quarantine::fate(handle); }

bool ProcessHost::is_dead_memory(std::uint64_t address) {
    return quarantine::holds(address) || !is_mapped({address, address + 1});
}

std::uint64_t ProcessHost::sleeps() { return sleeps_of_this_thread(); }

model::Time ProcessHost::processor_time() { return processor_time_of_this_thread(); }

std::optional<std::uint64_t> ProcessHost::digest(const Region& memory, bool surely_mapped) {
    // The memory can be gone unseen: the program may have its own allocator, or its thread may have ended.
    if (!surely_mapped && !is_mapped(memory.extent())) return std::nullopt;
    if (memory.row_bytes * memory.rows * memory.slices > most_bytes_hashed_whole) return hash_samples(memory);
    std::uint64_t hash = 0;
    memory.for_each_row([&](Range row) { hash = hash_range(row, hash); });
    return hash;
}

model::FrameMark ProcessHost::frame_holding(std::uint64_t address) {
    const ThreadState& state = *this_thread_state;
    return state.stacks.frame_holding(state.entrance, address);
}

bool ProcessHost::frame_ended(model::FrameMark frame) {
    const auto* slot = reinterpret_cast<const std::uintptr_t*>(frame.slot);
    if (!is_mapped({frame.slot, frame.slot + sizeof(void*)}) || *slot != frame.return_address) return true;
    if (bytes_pushed_by_call != 0) return false;
    // Where a call pushes nothing, the slot may lie deep in the frame, and outlast later calls.
    const std::optional<bool> returned = has_returned(slot, frame.outermost);
    if (!returned && this_thread_state) this_thread_state->process.journal.header().lacked_frames = 1;
    return returned.value_or(false);
}

void ProcessHost::watch_frees(std::uint64_t address) { watch_frees_at(address); }
void ProcessHost::unwatch_frees(std::uint64_t address) { unwatch_frees_at(address); }

std::uint32_t ProcessHost::watch_pages(const Region& memory, model::SiteId site, model::Watching what) {
    // Where the driver's free goes unseen, the program may get the same address from its allocator.
    if (!page_watch::enabled() || (what == model::Watching::ended_mapping && !sees_every_free())) return 0;
    const auto effort = budget_.grant(site, what, now());
    if (!effort) return 0;
    const std::uint32_t watch = page_watch::raise(memory, site, *effort);
    if (watch == 0) budget_.refund(effort->steps);
    return watch;
}

void ProcessHost::unwatch_pages(std::uint32_t watch) { budget_.refund(page_watch::lift(watch)); }
bool ProcessHost::still_watches(std::uint32_t watch) { return page_watch::stands(watch); }

Range ProcessHost::heap_block_at(std::uint64_t address) { return heap_blocks::around(address); }

model::SiteId ProcessHost::site_at(std::uint64_t address) {
    if (!module_at(reinterpret_cast<const void*>(address))) return 0;
    const UnwoundFrame frame{.address = address, .interrupted = true};
    return this_thread_state->process.sites.intern(nullptr, {&frame, 1});
}

bool ProcessHost::is_mapped(Range memory) { return platform::is_mapped(memory); }

}  // namespace cleat::intercept
