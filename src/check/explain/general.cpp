#include "check/explain/general.hpp"

#include <charconv>

namespace cleat::intercept::explain {
namespace {

using model::Object;
using model::Type;

/// Whether the code is the one for a bad handle of this type.
bool blames(cl_int code, Type type) {
    constexpr std::array codes{CL_INVALID_PLATFORM,      CL_INVALID_DEVICE,     CL_INVALID_CONTEXT,
                               CL_INVALID_COMMAND_QUEUE, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER,
                               CL_INVALID_PROGRAM,       CL_INVALID_KERNEL,     CL_INVALID_EVENT};
    const auto index = static_cast<std::size_t>(type);
    return index < codes.size() && codes.at(index) == code;
}

const Object* context_or_self(const Object& object) {
    return object.type == Type::context ? &object : model::context_of(object);
}

Cause mixed_contexts(const Object& first, const Object& other, const std::string& others_name) {
    const Object* ours = context_or_self(first);
    const Object* theirs = context_or_self(other);
    if (!ours || !theirs || ours == theirs) return {};
    return {say(others_name, " belongs to another context than the ", first.noun),
            "make everything that one call uses in one context; carry data and order across through the host",
            {made(other), made(*theirs, "its context"), made(*ours, say("the ", first.noun, "'s context"))}};
}

std::string in_mib_or_bytes(std::uint64_t bytes) {
    return bytes >= (10 << 20) ? say(bytes >> 20, " MiB") : say(bytes, " bytes");
}

std::string in_hex(std::uint64_t number) {
    std::array<char, 16> digits{};
    return "0x" + std::string{digits.begin(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr};
}

std::string query_name(cl_uint name) {
    // The build takes these from CL/cl.h.
    static constexpr std::pair<cl_uint, const char*> names[] = {
#include "query_names.inc"
    };
    const auto* found = std::ranges::find(names, name, &std::pair<cl_uint, const char*>::first);
    return found != std::end(names) ? found->second : "query " + in_hex(name);
}

}  // namespace

Cause handles(const Inquiry& inquiry, std::span<const GivenHandle> given) {
    const Object* first = nullptr;
    for (const auto [handle, type] : given) {
        if (!handle && blames(inquiry.code, type))
            return {say("the ", model::noun_of(type), " is NULL"),
                    "check the call that was to make it, and that it comes first"};
        const Object* object = inquiry.session.known().objects.find(handle);
        if (!object || object->type != type || !context_or_self(*object)) continue;
        if (!first) first = object;
        if (Cause cause = mixed_contexts(*first, *object, say("the ", object->noun))) return cause;
    }
    return {};
}

Cause wait_list(const Inquiry& inquiry, cl_command_queue queue, cl_uint count, const cl_event* events) {
    if (count > 0 && !events)
        return {say("the wait list is NULL, and its length is given as ", count), "pass 0 with NULL"};
    if (count == 0 && (events || !queue))
        return {
            queue ? "the wait list's length is 0, and the list is not NULL" : "the list of events is empty",
            queue ? "pass NULL for an empty list" : "leave the call out when there is nothing to wait for"};
    const Object* first = inquiry.session.known().objects.find(queue);
    for (cl_uint index = 0; index < count; ++index) {
        const std::string name = say("event ", index, " of the wait list");
        if (!events[index]) return {name + " is NULL", "list only the events of commands that were enqueued"};
        const Object* event = inquiry.session.known().objects.find(events[index]);
        if (!first) first = event;
        if (Cause cause = event ? mixed_contexts(*first, *event, name) : Cause{}) return cause;
    }
    return {};
}

Cause memory_list(const Inquiry& inquiry, cl_command_queue queue, cl_uint count, const cl_mem* objects) {
    if (inquiry.code == CL_INVALID_VALUE && (count == 0 || !objects))
        return {say("the number of memory objects is ", count, ", and their list is ",
                    objects ? "not NULL" : "NULL"),
                "pass at least one"};
    const Object* first = inquiry.session.known().objects.find(queue);
    for (cl_uint index = 0; objects && index < count; ++index) {
        const std::string name = say("memory object ", index, " of the list");
        if (!objects[index]) return {name + " is NULL", "check the call that was to make it"};
        const Object* memory = inquiry.session.known().objects.find(objects[index]);
        if (Cause cause = first && memory ? mixed_contexts(*first, *memory, name) : Cause{}) return cause;
    }
    return {};
}

Cause callback(const Inquiry& inquiry, bool has_function, const void* data) {
    if (inquiry.code != CL_INVALID_VALUE || has_function || !data) return {};
    return {"the callback is NULL, and its user_data is not", "pass both, or NULL for both"};
}

Cause feature(const Inquiry& inquiry, const char* name, const char* query) {
    if (inquiry.code != CL_INVALID_OPERATION) return {};
    return {say("the device has no ", name), say("check ", query, " first")};
}

Cause shortage(const Inquiry& inquiry) {
    constexpr std::size_t most_lines = 3;
    struct Pile {
        model::SiteId site = 0;
        std::string_view noun;
        std::uint64_t count = 0;
        std::uint64_t bytes = 0;
    };
    std::map<model::SiteId, Pile> by_site;
    Pile all;
    inquiry.session.known().objects.for_each([&](const Object& object) {
        if (object.origin != Object::Origin::created || object.references <= 0) return;
        Pile& pile = by_site.try_emplace(object.created, Pile{object.created, object.noun}).first->second;
        for (Pile* sum : {&pile, &all}) {
            ++sum->count;
            sum->bytes += object.bytes;
        }
    });
    std::vector<Pile> piles;
    for (const auto& [site, pile] : by_site) {
        if (pile.bytes > 0 || pile.count >= 1000) piles.push_back(pile);
    }
    std::ranges::sort(piles, std::greater{},
                      [](const Pile& pile) { return std::tuple{pile.bytes, pile.count, pile.site}; });
    piles.resize(std::min(piles.size(), most_lines));

    Cause cause{say(all.count, " objects were live, with ", in_mib_or_bytes(all.bytes), " of memory"),
                "release what is no longer needed, or work in smaller parts; drivers allocate a buffer only "
                "at its first use"};
    if (inquiry.code == CL_OUT_OF_RESOURCES)
        cause.condition += "; GPUs also give this code after an earlier kernel has crashed";
    for (const Pile& pile : piles) {
        cause.clues.push_back({.site = pile.site,
                               .label = say(pile.count, " live ", pile.noun, pile.count == 1 ? "" : "s",
                                            pile.bytes > 0 ? ", " + in_mib_or_bytes(pile.bytes) : "")});
    }
    return cause;
}

Cause by_code(const Inquiry& inquiry) {
    switch (inquiry.code) {
        case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        case CL_OUT_OF_RESOURCES:
        case CL_OUT_OF_HOST_MEMORY: return shortage(inquiry);
        case CL_PLATFORM_NOT_FOUND_KHR:
            return {"the loader found no driver", "install one; `cleat doctor` shows where the loader looks"};
        case CL_DEVICE_NOT_FOUND:
            return {"the platform has no device of that type",
                    "try each platform, or ask for CL_DEVICE_TYPE_ALL"};
        case CL_KERNEL_ARG_INFO_NOT_AVAILABLE:
            return {"the program was not built from source with -cl-kernel-arg-info",
                    "add that option to the build; only some drivers answer without it"};
        case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
            return {"a command that it waits for has failed",
                    "ask clGetEventInfo for each event's status, which is that command's error"};
        case CL_INVALID_DEVICE_TYPE: return {"the type is no device type", "pass a CL_DEVICE_TYPE_ constant"};
        case CL_DEVICE_NOT_AVAILABLE:
            return {"the device is in use by another process, or switched off",
                    "check CL_DEVICE_AVAILABLE, or take another device"};
        case CL_COMPILER_NOT_AVAILABLE:
            return {"the device has no compiler", "check CL_DEVICE_COMPILER_AVAILABLE, and load a binary"};
        case CL_LINK_PROGRAM_FAILURE:
            return {"the programs do not link",
                    "define each function that is called exactly once, and read the log"};
        case CL_INVALID_DEVICE_PARTITION_COUNT:
        case CL_DEVICE_PARTITION_FAILED:
            return {"the device cannot be divided that way",
                    "keep within CL_DEVICE_PARTITION_MAX_SUB_DEVICES and CL_DEVICE_MAX_COMPUTE_UNITS"};
        case CL_INVALID_PLATFORM:
            return {"no valid platform was named, and the loader has no default",
                    "pass one from clGetPlatformIDs; for a context, as CL_CONTEXT_PLATFORM"};
        case CL_INVALID_PROPERTY:
            return {
                "the list of properties has a name or a value that the driver does not know, or one twice",
                "pass pairs of name and value, and end the list with 0"};
        default: return {};
    }
}

Cause query(const Inquiry& inquiry, cl_uint name, std::size_t room, std::optional<std::size_t> needed) {
    if (inquiry.code != CL_INVALID_VALUE) return {};
    if (!needed)
        return {
            say("the driver does not know ", query_name(name), " here"),
            "check that the name is one for this function, and that the device has its version or extension"};
    if (*needed <= room) return {};
    return {
        say("the answer to ", query_name(name), " takes ", *needed, " bytes, and there is room for ", room),
        "use the type that the specification gives; for a text or a list, ask for the size first"};
}

Cause profiling(const Inquiry& inquiry, cl_event event) {
    const auto known = inquiry.held<model::Event>(event);
    if (inquiry.code != CL_PROFILING_INFO_NOT_AVAILABLE || !known) return {};
    if (!known->queue()) return {"a user event has no times", "ask about a command's event"};
    if (!known->queue()->profiling)
        return {"the queue was made without CL_QUEUE_PROFILING_ENABLE",
                "add that property",
                {made(*known->queue())}};
    return {"the command has not completed", "wait for its event first"};
}

Cause device_list(const Inquiry& inquiry, cl_platform_id platform, cl_device_type type, cl_uint room,
                  const cl_device_id* devices, const cl_uint* count) {
    if (inquiry.code == CL_INVALID_VALUE && devices && room == 0)
        return {"the list has room for 0 devices", "skip a platform that has none"};
    if (inquiry.code == CL_INVALID_VALUE && !devices && !count)
        return {"both the list and the count are NULL", "pass one of them"};
    if (inquiry.code != CL_DEVICE_NOT_FOUND || !platform) return {};
    const char* sort = type == CL_DEVICE_TYPE_GPU   ? "GPU"
                       : type == CL_DEVICE_TYPE_CPU ? "CPU device"
                                                    : "device of that type";
    return {
        say("platform '", inquiry.ask_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "' has no ", sort),
        by_code(inquiry).fix};
}

Cause new_context(const Inquiry& inquiry, cl_uint count, const cl_device_id* devices) {
    if (count == 0 || !devices) return {"the list of devices is empty", "check what clGetDeviceIDs returned"};
    for (cl_uint index = 0; index < count; ++index) {
        if (!devices[index])
            return {say("device ", index, " of the list is NULL"), "check what clGetDeviceIDs returned"};
        if (inquiry.of_device<cl_platform_id>(devices[index], CL_DEVICE_PLATFORM) !=
            inquiry.of_device<cl_platform_id>(devices[0], CL_DEVICE_PLATFORM))
            return {say("devices 0 and ", index, " are of different platforms"),
                    "make a context for each platform"};
    }
    return {};
}

Cause new_queue(const Inquiry& inquiry, cl_context context, cl_device_id device,
                cl_command_queue_properties properties) {
    const std::string name = inquiry.ask_text(clGetDeviceInfo, device, CL_DEVICE_NAME);
    if (std::ranges::count(inquiry.devices_of(context), device) == 0)
        return {say("device '", name, "' is not one of the context's"),
                "pass a device that the context was made with"};
    const auto lacking = properties & ~inquiry.of_device<cl_command_queue_properties>(
                                          device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES);
    if (lacking == 0) return {};
    const std::string what = (lacking & CL_QUEUE_ON_DEVICE) != 0 ? "such queue on the device"
                             : lacking == CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
                                 ? "out-of-order queues"
                                 : "queue property " + in_hex(lacking);
    return {say("device '", name, "' has no ", what),
            "ask for CL_DEVICE_QUEUE_PROPERTIES, and pass only those"};
}

Cause new_queue(const Inquiry& inquiry, cl_context context, cl_device_id device,
                const cl_queue_properties* properties) {
    for (; properties && properties[0] != 0; properties += 2) {
        if (properties[0] == CL_QUEUE_PROPERTIES) return new_queue(inquiry, context, device, properties[1]);
        if (properties[0] < CL_QUEUE_PROPERTIES)
            return {say("the list of properties starts with the flags ", in_hex(properties[0]),
                        ", where a name belongs"),
                    "pass {CL_QUEUE_PROPERTIES, flags, 0}"};
    }
    return new_queue(inquiry, context, device, cl_command_queue_properties{});
}

Cause new_sampler(cl_bool is_normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
    if (addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return {say("the addressing mode is ", in_hex(addressing), ", and the filter ", in_hex(filter)),
                "pass a CL_ADDRESS_ constant, and then a CL_FILTER_ one"};
    if (is_normalized == CL_TRUE || addressing < CL_ADDRESS_REPEAT) return {};
    return {"a repeating mode needs normalized coordinates", "pass CL_TRUE, or clamp"};
}

Cause user_event_status(const Inquiry& inquiry, cl_event event, cl_int status) {
    const auto known = inquiry.held<model::Event>(event);
    if (known && !known->user_event)
        return {"the event is a command's, and no user event",
                "only set events from clCreateUserEvent",
                {made(*known)}};
    if (status > 0)
        return {say("the status is ", status), "pass CL_COMPLETE, or a negative number to cancel"};
    if (inquiry.code == CL_INVALID_OPERATION)
        return {"the user event was set before", "make a new one for each use"};
    return {};
}

}  // namespace cleat::intercept::explain
