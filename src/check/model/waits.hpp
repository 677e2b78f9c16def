// The ways in which a program depends on a command's progress.
#pragma once

#include "check/model/objects/objects.hpp"

namespace cleat::model {

/// A blocking call in progress.
struct Wait {
    SiteId site = 0;
    SmallVector<Position, 2> targets;
    Notes notes;
};

/// A callback that was set on an event and has yet to return.
struct Callback : Counted<Callback> {
    Ref<Event> event;
    SiteId site = 0;
    ThreadId setter = 0;
    bool called = false;
    Notes notes;
};

}  // namespace cleat::model
