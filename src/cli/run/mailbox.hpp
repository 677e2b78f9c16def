// The command's end of protocol/mailbox.hpp.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/io/descriptor.hpp"
#include "protocol/mailbox.hpp"

namespace cleat::cli {

struct Delivery {
    int pid = 0;
    std::string program;
    Descriptor journal;
    std::string unchecked;  ///< Why there is no journal.
};

/// SIGIO says that something has come.
class Mailbox {
public:
    Mailbox();
    ~Mailbox();
    Mailbox(const Mailbox&) = delete;
    Mailbox& operator=(const Mailbox&) = delete;

    const protocol::MailboxAddress& address() const { return address_; }

    /// Does not wait.
    std::optional<Delivery> receive() const;

private:
    protocol::MailboxAddress address_;
    std::vector<Descriptor> sockets_;
};

}  // namespace cleat::cli
