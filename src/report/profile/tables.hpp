// A profile in words, for the text and the page alike.
#pragma once

#include "report/data/profile.hpp"

namespace cleat::report {

struct ProfileTable {
    struct Line {
        std::string kind;  ///< The row's cause or direction, or else "kernel", "build" or "wait".
        double seconds = 0;
        double share = 0;  ///< Of the device's time, or else of the table's.
        std::string time;  ///< Empty if it is unknown.
        std::string amount;
        std::string what;
        Site site;
    };

    std::string heading;
    std::vector<Line> lines;                  ///< The longest time first.
    const Profile::Device* device = nullptr;  ///< If the lines are why it was idle.
};

/// One for each device, and those for kernels, transfers, builds and waits that are not empty. Files below
/// `directory` are shown by their relative path.
std::vector<ProfileTable> tables_of(const Profile& profile, std::string_view directory);

/// What the figures lack, and what was not checked for their sake.
std::vector<std::string> notes_on(const Profile& profile);

/// The checks that would distort a profile.
inline constexpr std::array<std::string_view, 3> checks_off_in_profile{
    "the checks inside kernels", "missing-flush", "the hashing and watching of host memory"};

}  // namespace cleat::report
