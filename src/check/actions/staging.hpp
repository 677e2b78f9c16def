#pragma once

#include "check/actions/staged_source.hpp"
#include "check/process/session.hpp"

namespace cleat::intercept {

/// Sends one transfer from a copy of its source, and sees to it that the copy outlives the transfer.
class Staging {
public:
    /// Before the enqueue. False if there is no room for the copy.
    bool begin(Session& session, const model::Command& command);

    /// How far to move the address of the source.
    std::uint64_t shift() const { return copy_ ? copy_->shift() : 0; }
    bool needs_event() const { return ending_batch_ != nullptr; }

    /// The driver has taken the transfer.
    void commit(Session& session, const model::Command& command, cl_event event);
    /// The driver has refused it. Earlier copies wait for a later transfer.
    void abandon(const model::Command& command) {
        if (ending_batch_) command.queue->notes.of<StagedBatch>().add(std::move(*ending_batch_));
    }

private:
    std::unique_ptr<StagedSource> copy_;
    std::unique_ptr<StagedBatch> ending_batch_;  ///< To be freed with that copy, after this transfer.
};

}  // namespace cleat::intercept
