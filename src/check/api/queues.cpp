#include "check/api/queues.hpp"

namespace cleat::intercept {
namespace {

using model::Queue;

/// `asked_for_profiling` is what the program wanted, and `given` its list of properties.
void add_queue(Call& call, cl_command_queue queue, model::Object* context, bool asked_for_profiling,
               bool timed, std::span<const cl_queue_properties> given) {
    std::string device_name;
    const auto [properties, device] = call.ask_driver([&] {
        auto* const own_device = ask<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
        device_name = ask_text(clGetDeviceInfo, own_device, CL_DEVICE_NAME);
        return std::pair{ask<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES),
                         own_device};
    });
    rules::LifetimeTracker& lifetimes = call.tracker().lifetimes;
    if ((properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0 &&
        lifetimes.created_again(call.caller, queue, Queue::tag))
        return;
    const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    const auto object = new_object<Queue>(queue, context, lifetimes.next_queue_number(), in_order);
    object->profiling = asked_for_profiling;
    object->profiling_added = timed && !asked_for_profiling;
    Profiler::of(call).queue_created(queue, timed);
    object->given_properties.assign(given.begin(), given.end());
    object->device = device;
    object->device_name = call.process().journal.text(device_name);
    object->identity = model::mix({model::address_of(device), properties});
    call.tracker().lifetimes.created(call.caller, object);
}

}  // namespace

cl_command_queue create_queue(Call& call, decltype(clCreateCommandQueue)* next, cl_context context,
                              cl_device_id device, cl_command_queue_properties properties, cl_int* code) {
    const bool timed = Profiler::can_time(call, device);
    const auto add = [&](cl_command_queue queue, model::Object* parent) {
        add_queue(call, queue, parent, (properties & CL_QUEUE_PROFILING_ENABLE) != 0, timed, {});
    };
    const cl_command_queue_properties extra = timed ? CL_QUEUE_PROFILING_ENABLE : 0;
    return create_and_add(call, add, next, context, device, properties | extra, code);
}

cl_command_queue create_queue_with_properties(Call& call, decltype(clCreateCommandQueueWithProperties)* next,
                                              cl_context context, cl_device_id device,
                                              const cl_queue_properties* properties, cl_int* code) {
    const bool timed = Profiler::can_time(call, device);
    const auto add = [&](cl_command_queue queue, model::Object* parent) {
        std::size_t length = 0;
        bool profiling = false;
        for (; properties && properties[length] != 0; length += 2) {
            if (properties[length] == CL_QUEUE_PROPERTIES)
                profiling = (properties[length + 1] & CL_QUEUE_PROFILING_ENABLE) != 0;
        }
        add_queue(call, queue, parent, profiling, timed, {properties, properties ? length + 1 : 0});
    };
    if (!timed) return create_and_add(call, add, next, context, device, properties, code);
    const std::vector<cl_queue_properties> extended = with_profiling(properties);
    return create_and_add(call, add, next, context, device, extended.data(), code);
}

cl_int set_queue_property(Call& call, decltype(clSetCommandQueueProperty)* next, cl_command_queue queue,
                          cl_command_queue_properties properties, cl_bool enable,
                          cl_command_queue_properties* old) {
    const cl_int code = probe(call, next, queue, properties, enable, old);
    call.lock();
    auto* object = call.known().objects.find_as<Queue>(queue);
    if (code != CL_SUCCESS || !object) return code;
    if (old && object->profiling_added) *old &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
    const auto if_named = [&](cl_command_queue_properties property, bool value) {
        return (properties & property) != 0 ? std::optional{value} : std::nullopt;
    };
    rules::Tracker::change_queue_properties(
        *object, if_named(CL_QUEUE_PROFILING_ENABLE, enable != CL_FALSE),
        if_named(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, enable == CL_FALSE));
    return code;
}

cl_int get_queue_info(Call& call, decltype(clGetCommandQueueInfo)* next, cl_command_queue handle,
                      cl_command_queue_info name, std::size_t room, void* value, std::size_t* size_ret) {
    const auto* queue = call.known().objects.find_as<Queue>(handle);
    if (!queue || !queue->profiling_added) return query(call, next, handle, name, room, value, size_ret);

    if (name == CL_QUEUE_PROPERTIES_ARRAY) {
        const std::vector<std::uint64_t> given = queue->given_properties;
        std::size_t size = 0;
        const cl_int code =
            query(call, next, handle, name, std::size_t{0}, static_cast<void*>(nullptr), &size);
        if (code != CL_SUCCESS) return code;
        return call.result(answer(given.data(), std::span{given}.size_bytes(), room, value, size_ret));
    }
    const cl_int code = query(call, next, handle, name, room, value, size_ret);
    if (code == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && value) {
        *static_cast<cl_command_queue_properties*>(value) &=
            ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
    }
    return code;
}

cl_int get_profiling_info(Call& call, decltype(clGetEventProfilingInfo)* next, cl_event handle,
                          cl_profiling_info name, std::size_t room, void* value, std::size_t* size_ret) {
    auto* event = call.known().objects.find_as<model::Event>(handle);
    const Queue* queue = event && event->references > 0 ? event->queue() : nullptr;
    if (queue && queue->profiling_added) return call.answer(CL_PROFILING_INFO_NOT_AVAILABLE);
    const model::Ref<model::Event> polled =
        queue && queue->profiling && name == CL_PROFILING_COMMAND_END ? event : nullptr;
    const cl_int code = query(call, next, handle, name, room, value, size_ret);
    call.lock();
    if (!polled || polled->position.at.synchronized() ||
        (code != CL_SUCCESS && code != CL_PROFILING_INFO_NOT_AVAILABLE))
        return code;
    // Asking for the end time is another way to poll.
    const cl_int status = code == CL_SUCCESS ? CL_COMPLETE : CL_RUNNING;
    call.tracker().progress.polled(call.caller, *polled, status);
    Executor{call}.take_steps();
    return Executor{call}.status_to_show(status) == CL_COMPLETE ? code : CL_PROFILING_INFO_NOT_AVAILABLE;
}

}  // namespace cleat::intercept
