#include "check/actions/releases.hpp"

#include "check/actions/heap_trimmer.hpp"
#include "check/actions/held_queue.hpp"
#include "check/actions/queue_probe.hpp"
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

}  // namespace

void part_with(Session& session, const model::Object& object) {
    if (object.type != model::Type::queue || object.references > 0) return;
    HeldQueue::await_retains(session, object);
    // Afterwards nothing else could tell when its work is done.
    const auto& queue = static_cast<const model::Queue&>(object);
    if (!queue.order.idle() && !queue.has_finished(queue.order.tail().at)) probe(session, queue);
}

void let_go(Session& session, std::span<const model::Ref<const model::Object>> objects) {
    for (const auto& object : objects) session.tracker().lifetimes.stop_keeping(*object);
    for (const auto& object : objects) part_with(session, *object);
    // Unlike ask_driver, since destructor callbacks may run in here.
    session.unlocked([&] {
        for (const auto& object : objects) release_in_driver(object->type, handle_of<void*>(*object));
    });
    for (const auto& object : objects)
        session.process().notes.of<HeapTrimmer>().note_freed(session, object->bytes);
    if (session.process().options.skip_out_of_bounds) Twins::after_release(session);
}

}  // namespace cleat::intercept
