#pragma once

#include <memory>
#include <vector>

#include "check/model/objects/objects.hpp"

namespace cleat::model {

/// The part of a plan that concerns other objects than the call's own. It is carried out in this order.
struct Steps {
    struct Unmap {
        Ref<const Memory> memory;
        Ref<const Mapping> mapping;
    };

    std::vector<Ref<const Queue>> flush;
    std::vector<Ref<const Queue>> finish;  ///< Wait for all that they hold now, within the patience.
    std::vector<Unmap> unmap;
    std::vector<Ref<const Object>> let_go;  ///< Make the release that was kept from the driver.
};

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

    // Repairs.
    bool keep = false;            ///< Keep this last release from the driver, until a later plan lets go.
    bool flush_after = false;     ///< Flush the queue after this enqueue.
    bool stage_source = false;    ///< Give the driver a copy of the host's memory.
    bool await_transfer = false;  ///< Return only when the command has ended, within the patience.
    bool stand_in = false;        ///< Give the program a handle that outlives the driver's event.
    Time patience = 0;
    std::shared_ptr<Steps> steps;

    Steps& more() {
        if (!steps) steps = std::make_shared<Steps>();
        return *steps;
    }
};

}  // namespace cleat::model
