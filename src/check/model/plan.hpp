#pragma once

#include "check/model/types.hpp"

namespace cleat::model {

/// What the rules ask to be done about a call. They only ask: actions/executor.hpp does it.
struct Plan {
    /// The first reason wins, as with a driver.
    void refuse(std::int32_t code) {
        if (refusal == 0) refusal = code;
    }

    std::int32_t refusal = 0;       ///< Return this error, and keep the call from the driver.
    bool drop = false;              ///< Report success, and keep the call from the driver.
    bool copy_wait_list = false;    ///< Give the driver a copy, which the new event cannot overwrite.
    bool probe_queue = false;       ///< Afterwards, have the driver tell how far the queue has got.
    bool time_command = false;      ///< Get the command's times from the driver,
    std::uint32_t time_record = 0;  ///< for this record of the journal.
    bool show_queued = false;       ///< Tell this poll that the command is still queued.
    bool explained = false;         ///< The call has a finding, so its failure needs no other.
    Time hold_until = 0;            ///< Keep this wait from returning until then, or until a flush.
};

}  // namespace cleat::model
