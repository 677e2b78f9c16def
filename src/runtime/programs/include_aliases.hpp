#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace cleat::detail {

/// Stands a symbolic link in for each quoted include directory, for one build by a driver that needs it.
class include_aliases {
public:
    include_aliases() = default;
    ~include_aliases();
    include_aliases(const include_aliases&) = delete;
    include_aliases& operator=(const include_aliases&) = delete;

    /// The options with links in place of those directories.
    std::string apply(std::string options);
    /// A build log with the directories' own names.
    std::string undo(std::string log) const;

private:
    std::vector<std::pair<std::filesystem::path, std::string>> links_;
};

}  // namespace cleat::detail
