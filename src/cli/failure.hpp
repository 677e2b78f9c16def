#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cleat::cli {

// As `env` and `timeout` have them.
inline constexpr int status_timeout = 124;
inline constexpr int status_own_failure = 125;
inline constexpr int status_cannot_run = 126;
inline constexpr int status_not_found = 127;

/// Ends cleat with one line and a status. Any other exception gives `status_own_failure`.
class Failure : public std::runtime_error {
public:
    explicit Failure(const std::string& message, int exit_status = status_own_failure)
        : std::runtime_error(message), status(exit_status) {}

    int status;
};

/// As "cannot read a.json: Permission denied".
inline Failure cannot(std::string_view action, std::string_view object, int code = errno) {
    return Failure(fmt::format("cannot {} {}: {}", action, object, std::strerror(code)));
}

}  // namespace cleat::cli
