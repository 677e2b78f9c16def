// Handlers of calls that create, retain and release objects.
#pragma once

#include "check/api/queries.hpp"
#include "check/explain/image_formats.hpp"
#include "check/twins/twins.hpp"

namespace cleat::intercept {

// Each of these asks the driver about a new object, and adds it to the model.
void add_object(Call& call, cl_context context, model::Object* parent);

void add_object(Call& call, cl_mem memory, model::Object* context_or_buffer);
void add_object(Call& call, cl_sampler sampler, model::Object* context);
void add_object(Call& call, cl_kernel kernel, model::Object* program);
void add_object(Call& call, cl_event event, model::Object* context);

/// Forwards a call that returns a new object and takes errcode_ret last. `add` gets the new handle
/// and the first argument's object.
template <class Add, class H, class... A>
H create_and_add(Call& call, Add add, H (*next)(A...), A... arguments) {
    constexpr model::Type type = type_of<H>.value_or(model::Type::allocation);
    const model::Ref<model::Object> parent = use_all(call, arguments...);
    if (Executor{call}.stops()) return refuse_with_code(call, arguments...);
    if (type == model::Type::context || type == model::Type::queue)
        call.tracker().progress.may_block(call.caller);

    const auto forward = [&] { return call_for_code(next, std::tuple{arguments...}); };
    auto [handle, code] = call.unlocked(forward);
    if (!handle && Executor{call}.makes_room(code)) std::tie(handle, code) = call.unlocked(forward);
    if (handle && code == CL_SUCCESS) {
        add(handle, parent.get());
        return handle;
    }
    // PoCL returns a context along with CL_DEVICE_NOT_FOUND, which programs may release or not.
    if (handle && type == model::Type::context) {
        call.tracker().handles.adopt(handle, type);
    }
    call.tracker().failed(rules::CreationFailed{call.caller, type, code, call.why_failed(code)});
    return handle;
}

std::size_t host_bytes_of_image(const cl_image_format* format, const cl_image_desc* shape);

/// The host's memory that a new buffer or image is to copy or to work on.
template <class... A>
model::Range host_memory_of(A... arguments) {
    const std::tuple all{arguments...};
    constexpr std::size_t place = place_of<void*, A...>;
    const std::uint64_t begin = model::address_of(std::get<place>(all));
    if (begin == 0 ||
        (std::get<place_of<cl_mem_flags, A...>>(all) & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0)
        return {};
    if constexpr (is_among<const cl_image_format*, A...>) {
        const cl_image_desc shape = shape_of_image(arguments...);
        return {begin, begin + host_bytes_of_image(std::get<const cl_image_format*>(all), &shape)};
    } else {
        return {begin, begin + std::get<place - 1>(all)};
    }
}

template <class H, class... A>
H create(Call& call, H (*next)(A...), A... arguments) {
    // An EGL image is a pointer too.
    if constexpr (std::is_same_v<H, cl_mem> && is_among<void*, A...> &&
                  !is_among<const cl_egl_image_properties_khr*, A...>)
        call.tracker().tell(rules::HostMemoryGiven{call.caller, host_memory_of(arguments...)});
    const auto add = [&](H handle, model::Object* parent) {
        if constexpr (is_among<const cl_image_desc*, A...>) {
            // Not every driver tells which object an image was made from.
            if (auto* source =
                    call.known().objects.template find_as<model::Memory>(shape_of_image(arguments...).buffer))
                parent = source;
        }
        add_object(call, handle, parent);
        if constexpr (std::is_same_v<H, cl_mem> && is_among<void*, A...>) {
            // The first byte is enough to tell that the initial contents are still being fetched.
            const std::uint64_t contents =
                model::address_of(std::get<place_of<void*, A...>>(std::tuple{arguments...}));
            const auto* memory = call.known().objects.template find_as<model::Memory>(handle);
            if (memory && memory->storage && memory->storage->host_memory.empty())
                call.tracker().tell(rules::HostMemoryRead{call.caller, {contents, contents + 1}});
        }
    };
    return create_and_add(call, add, next, arguments...);
}

template <class T, class... Args>
model::Ref<T> new_object(model::Handle handle, model::Object* parent, Args... arguments) {
    auto object = model::make<T>(arguments...);
    object->handle = handle;
    object->parent = parent;
    return object;
}

template <class H>
cl_int retain(Call& call, cl_int (*next)(H), H handle) {
    model::Object* object = use(call, handle);
    if (Executor{call}.stops()) return Executor{call}.code();
    if (object) call.tracker().lifetimes.retain(call.caller, *object);
    call.unlock();
    return call.result(next(handle));
}

/// The model learns first: callbacks can run, and the address be reused, before the driver returns.
template <class H>
cl_int release(Call& call, cl_int (*next)(H), H handle) {
    if constexpr (!std::is_same_v<H, cl_event>) {
        const model::Object* object = call.known().objects.find(handle);
        if (object && object->references == 1) Profiler::of(call).collect(call, handle);
    }
    {
        const model::Ref<model::Object> object =
            call.tracker().lifetimes.release(call.caller, handle, *type_of<H>);
        if (Executor{call}.stops()) return Executor{call}.code();
        if (call.process().options.mend && !Executor{call}.forwards_release(object.get())) return CL_SUCCESS;
    }
    call.unlock();
    const cl_int code = call.result(next(handle));
    if constexpr (is_among<H, cl_kernel, cl_program, cl_command_queue, cl_context>) {
        call.lock();
        Twins::after_release(call);
    }
    return code;
}

void add_sub_devices(Call& call, std::span<const cl_device_id> devices, model::Object* parent);

template <class Property>
cl_int create_sub_devices(Call& call,
                          cl_int (*next)(cl_device_id, const Property*, cl_uint, cl_device_id*, cl_uint*),
                          cl_device_id device, const Property* properties, cl_uint room,
                          cl_device_id* devices, cl_uint* count_ret) {
    const model::Ref<model::Object> parent = use(call, device);
    if (Executor{call}.stops()) return Executor{call}.code();
    cl_uint count = 0;
    if (devices && !count_ret) count_ret = &count;
    const cl_int code = call.unlocked([&] { return next(device, properties, room, devices, count_ret); });
    if (code != CL_SUCCESS) {
        call.tracker().failed(
            rules::CreationFailed{call.caller, model::Type::device, code, call.why_failed(code)});
    } else if (devices) {
        add_sub_devices(call, list_of(std::min(room, *count_ret), devices), parent.get());
    }
    return code;
}

Handler<decltype(clCreateContext)> create_context;
Handler<decltype(clCreateContextFromType)> create_context_from_type;
Handler<decltype(clCreateUserEvent)> create_user_event;
Handler<decltype(clCreateCommandBufferKHR)> create_command_buffer;

}  // namespace cleat::intercept
