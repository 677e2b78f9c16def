// The environment that puts the checker into a program.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>
#include "protocol/mailbox.hpp"
#include "protocol/options.hpp"

namespace cleat::cli {

class Environment {
public:
    /// A copy of cleat's own.
    Environment();

    std::string get(std::string_view name) const;
    void set(std::string_view name, std::string_view value);
    const std::vector<std::string>& entries() const { return entries_; }

private:
    std::vector<std::string> entries_;
};

/// The ways in which the checker gets to see calls.
struct Routes {
    bool preload = true;
    bool layer = true;
};

std::filesystem::path own_executable();

/// Throws if the installation lacks it.
std::filesystem::path checker_library();

Environment checked_environment(const protocol::MailboxAddress& mailbox, const protocol::Options& options,
                                Routes routes = {});

}  // namespace cleat::cli
