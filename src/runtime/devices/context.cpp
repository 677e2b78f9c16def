#include "quirks.hpp"
#include "runtime/programs/program_cache.hpp"
#include "runtime/states.hpp"

namespace cleat {
namespace detail {
namespace {

std::chrono::microseconds spin_time_for(const device& target) {
    const bool has_spare_cores = target.type() != device_type::cpu && std::thread::hardware_concurrency() > 3;
    return std::chrono::microseconds{has_spare_cores ? 200 : 0};
}

/// With few cores, a copy beside a kernel only takes one of the kernel's.
bool has_cores_for_copying(const device& target) {
    return quirks::copies_on_one_core(target) && target.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) >= 8;
}

std::size_t default_budget(const device& target, const device_traits& traits) {
    return target.info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 4 * (traits.shares_host_memory ? 2 : 3);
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
      has_transfer_queues(!shares_host_memory || has_cores_for_copying(target)),
      wait_by_polling(quirks::spins_while_waiting(target) || quirks::strands_commands_when_lost(target)),
      starts_unflushed(quirks::starts_work_unflushed(target)),
      can_peek(!quirks::status_query_blocks(target)),
      one_kernel_at_a_time(quirks::mixes_up_concurrent_kernels(target)),
      one_grid_at_a_time(quirks::aborts_on_overlapping_launches(target)),
      keep_sub_buffers(quirks::frees_sub_buffers_unsafely(target) ||
                       quirks::needs_sub_buffers_released_newest_first(target)),
      copy_through_parent(quirks::mishandles_sub_buffers_in_copies(target)),
      check_availability(quirks::reports_success_when_lost(target)) {}

engine::engine(owned<cl_context> raw, cleat::device chosen, const context_options& options)
    : target(std::move(chosen)),
      native(std::move(raw)),
      traits(target),
      device_heap(std::make_shared<block_pool>(
          options.heap, options.heap.device_budget.value_or(default_budget(target, traits)),
          traits.largest_allocation)),
      host_memory(native.get(), target.native(), !traits.shares_host_memory, traits.largest_allocation,
                  options.heap),
      home(std::make_shared<dispatcher>(options, traits.spin)) {}

void engine::add_queue(std::shared_ptr<queue_state> line) {
    const guard lock{*this};
    lines_.push_back(std::move(line));
}

std::shared_ptr<dependency_tracker> engine::share_tracker(guard& /*lock*/, const void* allocation,
                                                          std::shared_ptr<dependency_tracker> own) {
    if (shared_trackers_.size() >= next_tracker_sweep_) {
        std::erase_if(shared_trackers_, [](const auto& entry) {
            return entry.second.use_count() == 1 && entry.second->idle();
        });
        next_tracker_sweep_ = 2 * shared_trackers_.size() + 16;
    }
    std::shared_ptr<dependency_tracker>& known = shared_trackers_[allocation];
    if (own) {
        known = std::move(own);
    } else if (!known) {
        known = std::make_shared<dependency_tracker>();
    } else if (known.use_count() == 1) {
        // The handle may name a new object by now. Waiting for the old one's commands does no harm.
        known->set_taint(0, SIZE_MAX, nullptr);
    }
    return known;
}

launch_order* engine::launch_order_of(const std::string& kernel_name) {
    if (!traits.one_grid_at_a_time) return nullptr;
    const guard lock{*this};
    return &launch_orders_[kernel_name];
}

context_state::context_state(owned<cl_context> native, const device& target, const context_options& options)
    : core(std::make_shared<engine>(std::move(native), target, options)),
      outsiders(std::make_shared<outside_events>(core->home)),
      cache_directory(options.cache_directory.value_or(default_cache_directory())) {}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver's errors are caught inside, which leaves bad_alloc.
context_state::~context_state() {
    core->shut_down();
    core->device_heap->close();
    core->host_memory.pool().close();
    outsiders->stop();
    core->home->stop();
}

std::uint64_t new_identity() noexcept {
    static std::atomic<std::uint64_t> last = 0;
    return ++last;
}

void require_same_context(const engine& core, cl_context its_context, const char* noun, site where) {
    if (its_context != core.native.get())
        refuse(std::string("the ") + noun + " belongs to another context", where);
}

}  // namespace detail

context::context(const cleat::device& target, const context_options& options, detail::site where) {
    detail::require(target, "device", where);
    cl_device_id id = target.native();
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(target.platform().native()), 0};
    auto raw =
        detail::create("clCreateContext", where, clCreateContext, properties, 1, &id, nullptr, nullptr);
    state_of(*this) = std::make_shared<detail::context_state>(std::move(raw), target, options);
}

context::context(owned<cl_context> native, const cleat::device& target, const context_options& options,
                 detail::site where) {
    if (!native) detail::refuse("the raw context is null", where);
    const auto members = detail::query_list<cl_device_id>("clGetContextInfo", clGetContextInfo, native.get(),
                                                          CL_CONTEXT_DEVICES);
    const cleat::device chosen = target ? target : cleat::device{retain(members.at(0))};
    if (std::find(members.begin(), members.end(), chosen.native()) == members.end()) {
        detail::refuse(chosen.name() + " is not a device of the raw context", where);
    }
    state_of(*this) = std::make_shared<detail::context_state>(std::move(native), chosen, options);
}

void context::trim() const { detail::require(*this, "context")->core->trim(); }

memory_statistics context::statistics() const {
    const detail::engine& core = *detail::require(*this, "context")->core;
    return {core.device_heap->statistics(), core.host_memory.pool().statistics()};
}

device context::device() const { return detail::require(*this, "context")->core->target; }

cl_context context::native() const { return detail::require(*this, "context")->core->native.get(); }

}  // namespace cleat
