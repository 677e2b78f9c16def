// The executor's part in `cleat mend`.
#include <malloc.h>

#include "check/actions/bounded_wait.hpp"
#include "check/actions/executor.hpp"
#include "check/actions/exit_hooks.hpp"
#include "check/actions/stand_ins.hpp"
#include "check/process/ask.hpp"
#include "check/process/quirks.hpp"
#include "check/twins/twins.hpp"

namespace cleat::intercept {
namespace {

void release_in_driver(model::Type type, void* handle) {
    using enum model::Type;
    if (type == event) clReleaseEvent(static_cast<cl_event>(handle));
    if (type == memory) clReleaseMemObject(static_cast<cl_mem>(handle));
    if (type == kernel) clReleaseKernel(static_cast<cl_kernel>(handle));
    if (type == sampler) clReleaseSampler(static_cast<cl_sampler>(handle));
    if (type == program) clReleaseProgram(static_cast<cl_program>(handle));
    if (type == queue) clReleaseCommandQueue(static_cast<cl_command_queue>(handle));
    if (type == context) clReleaseContext(static_cast<cl_context>(handle));
}

/// A CPU driver's buffers come from the heap. Those that are freed late leave holes between newer blocks,
/// which aligned requests of the same size do not fit into, so the process would grow by far more than is
/// kept.
class HeapTrimmer {
public:
    void note_freed(Session& session, std::uint64_t bytes) {
        constexpr std::uint64_t bytes_between_trims = 32 << 20;
        constexpr model::Time pause_over_trim = 10;
        freed_ += bytes;
        if (freed_ < bytes_between_trims) return;
        const model::Time start = session.process().host.now();
        if (start < next_trim_) return;
        freed_ = 0;
        session.unlocked([] { return malloc_trim(0); });
        next_trim_ = start + ((session.process().host.now() - start) * pause_over_trim);
    }

private:
    std::uint64_t freed_ = 0;
    model::Time next_trim_ = 0;
};

}  // namespace

void Executor::take(const model::Steps& steps) {
    for (const auto& queue : steps.flush) flush(session_, *queue);
    BoundedWait wait{session_, plan_.patience, !caller_.is_cleats};
    for (const auto& queue : steps.finish) {
        const model::Position tail = queue->order.tail();
        if (!wait.for_queue(*queue))
            session_.tracker().tell(rules::WaitAbandoned{caller_, tail, false, wait.has_run_out()});
    }
    for (const model::Steps::Unmap& step : steps.unmap) unmap(step, wait);
    if (!steps.let_go.empty()) let_go(steps.let_go);
}

void Executor::unmap(const model::Steps::Unmap& step, BoundedWait& wait) {
    auto* const memory = handle_of<cl_mem>(*step.memory);
    const model::Mapping& mapping = *step.mapping;
    cl_event unmapped = nullptr;
    session_.ask_driver([&, view = mapping.view.begin, times = mapping.times] {
        // The program's queues may be gone, or stuck.
        auto* const context = ask<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT);
        const auto devices = ask_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
        auto* const queue =
            devices.empty() ? nullptr : clCreateCommandQueue(context, devices.front(), 0, nullptr);
        if (!queue) return;
        for (std::uint64_t left = times; left > 0; --left)
            clEnqueueUnmapMemObject(queue, memory, reinterpret_cast<void*>(view), 0, nullptr,
                                    left == 1 ? &unmapped : nullptr);
        clReleaseCommandQueue(queue);
    });
    if (!unmapped) return;
    wait.for_event(unmapped);
    session_.ask_driver([&] { return clReleaseEvent(unmapped); });
}

void Executor::part_with(const model::Object& object) {
    if (object.type != model::Type::queue || object.references > 0) return;
    HeldQueue::await_retains(session_, object);
    // Afterwards nothing else could tell when its work is done.
    const auto& queue = static_cast<const model::Queue&>(object);
    if (!queue.order.idle() && !queue.has_finished(queue.order.tail().at)) probe(queue);
}

void Executor::let_go(std::span<const model::Ref<const model::Object>> objects) {
    for (const auto& object : objects) session_.tracker().lifetimes.stop_keeping(*object);
    for (const auto& object : objects) part_with(*object);
    // Unlike ask_driver, since destructor callbacks may run in here.
    session_.unlocked([&] {
        for (const auto& object : objects) release_in_driver(object->type, handle_of<void*>(*object));
    });
    for (const auto& object : objects)
        session_.process().notes.of<HeapTrimmer>().note_freed(session_, object->bytes);
    if (session_.process().options.skip_out_of_bounds) Twins::after_release(session_);
}

bool Executor::forwards_release(const model::Object* object) {
    if (!object) return true;
    take_steps();
    if (!plan_.keep && !object->is_kept) part_with(*object);
    // The release would have flushed it.
    if (plan_.keep && object->type == model::Type::queue)
        flush(session_, static_cast<const model::Queue&>(*object));
    return !plan_.keep;
}

cl_int Executor::finish(const model::Queue* queue, const std::function<cl_int()>& forward) {
    if (!queue || !session_.process().options.mend) return session_.unlocked(forward);
    auto* const handle = handle_of<cl_command_queue>(*queue);
    // There, a repair's flush would keep the program's call from waiting.
    cl_event marker = nullptr;
    if (Quirks::of(session_, queue).finish_misses_flushed_commands())
        session_.ask_driver([&] { return clEnqueueMarker(handle, &marker); });
    return session_.unlocked([&] {
        const cl_int code = forward();
        if (!marker) return code;
        clWaitForEvents(1, &marker);
        clReleaseEvent(marker);
        return code;
    });
}

bool Executor::try_to_make_room(cl_int code) {
    if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_RESOURCES &&
        code != CL_OUT_OF_HOST_MEMORY)
        return false;
    session_.tracker().tell(rules::MemoryShort{caller_});
    const bool frees = plan_.steps != nullptr;
    take_steps();
    return frees;
}

void Executor::stage(const model::Command& command, bool takes_event) {
    const model::Region source = std::ranges::find_if(command.accesses, [](const model::Access& access) {
                                     return !access.object;
                                 })->region;
    if (takes_event) staged_ = session_.unlocked([&] { return StagedSource::of(source); });
    plan_.stage_source = staged_ != nullptr;
    plan_.await_transfer = !staged_ && plan_.patience != 0;
    if (!staged_) return;
    StagedBatch& open = command.queue->notes.of<StagedBatch>();
    if (!command.queue->order.in_order()) {
        ending_batch_ = std::make_unique<StagedBatch>();
    } else if (open.is_full_with(*staged_)) {
        ending_batch_ = std::make_unique<StagedBatch>(std::exchange(open, {}));
    }
}

void Executor::repair(const model::Command& command) {
    protocol::Header& header = session_.process().journal.header();
    const cl_event event = event_ ? *event_ : nullptr;
    watch_exit(session_);
    if (staged_) {
        ++header.staged_sources;
        (ending_batch_ ? *ending_batch_ : command.queue->notes.of<StagedBatch>()).add(std::move(staged_));
        if (ending_batch_)
            session_.ask_driver([&] { StagedBatch::free_after(std::move(*ending_batch_), event); });
    }
    if (plan_.flush_after) flush(session_, *command.queue);
    if (plan_.await_transfer) {
        BoundedWait wait{session_, plan_.patience, true};
        if (event ? wait.for_command(command.position, event) : wait.for_queue(*command.queue)) {
            ++header.awaited_transfers;
        } else {
            session_.tracker().tell(
                rules::WaitAbandoned{caller_, command.position, true, wait.has_run_out()});
        }
    }
    if (own_event_) session_.ask_driver([&] { return clReleaseEvent(own_event_); });
    if (plan_.stand_in) *event_ = event_to_show(event);
}

cl_event Executor::event_to_show(cl_event event) {
    auto* known = plan_.stand_in ? session_.known().objects.find_as<model::Event>(event) : nullptr;
    return known ? StandIns::of(session_).issue(session_, caller_, *known) : event;
}

}  // namespace cleat::intercept
