#include "protocol/mailbox.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace cleat::protocol {
namespace {

/// Returns the error, or 0.
int send_letter(const MailboxAddress& address, Letter letter, int journal) {
    const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender < 0) return errno;

    iovec body{&letter, sizeof letter};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof journal)> control{};
    msghdr message{.msg_iov = &body, .msg_iovlen = 1};
    if (journal >= 0) {
        message.msg_control = control.data();
        message.msg_controllen = control.size();
        cmsghdr* rights = CMSG_FIRSTHDR(&message);
        *rights = {CMSG_LEN(sizeof journal), SOL_SOCKET, SCM_RIGHTS};
        std::memcpy(CMSG_DATA(rights), &journal, sizeof journal);
    }
    int error = ENAMETOOLONG;
    for (auto [name, size] : address.socket_addresses()) {
        if (size == 0 || error == 0) continue;
        message.msg_name = &name;
        message.msg_namelen = size;
        error = TEMP_FAILURE_RETRY(sendmsg(sender, &message, MSG_NOSIGNAL)) < 0 ? errno : 0;
    }
    close(sender);
    return error;
}

// A process that outlives the command has nobody to report to, and says nothing.
bool signal_distress(const MailboxAddress& address, int error) {
    const std::uint64_t here = own_pid_namespace();
    if (here != 0 && here != address.pid_namespace) return false;
    return sigqueue(address.pid, distress_signal, {.sival_int = error}) == 0 || errno == ESRCH;
}

}  // namespace

std::optional<MailboxAddress> MailboxAddress::parse(const char* text) {
    MailboxAddress address;
    int path_start = 0;
    if (!text ||
        std::sscanf(text, "%d,%lu,%lu,%n", &address.pid, &address.pid_namespace, &address.secret,
                    &path_start) != 3 ||
        path_start == 0 || address.pid <= 0) {
        return std::nullopt;
    }
    address.path = text + path_start;
    return address;
}

std::string MailboxAddress::to_string() const {
    return std::to_string(pid) + ',' + std::to_string(pid_namespace) + ',' + std::to_string(secret) + ',' +
           path;
}

std::array<std::pair<sockaddr_un, unsigned>, 2> MailboxAddress::socket_addresses() const {
    const auto named = [](const std::string& name) {
        sockaddr_un address{.sun_family = AF_UNIX};
        const std::size_t length = name.copy(address.sun_path, sizeof address.sun_path);
        const bool fits = length < sizeof address.sun_path;
        return std::pair(address, fits ? static_cast<unsigned>(offsetof(sockaddr_un, sun_path) + length) : 0);
    };
    return {named('\0' + path.substr(path.rfind('/') + 1)), named(path)};
}

std::uint64_t own_pid_namespace() {
    struct stat status{};
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

bool post(const MailboxAddress& address, int journal, std::string_view unchecked) {
    Letter letter{.secret = address.secret};
    std::string_view(program_invocation_short_name).copy(letter.program.data(), letter.program.size() - 1);
    unchecked.copy(letter.unchecked.data(), letter.unchecked.size() - 1);
    const int error = send_letter(address, letter, journal);
    if (error != 0 && !signal_distress(address, error)) {
        dprintf(STDERR_FILENO, "cleat: %s (pid %d) goes unchecked: it cannot reach cleat: %s\n",
                letter.program.data(), getpid(), std::strerror(error));
    }
    return error == 0 && journal >= 0;
}

}  // namespace cleat::protocol
