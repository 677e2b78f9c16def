#include "opening.hpp"

#include "runtime/devices/quirks.hpp"
#include "runtime/states.hpp"

namespace cleat::detail::scheduling {
namespace {

/// OpenCL does not tell a compute unit's width, so this is only good for the order of magnitude.
double lanes_of(const device& target) {
    constexpr double discrete_lanes = 128, integrated_lanes = 8;
    // A CPU's compiler often leaves a kernel scalar.
    constexpr double cpu_lanes = 4;

    double lanes = target.info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) ? integrated_lanes : discrete_lanes;
    if (target.type() == device_type::cpu) lanes = cpu_lanes;
    return lanes * target.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
}

/// With `part`, the queues are on that sub-device of the context's device.
std::vector<worker> make_slots(worker_state place, std::size_t count, const device& part, site where) {
    const device target = place.context.device();
    const bool shares_queue = quirks::aborts_on_overlapping_launches(target);
    std::vector<worker> slots;
    while (slots.size() < count) {
        if (slots.empty() || !shares_queue) {
            place.queue = part ? queue_on_part(place.context, part, where)
                               : queue{place.context, queue_options{}, where};
        }
        slots.push_back(wrap<worker>(std::make_shared<worker_state>(place)));
    }
    return slots;
}

/// A sub-device can run its parent's programs, so one context and one build serve both.
/// Returns false if the driver cannot do that.
bool open_with_half(pool_member& member, worker_state& place, const scheduler_options& options,
                    site where) try {
    const device& whole = member.device;
    // The user who made a sub-device has already chosen its cores.
    if (whole.info<cl_device_id>(CL_DEVICE_PARENT_DEVICE)) return false;
    const device half = whole.partition(whole.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) / 2, where).at(0);

    const cl_device_id both[] = {whole.native(), half.native()};
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(whole.platform().native()), 0};
    place.context =
        context{create("clCreateContext", where, clCreateContext, properties, 2, both, nullptr, nullptr),
                whole, options.context, where};
    state_of(place.context)->core->sub_device = half;
    member.sparing_slots = make_slots(place, options.jobs_per_device, half, where);
    return true;
} catch (const error&) {
    return false;
}

}  // namespace

bool runs_on_host_cores(const device& target) {
    return target.type() == device_type::cpu && !quirks::is_remote(target);
}

pool_member open_member(const device& target, worker_state place, const scheduler_options& options,
                        bool has_others_to_feed, site where) {
    pool_member member{target, target.name()};
    try {
        device_profile& profile = member.profile;
        profile.lanes = lanes_of(target);
        profile.frequency = target.info<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY);
        constexpr link gigabit_network{300e-6, 1.1e8};
        if (quirks::is_remote(target)) profile.to_host = gigabit_network;
        profile.uses_host_cores = runs_on_host_cores(target);
        profile.can_spare_cores =
            profile.uses_host_cores && has_others_to_feed && open_with_half(member, place, options, where);
        if (!profile.can_spare_cores) place.context = context{target, options.context, where};
        member.slots = make_slots(std::move(place), options.jobs_per_device, {}, where);
    } catch (const error& problem) {
        if (problem.kind() != errc::driver) throw;
        member.failure = std::current_exception();
    }
    return member;
}

}  // namespace cleat::detail::scheduling
