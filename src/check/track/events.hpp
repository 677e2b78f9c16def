// What the tracker tells the rules. One named in -ing comes before the model changes, and the others after.
#pragma once

#include <span>

#include "check/model/cause.hpp"
#include "check/model/command.hpp"
#include "check/model/waits.hpp"

namespace cleat::rules {

using namespace model;

/// What a handle is to its call. The error for a bad one depends on that.
enum class HandleUse : std::uint8_t { argument, release, wait_list, kernel_argument };

// Handles that are not as they should be.

/// No object of the expected type has this handle. `other` is one of another type that does.
struct UnknownHandle {
    const Caller& caller;
    Handle handle;
    Type expected;
    HandleUse use;
    const Object* other;
};

/// The program holds no reference to the object. If it is `gone`, neither does the driver.
struct ReleasedHandle {
    const Caller& caller;
    const Object& object;
    HandleUse use;
    bool gone;
};

/// The object is of another platform than the call's first.
struct ForeignHandle {
    const Caller& caller;
    const Object& object;
};

/// A launch, or a `recorded` one, has an argument that the program no longer holds.
struct ReleasedArgument {
    const Caller& caller;
    const Argument& argument;
    NameId kernel;
    std::size_t index;
    bool gone;
    bool recorded;
};

struct FreedAllocationUsed {
    const Caller& caller;
    const Allocation& allocation;
};

/// The allocation is of another context than the call's.
struct ForeignAllocation {
    const Caller& caller;
    const Allocation& allocation;
};

/// The address starts no live allocation. It may lie in a live or a freed `allocation`.
struct UnknownFree {
    const Caller& caller;
    const Allocation* allocation;
};

// Lifetimes.

struct Created {
    const Caller& caller;
    const Object& object;
};

struct Retained {
    const Caller& caller;
    const Object& object;
};

/// Before the program's count falls to 0. A query and a retain can make that happen `again`.
struct LastRelease {
    const Caller& caller;
    const Object& object;
    bool again;
};

struct Released {
    const Caller& caller;
    const Object& object;
};

/// Its variable has got another event, though this one is still held.
struct EventOverwritten {
    const Event& event;
};

/// By a call, or else by a command that is `enqueued`.
struct AllocationFreeing {
    const Caller& caller;
    const Allocation& allocation;
    bool enqueued;
};

// The host's memory.

/// Asks whether any rule needs a HostMemoryFreed, whose site is slow to find.
struct HostMemoryEnding {
    Range memory;
    bool& matters;
};

struct HostMemoryFreed {
    Range memory;
    SiteId site;
};

/// A call copies this memory, as clSetKernelArg does.
struct HostMemoryRead {
    const Caller& caller;
    Range memory;
};

/// For a new memory object, which is to copy it or to work on it.
struct HostMemoryGiven {
    const Caller& caller;
    Range memory;
};

struct WatchedPageTouched {
    std::uint32_t watch;
    SiteId site;
    bool written;
};

// Kernels.

/// A call that is not thread-safe on its kernel begins.
struct KernelChanging {
    const Caller& caller;
    const Kernel& kernel;
};

struct ArgumentSetting {
    const Caller& caller;
    const Kernel& kernel;
    std::uint32_t index;
    const Argument& argument;
};

// Commands.

/// Its handles have been looked up, and the driver has yet to see it.
struct Enqueuing {
    const Caller& caller;
    const Command& command;
};

/// The command has its position. The history of its memory does not have it yet.
struct Placed {
    const Caller& caller;
    const Command& command;
};

/// Before the table has the mapping.
struct MapOpening {
    const Command& command;
    const Mapping& mapping;
};

struct Mapped {
    const Caller& caller;
    const Command& command;
    const Mapping& mapping;
};

struct Unmapped {
    const Command& command;
    const Mapping& mapping;
};

/// The driver has taken it.
struct Enqueued {
    const Caller& caller;
    const Command& command;
    const Event* event;
};

// Progress.

/// By clFlush if `is_explicit`. With no `news`, the queue had nothing to flush.
struct Flushed {
    const Caller& caller;
    const Queue& queue;
    bool is_explicit;
    bool news;
};

/// A call that the specification forbids in callbacks.
struct MayBlock {
    const Caller& caller;
};

/// Before clFinish flushes.
struct Finishing {
    const Caller& caller;
    const Queue& queue;
    const Wait& wait;
};

struct WaitingForEvents {
    const Caller& caller;
    std::span<const Event* const> events;
    const Wait& wait;
};

struct WaitBegins {
    const Caller& caller;
    const Wait& wait;
};

/// The driver has ended the wait. Comes again for as long as the plan holds it back.
struct WaitReturning {
    const Caller& caller;
    const Wait& wait;
};

struct WaitEnded {
    const Wait& wait;
};

/// The host is about to have an edge from the command and its predecessors.
struct Synchronizing {
    const Position& position;
    SiteId site;
};

/// The driver is about to be asked for a status.
struct PollBegins {
    const Caller& caller;
};

/// The driver has given this status, which is no error. The plan may hide it.
struct Polling {
    const Caller& caller;
    const Event& event;
    std::int32_t status;
};

/// The program is shown the driver's status.
struct Polled {
    const Caller& caller;
    const Event& event;
    bool complete;
};

struct UserEventSetting {
    const Caller& caller;
    const UserEventState& user_event;
    bool cancels;
};

struct UserEventSet {
    const Caller& caller;
    const Event& event;
    bool cancels;
};

struct CallbackSet {
    const Caller& caller;
    const Callback& callback;
};

struct CallbackCalled {
    const Caller& caller;
    const Callback& callback;
};

/// Also for one that the driver refused.
struct CallbackReturned {
    const Caller& caller;
    const Callback& callback;
};

/// Comes several times a second while a callback is held back.
struct Tick {};

struct BuildBegins {
    const Caller& caller;
    const Object* program;
};

struct BuildEnded {
    const Caller& caller;
};

/// The checker has kept the thread since `began`, which is no time of the program's.
struct HeldUp {
    const Caller& caller;
    Time began;
};

struct Built {
    const Program& program;
};

// Failures.

/// For a failure that no retry can excuse.
struct CallFailed {
    const Caller& caller;
    std::int32_t code;
    const Cause& cause;
};

/// For a failure that only tells what is not supported.
struct ProbeFailed {
    const Caller& caller;
    std::int32_t code;
    const Cause& cause;
};

/// The first call since a failure that does more than clean up.
struct GoingOn {};

struct CreationFailed {
    const Caller& caller;
    Type type;
    std::int32_t code;
    const Cause& cause;
};

struct EnqueueFailed {
    const Caller& caller;
    const Command& command;
    std::int32_t code;
    const Cause& cause;
};

struct BuildFailed {
    const Caller& caller;
    const Program* program;
    std::int32_t code;
    const Cause& cause;
};

/// A poll, or else a callback, shows that the command failed as it ran.
struct CommandFailed {
    const Event& event;
    std::int32_t status;
    SiteId site;
    bool polled;
};

// Repairs.

/// The program is about to read the driver's count of references to the object.
struct CountAsked {
    const Caller& caller;
    const Object& object;
};

/// The driver has refused the call for lack of memory. It is made again if the plan frees some.
struct MemoryShort {
    const Caller& caller;
};

/// A repair has stopped waiting for a command, which `is_transfer` if it is the call's own. Either its
/// patience `has_run_out`, or it has met a user event.
struct WaitAbandoned {
    const Caller& caller;
    Position awaited;
    bool is_transfer;
    bool has_run_out;
};

/// The driver's events behind this many handles that the program holds have been freed. It is negative when
/// the program releases such handles after all.
struct EventsFreed {
    SiteId site;
    std::int64_t count;
};

/// The process begins to exit, and none of its exit handlers has run. It comes again while callbacks go on.
struct Leaving {
    const Caller& caller;
};

/// The plans for Leaving have been carried out.
struct Left {};

/// The program will make no further call.
struct Ending {
    const Caller& caller;
};

// The process.

/// A function that cleat does not know may have done anything.
struct SightLost {};

struct ThreadEnded {
    const Thread& thread;
};

/// `is_abrupt` is for _exit, which runs no destructors.
struct Exiting {
    bool is_abrupt;
};

// clang-format off
#define CLEAT_EVENTS(X) \
    X(UnknownHandle) X(ReleasedHandle) X(ForeignHandle) X(ReleasedArgument) X(FreedAllocationUsed) \
    X(ForeignAllocation) X(UnknownFree) X(Created) X(Retained) X(LastRelease) X(Released) \
    X(EventOverwritten) X(AllocationFreeing) X(HostMemoryEnding) X(HostMemoryFreed) X(HostMemoryRead) \
    X(WatchedPageTouched) X(KernelChanging) X(ArgumentSetting) X(Enqueuing) X(Placed) X(MapOpening) \
    X(Mapped) X(Unmapped) X(Enqueued) X(Flushed) X(MayBlock) X(Finishing) X(WaitingForEvents) \
    X(WaitBegins) X(WaitReturning) X(WaitEnded) X(Synchronizing) X(PollBegins) X(Polling) X(Polled) \
    X(UserEventSetting) X(UserEventSet) X(CallbackSet) X(CallbackCalled) X(CallbackReturned) X(Tick) \
    X(BuildBegins) X(BuildEnded) X(HeldUp) X(Built) X(CallFailed) X(CreationFailed) X(EnqueueFailed) \
    X(CountAsked) X(MemoryShort) X(WaitAbandoned) X(EventsFreed) X(Leaving) X(Left) X(Ending) \
    X(ProbeFailed) X(GoingOn) X(HostMemoryGiven) X(BuildFailed) X(CommandFailed) X(SightLost) X(ThreadEnded) X(Exiting)
// clang-format on

}  // namespace cleat::rules
