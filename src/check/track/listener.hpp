#pragma once

#include "check/track/events.hpp"

namespace cleat::rules {

/// A launch that the launch cache would like to repeat without the rules. In each repeat, the site, the
/// queue, the kernel and its objects are the same, and the queue is in order and has the memory to itself.
/// The ranges, which are not empty, and the other arguments may vary. A wait list has only events of the same
/// queue, and not the place for the new one. Before anything else uses one of those objects, the rules hear
/// of the latest repeat, from Placed on. They hear nothing of an event that is released before that.
struct Repeat {
    const Caller& caller;
    const Command& command;
    Seq next;  ///< The number in its queue that the next repeat would have.
};

/// A thread that would like to set a kernel's arguments without the rules. The objects are live and of the
/// right type, and no other thread uses the kernel meanwhile.
struct RepeatedArguments {
    const Kernel& kernel;
    ThreadId thread;
};

/// A rule's answer to a Repeat: the number in the queue of the first launch that it has to see.
struct SkipUntil {
    static SkipUntil only_if(bool may_skip) { return {may_skip ? std::numeric_limits<Seq>::max() : 0}; }
    static SkipUntil for_ever() { return only_if(true); }

    Seq seq = 0;
};

/// The rules, as the tracker sees them.
class Listener {
public:
    virtual ~Listener() = default;

#define CLEAT_DECLARE(Type) virtual void on(const Type& event) = 0;
    CLEAT_EVENTS(CLEAT_DECLARE)
#undef CLEAT_DECLARE

    virtual SkipUntil may_skip(const Repeat& repeat) = 0;
    virtual bool may_skip(const RepeatedArguments& repeat) = 0;
};

}  // namespace cleat::rules
