#include "check/twins/twin_reports.hpp"

namespace cleat::intercept {
namespace {

constexpr std::size_t most_launches_in_report = 128;
constexpr std::uint64_t most_pending_records = 1 << 25;
constexpr std::size_t header_records = sizeof(twin::TraceHeader) / sizeof(twin::TraceRecord);
/// After this many, quick reports are read for only a share of the time.
constexpr std::uint64_t prompt_reads = 64;
constexpr model::Time pause_over_read = 20;

cl_mem zeroed_buffer(cl_context context, std::size_t bytes) {
    // Unlike a vector's, calloc's fresh pages need not be written.
    const std::unique_ptr<void, decltype(&std::free)> zeros{std::calloc(bytes, 1), std::free};
    return clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, zeros.get(), nullptr);
}

void release(const HiddenArguments& buffers) {
    if (buffers.report) clReleaseMemObject(buffers.report);
    if (buffers.trace) clReleaseMemObject(buffers.trace);
}

kernels::Verdict judge_in_place(cl_command_queue queue, const TwinReport& report) {
    const std::size_t records = header_records + report.buffers.trace_records;
    void* mapped = clEnqueueMapBuffer(queue, report.buffers.trace, CL_TRUE, CL_MAP_READ, 0,
                                      records * sizeof(twin::TraceRecord), 0, nullptr, nullptr, nullptr);
    if (!mapped) return {};
    kernels::Verdict verdict = kernels::judge_trace(report.twin->plan(), report.launches.front(),
                                                    {static_cast<const twin::TraceRecord*>(mapped), records});
    clEnqueueUnmapMemObject(queue, report.buffers.trace, mapped, 0, nullptr, nullptr);
    clFinish(queue);
    return verdict;
}

bool would_be_told_alike(const kernels::Launch& a, const kernels::Launch& b) {
    return a.site == b.site && a.geometry.dimensions == b.geometry.dimensions &&
           std::ranges::equal(a.arguments, b.arguments, {}, &kernels::Argument::serial,
                              &kernels::Argument::serial);
}

bool has_ended(const TwinReport& report) {
    return report.users == 0 && std::ranges::all_of(report.commands, [](const model::Position& command) {
               return command.settled() || command.at.seen_complete();
           });
}

}  // namespace

std::optional<TwinReports::Handle> TwinReports::open(Session& session, const std::shared_ptr<Twin>& twin,
                                                     model::Handle queue, const kernels::Launch& launch,
                                                     TraceSize trace) {
    const auto latest = std::find_if(pending_.rbegin(), pending_.rend(), [&](const TwinReport& report) {
        return report.twin == twin && report.queue == queue && !report.buffers.trace;
    });
    if (trace.items == 0 && latest != pending_.rend() && latest->launches.size() < most_launches_in_report) {
        const auto alike = std::ranges::find_if(
            latest->launches, [&](const auto& known) { return would_be_told_alike(known, launch); });
        latest->buffers.launch = alike - latest->launches.begin();
        if (alike == latest->launches.end()) latest->launches.push_back(launch);
        ++latest->users;
        return std::prev(latest.base());
    }

    HiddenArguments buffers{.traced_items = trace.items, .trace_records = trace.records};
    const bool made = session.ask_driver([&] {
        buffers.report = zeroed_buffer(twin->context(), twin::report_slots * sizeof(twin::ReportSlot));
        if (trace.items > 0)
            buffers.trace = zeroed_buffer(
                twin->context(), (header_records + buffers.trace_records) * sizeof(twin::TraceRecord));
        if (buffers.report && (trace.items == 0 || buffers.trace)) return true;
        release(buffers);
        return false;
    });
    if (!made) return std::nullopt;
    pending_records_ += buffers.trace_records;
    return pending_.insert(pending_.end(), {twin, queue, buffers, {launch}, {}, 1});
}

void TwinReports::close(Handle report, const model::Position* command) {
    --report->users;
    if (!command) return;
    std::erase_if(report->commands,
                  [&](const model::Position& earlier) { return earlier.at.chain == command->at.chain; });
    report->commands.push_back(*command);
}

void TwinReports::collect(Session& session, kernels::KernelFindings& findings, bool all) {
    if (pending_.empty()) return;
    const model::Time now = session.process().host.now();
    const bool takes_quick = all || reads_ < prompt_reads || now >= next_read_;
    std::list<TwinReport> ended;
    for (auto next = pending_.begin(); next != pending_.end();) {
        const Handle report = next++;
        if ((takes_quick || report->buffers.trace) && has_ended(*report))
            ended.splice(ended.end(), pending_, report);
    }
    for (const TwinReport& report : ended) {
        ++reads_;
        const model::Time start = session.process().host.now();
        read(session, report, findings);
        if (!report.buffers.trace)
            next_read_ = start + (session.process().host.now() - start) * pause_over_read;
        pending_records_ -= report.buffers.trace_records;
    }
}

void TwinReports::read(Session& session, const TwinReport& report, kernels::KernelFindings& findings) {
    const twin::Plan& plan = report.twin->plan();
    std::vector<twin::ReportSlot> slots(twin::report_slots);
    kernels::Verdict verdict;
    const bool has_run =
        !report.commands.empty() && std::ranges::none_of(report.commands, &model::Position::aborted);
    session.ask_driver([&] {
        const std::scoped_lock lock{queues_mutex_};
        cl_command_queue& queue = queues_[{report.twin->context(), report.twin->device()}];
        if (!queue) queue = clCreateCommandQueue(report.twin->context(), report.twin->device(), 0, nullptr);
        if (!has_run ||
            clEnqueueReadBuffer(queue, report.buffers.report, CL_TRUE, 0, std::span{slots}.size_bytes(),
                                slots.data(), 0, nullptr, nullptr) != CL_SUCCESS) {
            slots.clear();
        } else if (report.buffers.trace) {
            // Under this mutex, since one launch's trace completes what is known of the next one's buffers.
            verdict = judge_in_place(queue, report);
        }
        release(report.buffers);
    });
    for (const twin::ReportSlot& slot : slots) {
        if (slot.key != 0 && slot.launch < report.launches.size())
            findings.report(plan, report.launches[slot.launch], slot);
    }
    for (const kernels::TracedFault& fault : verdict.faults)
        findings.report(plan, report.launches.front(), fault);
    std::uint64_t& longest = report.twin->knowledge().longest_trace;
    longest = std::max(longest, verdict.longest_slice);
    if (report.tally && !verdict.is_whole && session.process().options.full_kernels)
        ++report.tally->partly_traced;
}

bool TwinReports::has_any_of(const Twin& twin) const {
    return std::ranges::any_of(pending_,
                               [&](const TwinReport& report) { return report.twin.get() == &twin; });
}

bool TwinReports::has_room_for_trace() const { return pending_records_ < most_pending_records; }

void TwinReports::forget(Session& session, cl_context context) {
    session.ask_driver([&] {
        const std::scoped_lock lock{queues_mutex_};
        std::erase_if(queues_, [&](const auto& entry) {
            if (entry.first.first == context && entry.second) clReleaseCommandQueue(entry.second);
            return entry.first.first == context;
        });
    });
}

}  // namespace cleat::intercept
