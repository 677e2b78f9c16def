#include "cli/run/mailbox.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <filesystem>
#include <random>

#include "cli/failure.hpp"

namespace cleat::cli {
namespace {

std::uint64_t random_number() {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>{}(source);
}

Descriptor listen_at(const sockaddr_un& name, socklen_t size) {
    Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    const int on = 1;
    const bool ready = socket && setsockopt(socket.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) == 0 &&
                       bind(socket.get(), reinterpret_cast<const sockaddr*>(&name), size) == 0;
    if (!ready) return Descriptor();
    // Without the signal, the next poll finds the letter.
    fcntl(socket.get(), F_SETOWN, getpid());
    fcntl(socket.get(), F_SETFL, O_ASYNC);
    return socket;
}

std::string text_in(const std::array<char, 256>& field) {
    return {field.data(), strnlen(field.data(), field.size())};
}

std::optional<Delivery> receive_from(int socket, std::uint64_t secret) {
    for (;;) {
        protocol::Letter letter;
        iovec body{&letter, sizeof letter};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_LEN(sizeof(int))> control{};
        msghdr message{.msg_iov = &body,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = control.size()};
        if (recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return std::nullopt;

        Delivery delivery{.program = text_in(letter.program),
                          .journal = Descriptor(),
                          .unchecked = text_in(letter.unchecked)};
        for (cmsghdr* part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
            // Credentials start with the pid.
            int number = 0;
            std::memcpy(&number, CMSG_DATA(part), sizeof number);
            if (part->cmsg_type == SCM_CREDENTIALS) delivery.pid = number;
            if (part->cmsg_type == SCM_RIGHTS) delivery.journal = Descriptor(number);
        }
        if (!delivery.journal && delivery.unchecked.empty())
            delivery.unchecked = "cleat had too many open files";
        if (letter.secret == secret) return delivery;
    }
}

}  // namespace

Mailbox::Mailbox() {
    const char* chosen = std::getenv("TMPDIR");
    const auto directory = std::filesystem::absolute(chosen && *chosen ? chosen : "/tmp");
    address_ = {.pid = getpid(),
                .pid_namespace = protocol::own_pid_namespace(),
                .secret = random_number(),
                .path = directory / fmt::format("cleat-{:x}", random_number())};
    for (const auto& [name, size] : address_.socket_addresses()) {
        if (size == 0) continue;
        if (Descriptor socket = listen_at(name, size)) sockets_.push_back(std::move(socket));
    }
    if (sockets_.empty()) throw cannot("listen at", address_.path);
    // A service may drop its rights. The secret keeps strangers out.
    chmod(address_.path.c_str(), 0666);
}

Mailbox::~Mailbox() { unlink(address_.path.c_str()); }

std::optional<Delivery> Mailbox::receive() const {
    for (const Descriptor& socket : sockets_) {
        if (auto delivery = receive_from(socket.get(), address_.secret)) return delivery;
    }
    return std::nullopt;
}

}  // namespace cleat::cli
