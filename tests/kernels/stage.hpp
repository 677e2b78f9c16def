// Runs scripts of the player (player/player.hpp), with and without the checker.
#pragma once

#include "check/checked_run.hpp"

namespace cleat::test {

/// The player's status when the device lacks a feature.
constexpr int device_lacks_feature = 77;

/// A folder to work in, with a cache of its own.
class Stage {
public:
    /// The source is the file's. So is the script, unless `script` has lines.
    explicit Stage(const std::filesystem::path& file, const std::vector<std::string>& script = {});

    Outcome plain() const { return run(command); }
    /// Findings do not change the status.
    CheckedRun checked(std::vector<std::string> options = {}) const;

    TemporaryDirectory folder;
    Command command;
};

/// A file in cases/.
std::filesystem::path case_file(const std::string& name);

/// The kinds of the errors and warnings, sorted.
std::vector<std::string> kinds_in(const CheckedRun& run);

/// The program succeeded, launched something, and each launch was checked.
void expect_all_checked(const CheckedRun& run);

/// The errors and warnings are those that the files' lines are marked with, and no others:
///
///     out[i + 1] = 0;  //! kernel-out-of-bounds.write out | index 16 | work-item 15 writes
///
/// That is the kind, the name of the object or kernel, and texts that the finding has. `+2` after the name
/// says that its second line is two further down. One line may have several marks.
void expect_marked_findings(const CheckedRun& run, const std::vector<std::filesystem::path>& files);

}  // namespace cleat::test
