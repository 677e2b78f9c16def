#pragma once

#include <optional>

#include "check/model/types.hpp"
#include "platform/region.hpp"

namespace cleat::model {

/// A live stack frame, known by the return address that stays in its slot for as long as it lives.
struct FrameMark {
    std::uint64_t slot = 0;
    std::uint64_t return_address = 0;
    /// Where the frame's function stands, and its stack pointer there.
    std::uint64_t code = 0;
    std::uint64_t bottom = 0;
    /// The stack pointer with which it was called, and that of the outermost known frame.
    std::uint64_t top = 0;
    std::uint64_t outermost = 0;
};

/// Why the host must leave some memory alone.
enum class Watching : std::uint8_t { destination, pending_mapping, ended_mapping, stale };

/// What the model and the rules need from the checked process. Tests supply their own.
class Host {
public:
    enum class Fate : std::uint8_t { unknown, kept_by_driver, freed };

    // Hashing 16 MiB takes longer than a GPU takes to fetch them, so large sources are sampled.
    static constexpr std::uint64_t most_bytes_hashed_whole = 256 << 10;

    virtual ~Host() = default;

    virtual Time now() = 0;

    /// Keeps the address of a released object from being used again, until newer ones displace it.
    virtual void keep_unique(Handle handle, bool is_event) = 0;

    virtual Fate fate(Handle handle) = 0;
    /// Whether the address is certain to be nobody's memory.
    virtual bool is_dead_memory(std::uint64_t address) = 0;

    /// How often the calling thread has slept or waited.
    virtual std::uint64_t sleeps() = 0;
    /// How long the calling thread has had a processor.
    virtual Time processor_time() = 0;

    /// A hash of the host's bytes, or of samples where they are many. None if they are not mapped.
    virtual std::optional<std::uint64_t> digest(const Region& memory, bool surely_mapped) = 0;

    /// The calling thread's frame that holds the address; an empty mark if none does.
    virtual FrameMark frame_holding(std::uint64_t address) = 0;
    virtual bool frame_ended(FrameMark frame) = 0;

    /// Asks to hear when the program frees the block that holds the address. Calls are counted.
    virtual void watch_frees(std::uint64_t address) = 0;
    virtual void unwatch_frees(std::uint64_t address) = 0;

    /// Asks to hear when the program touches the memory. Gives 0 if it is not going to be watched.
    virtual std::uint32_t watch_pages(const Region& memory, SiteId site, Watching what) = 0;
    virtual void unwatch_pages(std::uint32_t watch) = 0;
    /// False once the memory has gone back to the allocator, even from inside the driver.
    virtual bool still_watches(std::uint32_t watch) = 0;

    /// The bytes that malloc gave out around the address; empty if that is not known.
    virtual Range heap_block_at(std::uint64_t address) = 0;
    /// A site that stands for an address in the program's code or static data; 0 for any other address.
    virtual SiteId site_at(std::uint64_t address) = 0;
    virtual bool is_mapped(Range memory) = 0;

    /// Asks to hear of all memory that calls copy, which the launch cache would otherwise pass over.
    virtual void watch_reads(bool watches) = 0;
};

}  // namespace cleat::model
