// The journal's record of how one call site's live objects have developed, for the rule `growth`.
//
// The checker keeps the figures, and the command judges them, so a snapshot asks nothing of the program.
// Their axis is work and not time: a service that leaks with each request grows evenly in work, however its
// load varies.
#pragma once

#include "protocol/journal.hpp"

namespace cleat::protocol {

struct Census {
    static constexpr Kind tag = Kind::census;
    enum Measure : std::uint8_t { objects, bytes };

    /// Of the levels just after each creation in a stretch.
    struct Levels {
        std::uint64_t floor;
        std::uint64_t peak;
        std::uint64_t rises;          ///< How often a new height was reached, with work since the last.
        std::uint64_t longest_pause;  ///< Before one of those, in the process's commands.
    };
    struct Stretch {
        Time began;  ///< 0 if the site made nothing in it.
        std::array<Levels, 2> of;
    };
    struct Course {
        std::uint64_t live;
        std::uint64_t after_creation;  ///< The level just after the latest.
        std::uint64_t commands_at_rise;
        Time time_of_rise;
    };

    Record record;
    Id site;
    Id retain;  ///< The site of a retain that keeps one of the older objects alive, or 0.
    Id noun;    ///< Text.
    std::atomic<std::uint32_t> version;  ///< Odd while the stretches are being joined.
    std::uint32_t spells;                ///< In how many tenths of a second it rose.
    std::uint64_t rises_amid_work;       ///< Those with a launch or a download since the last.
    std::array<Course, 2> course;
    /// Each covers as much work. When they run out, every two become one.
    std::array<Stretch, 64> stretches;
};

}  // namespace cleat::protocol
