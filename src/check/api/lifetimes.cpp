#include "check/api/lifetimes.hpp"

#include "check/api/as_gpu.hpp"
#include "check/api/callbacks.hpp"

namespace cleat::intercept {

using model::Object;
using model::Type;

void add_object(Call& call, cl_context context, Object* /*parent*/) {
    std::vector<cl_device_id> devices;
    bool has_system_svm = false;
    const cl_platform_id platform = call.ask_driver([&] {
        devices = ask_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
        has_system_svm = std::ranges::any_of(devices, [](cl_device_id device) {
            return (ask<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES) &
                    CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
        });
        return devices.empty() ? nullptr
                               : ask<cl_platform_id>(clGetDeviceInfo, devices[0], CL_DEVICE_PLATFORM);
    });
    const auto object = new_object<model::Resource>(context, nullptr, Type::context);
    object->platform = platform;
    object->identity = hash_bytes(devices.data(), devices.size() * sizeof(cl_device_id));
    call.tracker().lifetimes.context_created(
        call.caller, object, std::vector<model::Handle>(devices.begin(), devices.end()), has_system_svm);
}

void add_object(Call& call, cl_sampler sampler, Object* context) {
    const auto object = new_object<model::Resource>(sampler, context, Type::sampler);
    object->identity = context ? context->serial : 0;
    call.tracker().lifetimes.created(call.caller, object);
}

void add_object(Call& call, cl_event event, Object* context) {
    call.tracker().lifetimes.created(call.caller, new_object<model::Event>(event, context));
}

void add_sub_devices(Call& call, std::span<const cl_device_id> devices, Object* parent) {
    for (std::size_t i = 0; i < devices.size(); ++i) {
        // Intel's GPU runtime gives the same ones for each partition.
        if (call.tracker().lifetimes.created_again(call.caller, devices[i], Type::device)) continue;
        const auto object = new_object<model::Resource>(devices[i], parent, Type::device);
        object->noun = "sub-device";
        object->identity = model::mix({parent ? parent->serial : 0, i});
        call.tracker().lifetimes.created(call.caller, object);
    }
}

cl_context create_context(Call& call, decltype(clCreateContext)* next,
                          const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          ContextNotify notify, void* data, cl_int* code) {
    use_list(call, count, devices);
    listen_to_context(call, notify, data);
    return create(call, next, properties, count, devices, notify, data, code);
}

cl_context create_context_from_type(Call& call, decltype(clCreateContextFromType)* next,
                                    const cl_context_properties* properties, cl_device_type type,
                                    ContextNotify notify, void* data, cl_int* code) {
    const std::optional<cl_device_type> real_type = type_for_driver(call, type);
    if (!real_type) {
        if (code) *code = CL_DEVICE_NOT_FOUND;
        call.answer(CL_DEVICE_NOT_FOUND);
        return nullptr;
    }
    listen_to_context(call, notify, data);
    return create(call, next, properties, *real_type, notify, data, code);
}

cl_event create_user_event(Call& call, decltype(clCreateUserEvent)* next, cl_context context, cl_int* code) {
    const auto add = [&](cl_event event, Object* parent) {
        call.tracker().lifetimes.user_event_created(call.caller, new_object<model::Event>(event, parent));
    };
    return Executor{call}.event_to_show(create_and_add(call, add, next, context, code));
}

cl_command_buffer_khr create_command_buffer(Call& call, decltype(clCreateCommandBufferKHR)* next,
                                            cl_uint count, const cl_command_queue* queues,
                                            const cl_command_buffer_properties_khr* properties,
                                            cl_int* code) {
    std::vector<model::Ref<model::Queue>> known;
    for (const cl_command_queue queue : list_of(count, queues)) {
        if (auto* object = call.tracker().handles.use<model::Queue>(call.caller, queue))
            known.emplace_back(object);
    }
    const auto add = [&](cl_command_buffer_khr buffer, Object* /*parent*/) {
        const auto object =
            new_object<model::CommandBuffer>(buffer, known.empty() ? nullptr : known.front().get());
        object->queues = known;
        call.tracker().lifetimes.created(call.caller, object);
    };
    return create_and_add(call, add, next, count, queues, properties, code);
}

}  // namespace cleat::intercept
