// The ways in which a program depends on a command's progress.
#pragma once

#include "check/findings/findings.hpp"
#include "check/model/objects/objects.hpp"

namespace cleat::rules {

/// A blocking call in progress.
struct Wait {
    SiteId site = 0;
    SmallVector<Position, 2> targets;
    RetractableFinding unflushed;  ///< The diagnosis, in case the call never returns.
    Time deadline = 0;
    protocol::Id span = 0;
};

/// An event callback that has yet to be called.
struct Observer : Counted<Observer> {
    Ref<Event> event;
    SiteId site = 0;
    bool held = false;  ///< Its command is unflushed, so a strict driver would not call it.
    bool called = false;
    bool returned = false;
    protocol::Id span = 0;
    bool was_blocked = false;
    std::uint32_t extensions = 0;
    Seq queue_length = 0;
    Time deadline = 0;
};

}  // namespace cleat::rules
