#include "report/wording/wording.hpp"

#include <fmt/format.h>

#include "report/wording/cl_errors.hpp"

namespace cleat::report {
namespace {

using protocol::Fault;

// Templates take {n} (the count), {things} (the count with the subject), {were}, {subject}, {call},
// {size} (the bytes in brackets, if any), the numbers {a} {b} {c}, {bytes} (from {a} up to {b}), and
// {code} (the name of error {a}).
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

constexpr std::string_view add_edge =
    "take an event from the conflicting command and put it in this one's wait list (and flush that queue, "
    "if it is another), or wait for it on the host first";
constexpr std::string_view kernel_guess =
    "this is a guess: a kernel may touch all of an argument, and write to one that is not const";
constexpr std::string_view wait_first = "wait for the transfer's event first, or make the transfer blocking";
constexpr std::string_view unmap_first = "enqueue the unmap first, and order this command after it";
constexpr std::string_view poll_is_no_edge =
    "reading CL_COMPLETE from clGetEventInfo does not make results visible";
constexpr std::string_view wait_after_poll =
    "call clWaitForEvents once the poll has succeeded; it returns at once";
constexpr std::string_view kernel_each =
    "give each thread its own kernel object, or hold a lock from the first clSetKernelArg to the enqueue";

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
        case Fault::race:
            return {"race", error, "two commands with no order between them touch {bytes} of {subject}", "",
                    add_edge};
        case Fault::race_guessed:
            return {"race", warning, "two commands with no order between them may touch {bytes} of {subject}",
                    kernel_guess, add_edge};
        case Fault::image_race:
            return {"race", error,
                    "two commands with no order between them touch an image, from pixel ({a}, {b}, {c})", "",
                    add_edge};
        case Fault::image_race_guessed:
            return {"race", warning,
                    "two commands with no order between them may touch an image, from pixel ({a}, {b}, {c})",
                    kernel_guess, add_edge};
        case Fault::source_changed:
            return {"host-race", error,
                    "the source of this transfer changed before it was known to be complete",
                    "a non-blocking transfer may read its source at any time until then", wait_first};
        case Fault::source_changed_behind_gate:
            return {"host-race", warning,
                    "the source of this transfer changed while a user event held it back",
                    "the specification is unclear here, and a driver may copy the source at the enqueue",
                    "fill the memory before the enqueue"};
        case Fault::frame_ended:
            return {"host-race", error,
                    "the stack frame that holds this transfer's memory ended before it did", "",
                    "wait for the transfer before the function returns, or give it memory that lives longer"};
        case Fault::destination_touched:
            return {"host-race", error,
                    "the host {subject} the destination of a transfer that may still be running",
                    "neither clFlush nor the passing of time completes a transfer", wait_first};
        case Fault::pending_view_touched:
            return {"host-race", error,
                    "the host {subject} a mapped pointer before the map was known to be complete", "",
                    "wait for the map's event first, or make the map blocking"};
        case Fault::freed_under_command:
            return {"host-use-after-free", error, "{subject} was freed while a command may still use it",
                    "releasing an object does not wait for its commands",
                    "wait for the command first, or free the memory in its completion callback"};
        case Fault::freed_under_buffer:
            return {
                "host-use-after-free", error,
                "the memory behind a CL_MEM_USE_HOST_PTR object was freed {subject}",
                "the object works on that memory, not on a copy",
                "keep the memory until the object is deleted (clSetMemObjectDestructorCallback tells when), "
                "or use CL_MEM_COPY_HOST_PTR"};
        case Fault::used_while_mapped:
            return {"mapped-use", error, "a command can use {subject} while it is mapped", "", unmap_first};
        case Fault::used_while_mapped_guessed:
            return {"mapped-use", warning, "a kernel may write to {subject} while it is mapped for reading",
                    kernel_guess, unmap_first};
        case Fault::view_touched_after_unmap:
            return {"mapped-use", error, "the host {subject} a mapped pointer after its unmap was enqueued",
                    "", "finish with the pointer before clEnqueueUnmapMemObject, or map again"};
        case Fault::overlapping_write_map:
            return {"overlapping-write-map", error,
                    "the same bytes of {subject} are mapped for writing twice",
                    "the specification forbids this, though few drivers refuse it",
                    "unmap first, or map regions that don't overlap"};
        case Fault::host_ptr_alias:
            return {"host-ptr-alias", error,
                    "commands use two CL_MEM_USE_HOST_PTR objects over the same memory",
                    "the driver may cache each one separately",
                    "make one buffer over the memory, and sub-buffers of it"};
        case Fault::poll_orders_commands:
            return {"unsynchronized-poll", warning,
                    "only a status poll orders two commands that touch {subject}", poll_is_no_edge,
                    wait_after_poll};
        case Fault::poll_orders_host:
            return {"unsynchronized-poll", warning,
                    "the host {subject} a command's memory after only polling its status", poll_is_no_edge,
                    wait_after_poll};
        case Fault::arguments_set_at_once:
            return {"kernel-arg-race", error,
                    "one thread sets an argument of {subject} while another is using it",
                    "setting arguments is not thread-safe", kernel_each};
        case Fault::argument_displaced:
            return {"kernel-arg-race", warning,
                    "another thread replaced argument {a} of {subject} between its setting and the launch",
                    "the launch ran with the other thread's value", kernel_each};
        case Fault::svm_bad_free:
            return {"svm-misuse", error, "{call} was given {subject}", "",
                    "free each allocation once, by the pointer that allocated it"};
        case Fault::svm_used_after_free:
            return {"svm-misuse", error, "{call} was given a pointer into a freed {subject}", "",
                    "free the allocation after its last use"};
        case Fault::svm_other_context:
            return {"svm-misuse", error, "{call} was given another context's {subject}", "",
                    "use an allocation only with the context that made it"};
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
                           "bytes"_a = fmt::format("bytes {} to {}", facts.numbers[0], facts.numbers[1] - 1),
                           "were"_a = one ? "was" : "were", "subject"_a = facts.subject,
                           "call"_a = facts.call, "size"_a = size_in_brackets(facts.bytes),
                           "a"_a = static_cast<std::uint64_t>(facts.numbers[0]), "b"_a = facts.numbers[1],
                           "c"_a = facts.numbers[2], "code"_a = describe_cl_error(facts.numbers[0]));
    };
    return {chosen.rule, chosen.severity, fill(chosen.message), fill(chosen.note), fill(chosen.fix)};
}

std::string_view role_name(protocol::Role role) {
    using enum protocol::Role;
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
