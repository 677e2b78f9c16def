// Makes a real device a member of a device_pool.
#pragma once

#include "device_pool.hpp"

namespace cleat::detail::scheduling {

bool runs_on_host_cores(const device& target);

/// `place` says which member it is. With `has_others_to_feed`, a CPU also gets slots on half of its cores.
/// A driver's error is kept as the member's failure.
pool_member open_member(const device& target, worker_state place, const scheduler_options& options,
                        bool has_others_to_feed, site where);

}  // namespace cleat::detail::scheduling
