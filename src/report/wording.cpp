#include "report/wording.hpp"

#include <fmt/format.h>

#include "report/cl_errors.hpp"

namespace cleat::report {
namespace {

using wire::Fault;

// Templates take {n} (the count), {things} (the count with the subject), {were}, {subject}, {call},
// {size} (the bytes in brackets, if any), the numbers {a} {b} {c}, and {code} (the name of error {a}).
struct Template {
    std::string_view rule;
    Severity severity;
    std::string_view message;
    std::string_view note;
    std::string_view fix;
};

constexpr auto error = Severity::error;
constexpr auto warning = Severity::warning;
constexpr auto advice = Severity::advice;

Template template_of(Fault fault) {
    switch (fault) {
        case Fault::leak:
            return {"leak", error, "{things}{size} {were} never released", "",
                    "release each {subject} after its last use, on every path; that is safe while commands "
                    "still need it"};
        case Fault::leak_overwritten:
            return {"leak", error, "{things} {were} never released",
                    "each call stored its event in the same variable, over one that was still held",
                    "pass NULL where the event is not needed, or release it before the next call"};
        case Fault::leak_retained:
        case Fault::leak_retained_once:
            return {"leak", fault == Fault::leak_retained ? error : warning,
                    "{things}{size} {were} retained more often than released",
                    "this retain has no matching release",
                    "release once for each retain, or drop the retain: a new object comes with a reference"};
        case Fault::leak_kept:
            return {"leak", warning, "{things} {were} kept until exit and never released",
                    "made once, so the process does not grow",
                    "release it before exit, or suppress this finding if it is kept on purpose"};
        case Fault::leak_growing:
            return {"leak", warning,
                    "{things}{size} from this call had piled up when the program ended early",
                    "this is a guess: the program might have released them later",
                    "release each {subject} after its last use; let the program exit for an exact answer"};
        case Fault::use_after_release:
            return {"use-after-release", error, "{call} was given a released {subject}", "",
                    "release it after its last use, or retain it for each owner that keeps the handle"};
        case Fault::release_after_release:
            return {
                "use-after-release", error, "this {subject} was released once too often",
                "one of the releases spent a reference that it did not own",
                "release once for the creation and once for each retain; a handle from a clGet*Info query "
                "or one wrapped without a retain brings no reference"};
        case Fault::unknown_handle:
            return {
                "invalid-handle", error, "{call} was given {a:#x}, which is no {subject}",
                "no call returned this value, or its object was released long ago",
                "look for an uninitialised variable or list entry, a host pointer in place of a handle, or "
                "a creation that failed"};
        case Fault::wrong_type_handle:
            return {"invalid-handle", error, "{call} was given {subject}", "",
                    "pass a handle of the right type; look for a cast or swapped arguments"};
        case Fault::wrong_platform_handle:
            return {"invalid-handle", error, "{call} was given another platform's {subject}",
                    "a handle means nothing to any driver but its own",
                    "make the object on this platform, and carry data and order across through the host"};
        case Fault::released_kernel_arg:
            return {"released-kernel-arg", error, "argument {a} of {subject} was released before the launch",
                    "a kernel holds no reference to its arguments",
                    "keep the object until the enqueue has returned, or set the argument again"};
        case Fault::released_kernel_arg_guessed:
            return {"released-kernel-arg", warning,
                    "argument {a} of {subject} seems to have been released before the launch",
                    "this is a guess: cleat cannot tell whether the kernel uses the value as memory",
                    "keep the object until the enqueue has returned, or set the argument again"};
        case Fault::release_before_user_event:
            return {"release-before-user-event", error,
                    "this {subject} was released while a command that needs it waits for an unset user event",
                    "the specification leaves this undefined, and some drivers crash",
                    "call clSetUserEventStatus first, then release"};
        case Fault::user_event_released_unset:
            return {"user-event-never-set", error, "a user event was released unset while work waits for it",
                    "nobody can set it now, so that work is stuck for good",
                    "call clSetUserEventStatus before the release, with a negative status to cancel"};
        case Fault::user_event_unset_at_exit:
        case Fault::user_event_blocks_commands:
            return {"user-event-never-set", error,
                    "the program ended with commands still waiting for this user event", "",
                    "call clSetUserEventStatus on every path, with a negative status to cancel"};
        case Fault::user_event_blocks_call:
            return {"user-event-never-set", error, "{subject} is waiting behind a user event that is not set",
                    "",
                    "call clSetUserEventStatus on every path before the wait, or from another thread; a "
                    "negative status cancels"};
        case Fault::user_event_blocks_observer:
            return {"user-event-never-set", error, "a {subject} is stuck behind a user event that is not set",
                    "", "call clSetUserEventStatus on every path, with a negative status to cancel"};
        case Fault::unflushed_dependency:
            return {"missing-flush", error,
                    "{subject} waits for a command on another queue that nobody flushed",
                    "a wait flushes only its own queue, so this hangs on drivers that start nothing unasked",
                    "call clFlush on this command's queue before the wait"};
        case Fault::unflushed_poll:
            return {"missing-flush", error, "the program polls for a command that nobody flushed",
                    "clGetEventInfo does not flush, so this never ends on drivers that start nothing unasked",
                    "call clFlush on this command's queue before polling, or wait with clWaitForEvents"};
        case Fault::unflushed_callback:
            return {"missing-flush", warning, "a callback depends on a command that nobody flushed",
                    "clSetEventCallback does not flush, so on some drivers the callback never fires",
                    "call clFlush on this command's queue after the enqueue"};
        case Fault::unflushed_from_callback:
            return {"missing-flush", warning, "a callback enqueued a command that nobody flushed",
                    "on some drivers it never starts", "call clFlush in the callback, after the enqueue"};
        case Fault::blocking_in_callback:
            return {
                "blocking-in-callback", error, "{call} may block, and was called in {subject}",
                "the specification leaves this undefined: the driver may need this thread to make progress",
                "use the non-blocking form and clFlush, or hand the work to a thread of your own"};
        case Fault::blocking_in_other_callback:
            return {"blocking-in-callback", warning, "{call} may block, and was called in {subject}",
                    "the driver may need this thread to make progress",
                    "hand the work to a thread of your own"};
        case Fault::never_unmapped:
            return {"never-unmapped", warning, "{things} {were} never unmapped",
                    "several drivers never free an object that is released while mapped",
                    "call clEnqueueUnmapMemObject once for each map, before the last release"};
        case Fault::unfinished_at_exit:
            return {
                "unfinished-at-exit", warning, "the program exited without waiting for {subject}",
                "it may be lost, or run while the process is torn down; neither clFlush nor releasing the "
                "queue waits",
                "call clFinish on the queue, or wait for the event, before exit"};
        case Fault::failed_call:
            return {"failed-call", warning, "{call} failed{subject}: {code}", "",
                    "correct the call, or suppress this finding if the program expects the failure"};
        case Fault::failed_command:
            return {"failed-call", warning, "a command failed while it ran: {code}",
                    "its results are undefined, and its context may be unusable",
                    "look for an access out of bounds or a lack of device memory"};
        case Fault::event_aliases_wait_list:
            return {"event-aliases-wait-list", error,
                    "the event argument of {call} points into its wait list",
                    "the specification forbids this, and some drivers abort or hang",
                    "take the new event in another variable, then release the old one"};
        case Fault::busy_wait:
            return {"busy-wait", advice, "a thread spins on an event's status", "it keeps a core busy",
                    "wait with clWaitForEvents, or use clSetEventCallback and clFlush"};
        case Fault::repeated_wait:
            return {"redundant-wait", advice,
                    "{call} again and again waits for work that was already waited for", "",
                    "remove the wait"};
        case Fault::finish_between_launches:
            return {"redundant-wait", advice, "clFinish stands between launches that are in order anyway",
                    "the device idles while the host enqueues the next one",
                    "wait once, where the host needs the results"};
        case Fault::unflushed_backlog:
            return {"queue-backlog", advice, "a queue holds over {a} commands that nobody flushed",
                    "each takes host memory, and some drivers start none of them",
                    "flush as you go, and now and then wait for an earlier command"};
        case Fault::unfinished_backlog:
            return {"queue-backlog", advice, "a queue is over {a} commands behind, and still growing",
                    "each takes host memory; clFlush does not slow the host down",
                    "now and then wait for an earlier command"};
    }
    return {"unknown", warning, "a finding that this version of cleat does not know", "", ""};
}

std::string size_in_brackets(std::uint64_t bytes) {
    if (bytes == 0) return "";
    if (bytes < 10'240) return fmt::format(" ({} bytes)", bytes);
    const double kib = static_cast<double>(bytes) / 1024;
    if (kib < 10'240) return fmt::format(" ({:.0f} KiB)", kib);
    return fmt::format(" ({:.0f} MiB)", kib / 1024);
}

}  // namespace

Wording word(const Facts& facts) {
    // A wrapper takes each event in one local variable and copies it out, which only looks like overwriting.
    const bool overwritten_by_wrapper = facts.fault == Fault::leak_overwritten && facts.through_bindings;
    const Template chosen = template_of(overwritten_by_wrapper ? Fault::leak : facts.fault);
    const bool one = facts.count == 1;
    const auto fill = [&](std::string_view text) {
        using namespace fmt::literals;
        return fmt::format(fmt::runtime(text), "n"_a = facts.count,
                           "things"_a = fmt::format("{} {}{}", facts.count, facts.subject, one ? "" : "s"),
                           "were"_a = one ? "was" : "were", "subject"_a = facts.subject,
                           "call"_a = facts.call, "size"_a = size_in_brackets(facts.bytes),
                           "a"_a = static_cast<std::uint64_t>(facts.numbers[0]), "b"_a = facts.numbers[1],
                           "c"_a = facts.numbers[2], "code"_a = describe_cl_error(facts.numbers[0]));
    };
    return {chosen.rule, chosen.severity, fill(chosen.message), fill(chosen.note), fill(chosen.fix)};
}

std::string_view role_name(wire::Role role) {
    using enum wire::Role;
    switch (role) {
        case created: return "created";
        case retained: return "retained";
        case released: return "released";
        case used: return "used";
        case called: return "called";
        case argument_set: return "argument-set";
        case enqueued: return "enqueued";
        case waited: return "waited";
        case polled: return "polled";
        case callback_set: return "callback-set";
        case mapped: return "mapped";
        case unmapped: return "unmapped";
        case user_event_created: return "user-event-created";
        case conflicting: return "conflicting";
        case freed: return "freed";
        case accessed: return "accessed";
        case synchronized: return "synchronized";
    }
    return "called";
}

}  // namespace cleat::report
