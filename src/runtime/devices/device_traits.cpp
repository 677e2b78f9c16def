#include "device_traits.hpp"

#include "quirks.hpp"

#include <thread>

namespace cleat::detail {
namespace {

std::chrono::microseconds spin_time_for(const device& target) {
    const bool has_spare_cores = target.type() != device_type::cpu && std::thread::hardware_concurrency() > 3;
    return std::chrono::microseconds{has_spare_cores ? 200 : 0};
}

/// With few cores, a copy beside a kernel only takes one of the kernel's.
bool has_cores_for_copying(const device& target) {
    return quirks::copies_on_one_core(target) && target.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) >= 8;
}

/// On two cores that halves a kernel's time, and the driver's one worker would also run the whole queue
/// first. On more, the wait would end much later for little gain.
bool gains_from_waiting_for_producers(const device& target) {
    return quirks::lets_the_waiter_work(target) && target.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) == 2 &&
           !target.info<cl_device_id>(CL_DEVICE_PARENT_DEVICE);
}

}  // namespace

device_traits::device_traits(const device& target)
    : spin(spin_time_for(target)),
      backlog_bytes(
          std::min<cl_ulong>(target.info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 4, cl_ulong{1} << 30)),
      largest_allocation(target.info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      largest_fill(quirks::hangs_in_huge_fills(target) ? std::size_t{1} << 30 : SIZE_MAX),
      sub_buffer_alignment(std::max<cl_uint>(target.info<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1)),
      local_bytes(target.info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)),
      has_images(target.info<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) == CL_TRUE),
      shares_host_memory(target.info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE),
      copies_on_one_core(quirks::copies_on_one_core(target)),
      has_transfer_queues(!shares_host_memory || has_cores_for_copying(target)),
      wait_by_polling(quirks::spins_while_waiting(target) || quirks::strands_commands_when_lost(target)),
      wait_for_producers_first(gains_from_waiting_for_producers(target)),
      starts_unflushed(quirks::starts_work_unflushed(target)),
      can_peek(!quirks::status_query_blocks(target)),
      one_kernel_at_a_time(quirks::mixes_up_concurrent_kernels(target)),
      one_grid_at_a_time(quirks::aborts_on_overlapping_launches(target)),
      keep_sub_buffers(quirks::frees_sub_buffers_unsafely(target) ||
                       quirks::needs_sub_buffers_released_newest_first(target)),
      copy_through_parent(quirks::mishandles_sub_buffers_in_copies(target)),
      check_availability(quirks::reports_success_when_lost(target)),
      checker(target) {}

}  // namespace cleat::detail
