// What the checker can find, as codes. src/report/wording/wording.cpp gives each its rule, severity and
// words.
#pragma once

#include <cstdint>

namespace cleat::protocol {

enum class Fault : std::uint16_t {
    leak,
    leak_overwritten,
    leak_retained,
    leak_retained_once,
    leak_kept,
    leak_growing,
    use_after_release,
    release_after_release,
    unknown_handle,
    wrong_type_handle,
    wrong_platform_handle,
    released_kernel_arg,
    released_kernel_arg_guessed,
    release_before_user_event,
    user_event_released_unset,
    user_event_unset_at_exit,
    user_event_blocks_call,
    user_event_blocks_observer,
    user_event_blocks_commands,
    unflushed_dependency,
    unflushed_poll,
    unflushed_callback,
    unflushed_from_callback,
    blocking_in_callback,
    blocking_in_other_callback,
    never_unmapped,
    unfinished_at_exit,
    failed_call,
    failed_command,
    event_aliases_wait_list,
    busy_wait,
    repeated_wait,
    finish_between_launches,
    unflushed_backlog,
    unfinished_backlog,
    race,
    race_guessed,
    image_race,
    image_race_guessed,
    source_changed,
    source_changed_behind_gate,
    frame_ended,
    destination_touched,
    pending_view_touched,
    freed_under_command,
    freed_under_buffer,
    used_while_mapped,
    used_while_mapped_guessed,
    view_touched_after_unmap,
    overlapping_write_map,
    host_ptr_alias,
    poll_orders_commands,
    poll_orders_host,
    arguments_set_at_once,
    argument_displaced,
    svm_bad_free,
    svm_used_after_free,
    svm_other_context,
};

inline constexpr unsigned fault_count = static_cast<unsigned>(Fault::svm_other_context) + 1;
static_assert(fault_count <= 64, "the option for breaking holds one bit for each");

/// The part that a call plays in a finding.
enum class Role : std::uint16_t {
    created,
    retained,
    released,
    used,
    called,
    argument_set,
    enqueued,
    waited,
    polled,
    callback_set,
    mapped,
    unmapped,
    user_event_created,
    conflicting,
    freed,
    accessed,
    synchronized,
};

/// The ends of a process at which a finding counts.
enum class Holds : std::uint8_t {
    always,
    /// Only if the process did not get through its exit: a crash, _exit, a kill, or it still runs.
    if_cut_short,
    /// Only if it was stopped from outside (the timeout, Ctrl-C, a kill) or still runs, and the finding
    /// had by then stood unchanged for `least_standing_ns`.
    if_stopped,
};

/// Whether the user hears of a finding while the program runs, because it may be why the program hangs.
enum class Announce : std::uint8_t {
    never,
    at_once,
    /// Once it has stood unchanged for `stuck_ns`.
    when_stuck,
};

inline constexpr std::uint64_t least_standing_ns = 200'000'000;
inline constexpr std::uint64_t stuck_ns = 3'000'000'000;

}  // namespace cleat::protocol
