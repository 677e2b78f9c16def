#include "check/twins/checked_launch.hpp"

#include "check/kernels/proof.hpp"
#include "check/process/ask.hpp"
#include "check/twins/written_memory.hpp"

namespace cleat::intercept {
namespace {

/// Reads of an input would fill the trace, and could show nothing.
void leave_inputs_untraced(const twin::Plan& plan, kernels::Launch& launch) {
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        kernels::Argument& argument = launch.arguments[index];
        bool matters = argument.written || plan.objects[index].is_local();
        for (std::size_t other = 0; other < launch.arguments.size(); ++other)
            matters |= launch.arguments[other].storage == argument.storage &&
                       plan.objects[other].is_pointer() && plan.objects[other].may_write;
        if (!matters) argument.bounds.ceiling_and_flag |= 1;
    }
}

/// Then a twin also skips what would land in another part of the same buffer.
void confine_to_bounds(kernels::Launch& launch) {
    for (kernels::Argument& argument : launch.arguments) {
        auto& [low, high, floor_and_flags, ceiling_and_flag] = argument.bounds;
        floor_and_flags = (low * 4) + (floor_and_flags & 3);
        ceiling_and_flag = high * 2;
    }
}

}  // namespace

std::optional<kernels::Geometry> geometry_of(cl_uint dimensions, const std::size_t* offset,
                                             const std::size_t* global, const std::size_t* local) {
    if (dimensions == 0 || dimensions > 3 || !global) return std::nullopt;
    kernels::Geometry range{dimensions};
    for (cl_uint axis = 0; axis < dimensions; ++axis) {
        if (global[axis] == 0) return std::nullopt;
        range.global.at(axis) = global[axis];
        range.local.at(axis) = local ? local[axis] : 0;
        range.offset.at(axis) = offset ? offset[axis] : 0;
    }
    return range;
}

CheckedLaunch::CheckedLaunch(Session& session, const model::Caller& caller, const model::Request& request,
                             const kernels::Geometry& range)
    : session_{session},
      site_{caller.site},
      range_{range},
      kernel_{session.known().objects.find_as<model::Kernel>(request.kernel)} {
    const model::Ref<model::Queue> queue = session.known().objects.find_as<model::Queue>(request.queue);
    if (!kernel_ || !queue || kernel_->references == 0 || queue->references == 0 ||
        model::context_of(*kernel_) != model::context_of(*queue))
        return;
    twin_ = Twins::of(session).twin_for(session, *kernel_, *queue);
    if (!twin_) return;
    kernel_->notes.of<KernelWatch>().follow(request.queue, twin_);
    teach_accesses(twin_->plan(), *kernel_);
}

CheckedLaunch::~CheckedLaunch() {
    if (report_) TwinReports::close(*report_, nullptr);
}

TraceSize CheckedLaunch::trace_size() {
    const bool is_full = session_.process().options.full_kernels;
    KernelKnowledge& known = twin_->knowledge();
    if ((!is_full && !known.is_due_for_trace(*launch_)) || session_.process().options.mend ||
        known.plan.sites.empty() || !Twins::of(session_).reports.has_room_for_trace())
        return {};
    return trace_size_for(known.plan, range_, known.longest_trace, is_full);
}

void CheckedLaunch::choose(const model::Command& command) {
    if (kernel_) kernel_->notes.of<KernelWatch>().launching(command.request.queue);
    failure_ = twin_ ? twin_->plan().refusal : "cleat did not see its program being made";
    if (!failure_.empty()) return;
    const twin::Plan& plan = twin_->plan();
    auto& watch = kernel_->notes.of<KernelWatch>();
    model::SmallVector<const model::Resource*, 16> bound;
    for (const model::Argument& argument : kernel_->arguments) bound.push_back(argument.object.get());
    const ArgumentObjects objects{bound.data(), bound.size()};
    if (watch.may_run_unchanged(*kernel_, objects, command.request.queue, site_, range_, is_proved_)) return;
    is_proved_ = false;
    launch_ = watch.describe(objects, plan, range_);
    if (!launch_) {
        failure_ = "one of its arguments was released, or its parameters are not those of its source";
        return;
    }
    launch_->site = site_;
    open_sites_ = kernels::sites_to_check(plan, *launch_);
    is_proved_ = std::ranges::count(open_sites_, true) == 0;
    if (is_proved_) twin_->knowledge().note_proved(*launch_);
    const TraceSize trace = trace_size();
    if (is_proved_ && trace.items == 0) return;
    given_ = watch.given();
    if (is_proved_ && plan.may_reassociate) {
        rehearsal_ = Rehearsal::of(plan, *launch_, given_, command);
        if (!rehearsal_) return;
    }

    Twins& twins = Twins::of(session_);
    if (session_.process().options.mend) confine_to_bounds(*launch_);
    if (trace.items > 0) {
        attach_written(*kernel_, plan, *launch_);
        leave_inputs_untraced(plan, *launch_);
        launch_->edge = likely_edge(plan, *launch_);
    }
    twins.findings(session_);
    report_ = twins.reports.open(session_, twin_, command.request.queue, *launch_, trace);
    if (report_) {
        hidden_ = (*report_)->buffers;
        (*report_)->tally = watch.tally;
    }
    if (!report_) failure_ = "the device had no memory for its twin's report";
}

cl_int CheckedLaunch::launch(const std::function<cl_int(cl_kernel)>& enqueue) {
    if (!report_) return enqueue(nullptr);
    const bool was_own = std::exchange(session_.state().own_call, true);
    // A group that is too large for the kernel must be refused, even if the twin could take it.
    auto* const original = static_cast<cl_kernel>(const_cast<void*>(kernel_->handle));
    const std::uint64_t group = range_.local[0] * std::max<std::uint64_t>(range_.local[1], 1) *
                                std::max<std::uint64_t>(range_.local[2], 1);
    const bool fits = group <= 32 || group <= ask<std::size_t>(clGetKernelWorkGroupInfo, original,
                                                               twin_->device(), CL_KERNEL_WORK_GROUP_SIZE);
    failure_ = !fits        ? "its group is larger than the driver says it may be"
               : rehearsal_ ? rehearsal_->run(*twin_, open_sites_, given_, *launch_, hidden_)
                            : twin_->launch(open_sites_, given_, *launch_, hidden_, enqueue);
    session_.state().own_call = was_own;
    return failure_.empty() && !rehearsal_ ? CL_SUCCESS : enqueue(nullptr);
}

void CheckedLaunch::committed(const model::Command& command) {
    const bool twin_ran = report_ && failure_.empty();
    // Behind a user event, a write that is enqueued later can still come first.
    if (twin_ran && (command.position.blocked() || session_.known().has_blind_spot ||
                     Twins::of(session_).has_lost_sight)) {
        for (kernels::Argument& argument : (*report_)->launches.front().arguments) argument.written.reset();
    }
    if (report_)
        TwinReports::close(*std::exchange(report_, std::nullopt), twin_ran ? &command.position : nullptr);
    const bool is_followed =
        twin_ran && hidden_.trace &&
        std::ranges::any_of(launch_->arguments, [](const auto& one) { return one.written.has_value(); });
    note_writes(command, is_followed ? &*launch_ : nullptr);
    if (launch_) Twins::of(session_).findings(session_).judge(twin_->plan(), *launch_);

    const KernelWatch* watch = kernel_ ? kernel_->notes.find<KernelWatch>() : nullptr;
    if (!watch || !watch->tally) return;
    ++(twin_ran || is_proved_ ? watch->tally->checked : watch->tally->unchecked);
    const bool lacks_trace = launch_ && !twin_->plan().sites.empty() && !(twin_ran && hidden_.trace);
    if (session_.process().options.full_kernels && (twin_ran || is_proved_) && lacks_trace)
        ++watch->tally->partly_traced;
    if (!twin_ran && !is_proved_) watch->tally->reason = session_.process().journal.text(failure_);
}

}  // namespace cleat::intercept
