// How a process hands its journal to the command.
//
// It sends the descriptor in a datagram. The command listens under an abstract name, which needs no file
// system and no rights, and at a path, which reaches into other network namespaces. A process that can
// send nothing says so with `distress_signal`, which needs no descriptor.
#pragma once

#include <sys/un.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace cleat::protocol {

inline constexpr char mailbox_variable[] = "CLEAT_MAILBOX";

/// Ignored by default, so it is harmless if the command has gone and another process has its id.
inline constexpr int distress_signal = SIGURG;

struct MailboxAddress {
    int pid = 0;
    std::uint64_t pid_namespace = 0;  ///< In which `pid` holds.
    std::uint64_t secret = 0;         ///< Other users can see the names, but not the environment.
    std::string path;

    static std::optional<MailboxAddress> parse(const char* text);
    std::string to_string() const;

    /// The abstract name, and the path. One that is too long for a socket has the size 0.
    std::array<std::pair<sockaddr_un, unsigned>, 2> socket_addresses() const;
};

struct Letter {
    std::uint64_t secret = 0;
    std::array<char, 256> program{};
    std::array<char, 256> unchecked{};  ///< Why no journal comes with it.
};

std::uint64_t own_pid_namespace();

/// Sends the journal's descriptor, or with -1 the reason why there is none. Returns whether the command
/// now has a journal. Where the command cannot be told, the standard error is.
bool post(const MailboxAddress& address, int journal, std::string_view unchecked);

}  // namespace cleat::protocol
