// Every driver's bug or habit that cleat works around. Nothing else looks at a driver's name.
#pragma once

#include <cleat/device.hpp>

namespace cleat::detail::quirks {

/// NVIDIA's clWaitForEvents keeps a core busy for as long as it waits.
bool spins_while_waiting(const device& target);

/// Intel's CPU driver leaves one core to the thread that waits. That thread runs only the awaited queue, and
/// returns only when it has run all of it.
bool lets_the_waiter_work(const device& target);

/// NVIDIA's driver starts work without a flush, which only costs time there.
bool starts_work_unflushed(const device& target);

/// NVIDIA's clEnqueueFillBuffer does not return from a fill of 8 GiB.
bool hangs_in_huge_fills(const device& target);

/// PoCL copies on one core, so a copy in another queue overlaps kernels though the memory is the host's.
bool copies_on_one_core(const device& target);

/// Rusticl holds an event's lock while its command runs, so asking for the status is a wait.
bool status_query_blocks(const device& target);

/// Rusticl 22 gives wrong results when kernels of two queues run at the same time.
bool mixes_up_concurrent_kernels(const device& target);

/// PoCL 5 and earlier abort if launches of one kernel over different sizes, or with and without an
/// offset, run at the same time.
bool aborts_on_overlapping_launches(const device& target);

/// PoCL 7 crashes if a sub-buffer is freed while a command on its parent is being enqueued.
bool frees_sub_buffers_unsafely(const device& target);

/// NVIDIA's clReleaseMemObject crashes on a sub-buffer that a newer one overlaps, if both have been used.
bool needs_sub_buffers_released_newest_first(const device& target);

/// Given a sub-buffer in a rectangle's or an image's copy, PoCL 3 crashes and Rusticl copies the wrong bytes.
bool mishandles_sub_buffers_in_copies(const device& target);

/// PoCL 3 does not find an include directory whose name is in quotes.
bool needs_plain_include_paths(const device& target);

/// The environment variables with which drivers change what a build gives, as `NAME= value` words.
std::string build_environment();

/// Clover answers queries about kernel parameters, but without types and qualifiers.
bool gives_incomplete_signatures(const device& target);

/// NVIDIA's own cache of built programs overlooks a change in an included file.
bool caches_stale_includes(const device& target);

/// PoCL-Remote reports success for the commands of a server that has died.
bool reports_success_when_lost(const device& target);

/// A PoCL-Remote device describes the server's hardware, as if that were the host's.
bool is_remote(const device& target);

/// When its server dies, PoCL-Remote never ends the commands that it had yet to send, nor a wait for them.
bool strands_commands_when_lost(const device& target);

}  // namespace cleat::detail::quirks
