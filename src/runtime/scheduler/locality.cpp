// How far a job's data is from each device.
#include "device_pool.hpp"
#include "runtime/arrays/array_state.hpp"

namespace cleat::detail::scheduling {

seconds device_pool::time_to_bring(std::size_t device, const job_uses& uses) const {
    const auto core_of = [](const pool_member& member) -> const engine* {
        return member.slots.empty() ? nullptr : state_of(state_of(member.slots.front())->context)->core.get();
    };
    // The data may also be in a context that is not the scheduler's.
    const auto link_of = [&](const engine* core) {
        const auto found = std::ranges::find(members, core, core_of);
        return found == members.end() ? link{} : found->profile.to_host;
    };
    const engine* const target = core_of(members[device]);

    seconds time = 0;
    for (const array_use& use : uses) {
        const array_slice& slice = *state_of(array_of(use));
        if (mode_of(use) == mode::write || slice.elements.empty()) continue;
        const directory& all = slice.array->whereabouts_of();
        const auto lock = all.reading_lock();
        all.for_each(slice.elements, [&](stretch part, const whereabouts& places) {
            if (places.replica_on(target) || (places.host && places.host->is_zeros())) return;
            const std::size_t bytes = part.size() * slice.array->element_size;
            time += members[device].profile.to_host.time_for(bytes);
            if (!places.host) time += link_of(&places.replicas.front()->core()).time_for(bytes);
        });
    }
    return time;
}

}  // namespace cleat::detail::scheduling
