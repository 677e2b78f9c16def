#include "cli/run/snapshots.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <chrono>

#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "cli/run/processes.hpp"
#include "protocol/mailbox.hpp"
#include "report/formats/json/json.hpp"

namespace cleat::cli {
namespace {

constexpr std::chrono::seconds longest_wait{60};
constexpr int look_ms = 100;

struct Address {
    explicit Address(pid_t check = 0) {
        const std::string text = fmt::format("cleat-snapshots-{}-{}", protocol::own_pid_namespace(), check);
        size = offsetof(sockaddr_un, sun_path) + 1 + text.copy(name.sun_path + 1, text.size());
    }
    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name); }

    sockaddr_un name{.sun_family = AF_UNIX};
    socklen_t size;
};

/// A request's number says whether recordings are wanted. An answer's is an error, or 0 with a file.
struct Datagram {
    int number = 0;
    Descriptor file;
    ucred sender{};
    Address from;
};

Descriptor open_socket() {
    Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    // This also gives a socket that sends a name of its own, to be answered at.
    if (!socket || setsockopt(socket.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0)
        throw cannot("make", "a socket");
    return socket;
}

std::optional<Datagram> receive_datagram(int socket) {
    Datagram datagram;
    iovec body{&datagram.number, sizeof datagram.number};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_LEN(sizeof(int))> control{};
    msghdr message{&datagram.from.name, sizeof datagram.from.name, &body, 1, control.data(), control.size()};
    if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) < 0) return std::nullopt;
    datagram.from.size = message.msg_namelen;
    datagram.sender.uid = static_cast<uid_t>(-1);
    for (cmsghdr* part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS) std::memcpy(&datagram.sender, CMSG_DATA(part), sizeof(ucred));
        if (part->cmsg_type != SCM_RIGHTS) continue;
        int number = -1;
        std::memcpy(&number, CMSG_DATA(part), sizeof number);
        datagram.file = Descriptor(number);
    }
    return datagram;
}

void send_answer(int socket, Address to, int error, int file = -1) {
    iovec body{&error, sizeof error};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof file)> control{};
    msghdr message{&to.name, to.size, &body, 1};
    if (file >= 0) {
        message.msg_control = control.data();
        message.msg_controllen = control.size();
        cmsghdr* rights = CMSG_FIRSTHDR(&message);
        *rights = {CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
        std::memcpy(CMSG_DATA(rights), &file, sizeof file);
    }
    sendmsg(socket, &message, MSG_NOSIGNAL);
}

bool is_listening(pid_t check) {
    const Address address(check);
    return connect(open_socket().get(), address.get(), address.size) == 0;
}

/// The nearest, since calls go to the inner one of two checks.
pid_t check_of(pid_t pid) {
    if (!status_of_process(pid)) throw Failure(fmt::format("there is no process {}", pid));
    if (is_listening(pid)) return pid;
    // A daemon has left its parent, but still has the environment.
    const auto mailbox =
        protocol::MailboxAddress::parse(variable_of_process(pid, protocol::mailbox_variable).c_str());
    if (mailbox && mailbox->pid_namespace == protocol::own_pid_namespace() && is_listening(mailbox->pid))
        return mailbox->pid;
    for (auto status = status_of_process(pid); status; status = status_of_process(status->parent)) {
        if (is_listening(status->parent)) return status->parent;
    }
    throw Failure(fmt::format("process {} ({}) is not being checked; start it with `cleat check -- PROGRAM`",
                              pid, name_of_process(pid)));
}

Datagram await_answer(int socket, pid_t check) {
    const auto deadline = std::chrono::steady_clock::now() + longest_wait;
    for (;;) {
        pollfd readable{.fd = socket, .events = POLLIN};
        poll(&readable, 1, look_ms);
        const bool is_there = is_listening(check);
        if (auto answer = receive_datagram(socket)) return std::move(*answer);
        const auto status = status_of_process(check);
        if (!is_there || !status) throw Failure(fmt::format("the check in process {} has just ended", check));
        if (status->state == 'T')
            throw Failure(fmt::format("the check in process {} is suspended, and cannot answer", check));
        if (std::chrono::steady_clock::now() > deadline)
            throw Failure(
                fmt::format("the check in process {} did not answer in {} s", check, longest_wait.count()));
    }
}

}  // namespace

SnapshotService::SnapshotService() : socket_(open_socket()) {
    // If another has taken the name, the check goes on, and `cleat snapshot` will not believe that one.
    const Address address(getpid());
    if (bind(socket_.get(), address.get(), address.size) != 0) return;
    fcntl(socket_.get(), F_SETOWN, getpid());
    fcntl(socket_.get(), F_SETFL, O_ASYNC | O_NONBLOCK);
}

void SnapshotService::answer(const std::function<report::Report(bool)>& take) const {
    // The program must not wait on a flood of requests. The next poll finds the rest.
    constexpr int most_at_once = 16;
    for (int answered = 0; answered < most_at_once; ++answered) {
        const auto request = receive_datagram(socket_.get());
        if (!request) return;
        if (request->sender.uid != getuid()) {
            send_answer(socket_.get(), request->from, EPERM);
            continue;
        }
        const Descriptor file(memfd_create("cleat-snapshot", MFD_CLOEXEC));
        int error = file ? 0 : errno;
        try {
            if (file) error = write_all(file.get(), report::to_json_text(take(request->number != 0)));
        } catch (const std::bad_alloc&) {
            error = ENOMEM;
        }
        send_answer(socket_.get(), request->from, error, error == 0 ? file.get() : -1);
    }
}

report::Report ask_for_snapshot(pid_t pid, bool with_recordings) {
    const pid_t check = check_of(pid);
    const Descriptor socket = open_socket();
    const Address address(check);
    const int request = with_recordings ? 1 : 0;
    if (connect(socket.get(), address.get(), address.size) != 0 ||
        send(socket.get(), &request, sizeof request, 0) < 0)
        throw cannot("reach", fmt::format("the check in process {}", check));

    const Datagram answer = await_answer(socket.get(), check);
    if (answer.number == EPERM || answer.sender.uid != getuid() || answer.sender.pid != check)
        throw Failure(
            fmt::format("process {} is being checked by another user, who alone can take a snapshot", pid));
    if (!answer.file) throw cannot("take", "a snapshot", answer.number != 0 ? answer.number : EMFILE);
    const MappedFile file(answer.file.get());
    return report::parse_report({reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()},
                                "the snapshot");
}

}  // namespace cleat::cli
