// What the explanations of failed calls share. They run only after a failure, so they may ask the driver
// much. Drivers differ in the codes that they return, so most look for any condition that is broken, whatever
// the code.
#pragma once

#include "check/process/ask.hpp"
#include "check/process/session.hpp"

namespace cleat::intercept::explain {

using model::Cause;

/// Joins texts and numbers.
template <class... Parts>
std::string say(const Parts&... parts) {
    std::string text;
    const auto add = [&]<class Part>(const Part& part) {
        if constexpr (std::is_arithmetic_v<Part>) {
            text += std::to_string(part);
        } else {
            text += part;
        }
    };
    (add(parts), ...);
    return text;
}

/// As "16 x 16".
inline std::string say_sizes(std::span<const std::size_t> sizes) {
    std::string text;
    for (const std::size_t size : sizes) text += say(text.empty() ? "" : " x ", size);
    return text;
}

inline Cause::Clue made(const model::Object& object, std::string label = {}) {
    return {.site = object.created, .label = std::move(label)};
}

struct Inquiry {
    template <class T, class Query, class... Key>
    T ask(Query query, Key... key) const {
        return session.ask_driver([&] { return intercept::ask<T>(query, key...); });
    }
    template <class T, class Query, class... Key>
    std::vector<T> ask_list(Query query, Key... key) const {
        return session.ask_driver([&] { return intercept::ask_list<T>(query, key...); });
    }
    template <class Query, class... Key>
    std::string ask_text(Query query, Key... key) const {
        return session.ask_driver([&] { return intercept::ask_text(query, key...); });
    }
    template <class T>
    T of_device(cl_device_id device, cl_device_info name) const {
        return ask<T>(clGetDeviceInfo, device, name);
    }

    /// Null unless the program holds it, so that it is safe to ask about.
    template <class T>
    model::Ref<T> held(model::Handle handle) const {
        T* object = session.known().objects.find_as<T>(handle);
        return object && (object->references > 0 || object->origin != model::Object::Origin::created)
                   ? object
                   : nullptr;
    }
    cl_device_id device_of(cl_command_queue queue) const {
        return held<model::Queue>(queue) ? ask<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)
                                         : nullptr;
    }
    std::vector<cl_device_id> devices_of(cl_context context) const {
        return ask_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
    }
    /// The most that any of the context's devices has.
    template <class T>
    T most_in(cl_context context, cl_device_info name) const {
        T most{};
        for (const cl_device_id device : devices_of(context))
            most = std::max(most, of_device<T>(device, name));
        return most;
    }

    Session& session;
    cl_int code;
    /// For an enqueue.
    const model::Command* command;
};

}  // namespace cleat::intercept::explain
