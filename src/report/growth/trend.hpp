// Tells growth from bounded caches, pools, sliding windows, batches and warm-up.
#pragma once

#include <optional>

#include "protocol/census.hpp"

namespace cleat::report {

/// A census that no longer changes.
struct Population {
    std::uint32_t spells = 0;
    std::uint64_t rises_amid_work = 0;
    std::array<protocol::Census::Course, 2> course{};
    std::array<protocol::Census::Stretch, 64> stretches{};

    /// Of a record that its process may be writing.
    static Population copy_of(const protocol::Census& census);
};

/// The moment of the judgement.
struct Present {
    protocol::Time time = 0;
    std::uint64_t commands = 0;
    bool has_exited = false;
};

struct Growth {
    std::uint64_t objects = 0;
    std::uint64_t bytes = 0;
    double objects_per_second = 0;
    double bytes_per_second = 0;
    bool is_brief = false;  ///< It has lasted less than about a second.
};

/// None unless the objects or their bytes were still rising. After an exit, none unless they were released.
std::optional<Growth> growth_of(const Population& population, const Present& present);

/// Whether the process has long worked on without the number of objects reaching a new height, or that
/// number rises ever more slowly.
bool has_levelled_off(const Population& population, const Present& present);

}  // namespace cleat::report
