// A context has two heaps: one of buffers and images, behind queue::alloc() and queue::upload(), and one
// of pinned host memory, behind host_array and large transfers.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace cleat {

struct heap_options {
    /// False turns both heaps off, for debugging: each allocation is then the driver's own, of the exact
    /// size. So does CLEAT_HEAP=off in the environment.
    bool enabled = true;

    /// The bytes that the device's heap may have, in use and idle together. It grows beyond only for what
    /// handles and held commands still keep, and shrinks again at later allocations. The default is three
    /// quarters of the device's memory, or half if that is the host's.
    std::optional<std::size_t> device_budget{};

    /// The same for pinned host memory.
    std::size_t host_budget = std::size_t{1} << 30;

    /// Memory that has been idle for longer is freed when its heap is next used.
    std::chrono::milliseconds max_idle{2000};
};

struct heap_statistics {
    std::size_t budget = 0;
    std::size_t bytes_in_use = 0;
    std::size_t bytes_idle = 0;
    /// The most that those two have ever been together.
    std::size_t peak_bytes = 0;
    /// How many allocations were served with new memory, and how many with idle memory.
    std::uint64_t created = 0;
    std::uint64_t reused = 0;
};

struct memory_statistics {
    heap_statistics device;
    heap_statistics host;
};

}  // namespace cleat
