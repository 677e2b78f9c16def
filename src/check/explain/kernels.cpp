#include "check/explain/kernels.hpp"

#include <numeric>

namespace cleat::intercept::explain {
namespace {

using Sizes = std::span<const std::size_t>;

std::string name_of(const Inquiry& inquiry, cl_kernel kernel) {
    return say("kernel '", inquiry.ask_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME), "'");
}

/// As "argument 1, 'pitch',".
std::string name_of(const Inquiry& inquiry, cl_kernel kernel, cl_uint index) {
    const std::string name = inquiry.ask_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME);
    return say("argument ", index, name.empty() ? "" : ", '" + name + "',");
}

/// The size that the driver takes for a value. A spare kernel is tried with each, since no query tells it.
std::size_t size_of_value(const Inquiry& inquiry, cl_kernel kernel, cl_uint index) {
    constexpr std::size_t largest = 4096;
    return inquiry.session.ask_driver([&] {
        const cl_kernel spare =
            clCreateKernel(ask<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM),
                           ask_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME).c_str(), nullptr);
        if (!spare) return std::size_t{0};
        const std::vector<char> zeros(largest);
        // From above, since PoCL also takes three quarters of the size.
        std::size_t size = largest;
        while (size > 0 && clSetKernelArg(spare, index, size, zeros.data()) != CL_SUCCESS) --size;
        clReleaseKernel(spare);
        return size < largest ? size : 0;
    });
}

Cause object_argument(const Inquiry& inquiry, const std::string& name, const std::string& type,
                      std::size_t size, const void* value) {
    const bool is_sampler = type == "sampler_t";
    const std::string handle_type = is_sampler ? "cl_sampler" : "cl_mem";
    const std::string fix = say("pass sizeof(", handle_type, ") and the address of the handle");
    if (size != sizeof(cl_mem))
        return {say(name, " of type ", type, " takes a ", handle_type, " of ", sizeof(cl_mem), " bytes, but ",
                    size, " were passed"),
                fix};
    const model::Handle handle = value ? *static_cast<const model::Handle*>(value) : nullptr;
    if (!handle) return {say(name, " of type ", type, " was given NULL"), fix};
    const auto memory = inquiry.held<model::Memory>(handle);
    if (!memory) return {};
    if (type.starts_with("image") != (memory->noun == "image"))
        return {say(name, " is of type ", type, ", and was given ", rules::with_article(memory->noun)),
                "pass the kind of object that the kernel declares",
                {made(*memory)}};
    if (memory->noun != "image") return {};
    const char* flag = memory->kernels_only_read    ? "CL_MEM_READ_ONLY"
                       : memory->kernels_only_write ? "CL_MEM_WRITE_ONLY"
                                                    : nullptr;
    return {say(name, " of type ", type, " was given an image ",
                flag ? say("that was made with ", flag) : "of another type"),
            "make the image with the type and the access that the kernel declares",
            {made(*memory)}};
}

Cause unset_argument(const Inquiry& inquiry, cl_kernel kernel, const model::Kernel& known) {
    const auto& arguments = known.arguments;
    auto found = std::ranges::find(arguments, 0U, [](const model::Argument& one) { return one.setter.site; });
    if (found == arguments.end()) found = std::ranges::find(arguments, true, &model::Argument::was_refused);
    if (found == arguments.end()) return {};
    const model::SiteId setter = found->setter.site;
    const std::string name = name_of(inquiry, kernel, found - arguments.begin());
    const auto unset =
        std::ranges::count(arguments, 0U, [](const model::Argument& one) { return one.setter.site; });
    if (setter == 0)
        return {say(name, " was never set", unset > 1 ? say(", nor were ", unset - 1, " more") : ""),
                say("call clSetKernelArg for each of its ", arguments.size(), " arguments"),
                {made(known)}};
    return {name + " has no value, because setting it failed",
            "correct that call",
            {{.sets_argument = true, .site = setter}}};
}

Cause bad_range(const Inquiry& inquiry, cl_device_id device, const std::size_t* offset, Sizes global) {
    const std::uint64_t most =
        inquiry.of_device<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) == 32 ? ~0U : ~std::uint64_t{0};
    const bool is_about_size = inquiry.code == CL_INVALID_GLOBAL_WORK_SIZE;
    for (std::size_t axis = 0; axis < global.size(); ++axis) {
        if (global[axis] == 0 && is_about_size)
            return {say("the global size is 0 in dimension ", axis),
                    "skip a launch with nothing to do; only OpenCL 2.1 and later allow it"};
        if (global[axis] > most || (global[axis] > ~0U && is_about_size))
            return {say("the global size ", global[axis], " in dimension ", axis,
                        " is more than the device can count"),
                    "pass an array of size_t, and not of int; split a larger range"};
        if (offset && offset[axis] > most - global[axis])
            return {say("the global offset ", offset[axis], " in dimension ", axis,
                        " overflows with the size ", global[axis]),
                    "pass NULL, or an array of size_t that is not negative"};
    }
    return {};
}

Cause bad_group(const Inquiry& inquiry, cl_kernel kernel, cl_device_id device, Sizes global, Sizes local) {
    const auto required = inquiry.ask<std::array<std::size_t, 3>>(clGetKernelWorkGroupInfo, kernel, device,
                                                                  CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    std::array<std::size_t, 3> given{1, 1, 1};
    std::ranges::copy(local, given.begin());
    const bool is_about_groups =
        inquiry.code == CL_INVALID_WORK_GROUP_SIZE || inquiry.code == CL_INVALID_WORK_ITEM_SIZE;
    if (required[0] != 0 && (local.empty() ? is_about_groups : given != required))
        return {say(name_of(inquiry, kernel), " requires a local size of ", say_sizes(required),
                    ", and was given ", local.empty() ? "none" : say_sizes(local)),
                "pass the size from its reqd_work_group_size attribute"};
    if (local.empty()) return {};

    const auto most =
        inquiry.ask<std::size_t>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
    const double items = std::accumulate(local.begin(), local.end(), 1.0, std::multiplies{});
    if (most != 0 && items > static_cast<double>(most))
        return {say("the local size ", say_sizes(local),
                    local.size() > 1 ? say(" (", given[0] * given[1] * given[2], " work-items)") : "",
                    " is more than the ", most, " that this device allows for ", name_of(inquiry, kernel)),
                "ask clGetKernelWorkGroupInfo for CL_KERNEL_WORK_GROUP_SIZE, or pass NULL to let the driver "
                "choose"};
    const auto limits = inquiry.ask_list<std::size_t>(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    for (std::size_t axis = 0; axis < std::min(local.size(), limits.size()); ++axis) {
        if (local[axis] == 0)
            return {say("the local size is 0 in dimension ", axis),
                    "give a size for each dimension, or pass NULL"};
        if (local[axis] > limits[axis])
            return {say("the local size ", local[axis], " in dimension ", axis, " is more than the ",
                        limits[axis], " that this device allows there"),
                    "keep within CL_DEVICE_MAX_WORK_ITEM_SIZES"};
        if (is_about_groups && global[axis] % local[axis] != 0)
            return {say("the global size ", global[axis], " in dimension ", axis,
                        " is no multiple of the local size ", local[axis]),
                    say("round the global size up to ", ((global[axis] / local[axis]) + 1) * local[axis],
                        ", and let the kernel skip the extra work-items")};
    }
    return {};
}

Cause too_much_memory(const Inquiry& inquiry, cl_kernel kernel, const model::Kernel& known,
                      cl_device_id device) {
    const auto needed =
        inquiry.ask<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
    const auto present = inquiry.of_device<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
    if (needed > present)
        return {say(name_of(inquiry, kernel), " needs ", needed,
                    " bytes of local memory, and the device has ", present),
                "use smaller tiles or work-groups"};
    const auto most_constant = inquiry.of_device<cl_ulong>(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    const std::uint64_t alignment =
        std::max(inquiry.of_device<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);
    for (cl_uint index = 0; index < known.arguments.size(); ++index) {
        const model::Object* object = known.arguments[index].object.get();
        const auto memory = inquiry.held<model::Memory>(object ? object->handle : nullptr);
        if (!memory) continue;
        if (model::context_of(*memory) != model::context_of(known))
            return {name_of(inquiry, kernel, index) + " belongs to another context than the kernel",
                    "make both in one context",
                    {made(*memory)}};
        if (inquiry.code == CL_MISALIGNED_SUB_BUFFER_OFFSET && memory->offset % alignment != 0)
            return {say(name_of(inquiry, kernel, index), " is a sub-buffer at byte ", memory->offset,
                        ", and this device needs a multiple of ", alignment),
                    "align it to CL_DEVICE_MEM_BASE_ADDR_ALIGN, which is in bits",
                    {made(*memory)}};
        if (memory->size > most_constant &&
            inquiry.ask<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
                CL_KERNEL_ARG_ADDRESS_CONSTANT)
            return {say(name_of(inquiry, kernel, index), " has ", memory->size,
                        " bytes, and this device allows ", most_constant, " of constant memory"),
                    "declare it as `global const`",
                    {made(*memory)}};
    }
    return {};
}

}  // namespace

Cause argument_index(const Inquiry& inquiry, cl_kernel kernel, cl_uint index) {
    const auto known = inquiry.held<model::Kernel>(kernel);
    if (!known || index < known->arguments.size()) return {};
    return {say("there is no argument ", index, ": ", name_of(inquiry, kernel), " has ",
                known->arguments.size(), ", counted from 0"),
            "compare the calls with the kernel's parameters"};
}

Cause argument(const Inquiry& inquiry, cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    if (!inquiry.held<model::Kernel>(kernel)) return {};
    if (Cause cause = argument_index(inquiry, kernel, index)) return cause;
    const std::string name = name_of(inquiry, kernel, index);
    const std::string type = inquiry.ask_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    const auto space =
        inquiry.ask<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return {say(name, " is local memory, and was given ", value ? "a value" : say(size, " bytes")),
                "pass its size in bytes, above 0, and NULL for the value"};
    if (type.ends_with('*') || type.starts_with("image") || type == "sampler_t")
        return object_argument(inquiry, name, type, size, value);

    const std::string sort = type.empty() ? "a value" : (type.starts_with('i') ? "an " : "a ") + type;
    if (!value)
        return {say(name, " is ", sort, ", and was given NULL"),
                "pass the address of a variable; NULL is only for local memory"};
    const std::size_t taken = size_of_value(inquiry, kernel, index);
    if (taken == 0 || taken == size) return {};
    return {say(name, " is ", sort, " of ", taken, " bytes, but ", size, " were passed"),
            "pass a variable of the matching cl_ type, with its sizeof"};
}

Cause launch(const Inquiry& inquiry, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
             const std::size_t* offset, const std::size_t* global, const std::size_t* local) {
    const auto known = inquiry.held<model::Kernel>(kernel);
    const cl_device_id device = inquiry.device_of(queue);
    if (!known || !device) return {};
    if (inquiry.code == CL_INVALID_PROGRAM_EXECUTABLE)
        return {say("its program was not built for the queue's device, '",
                    inquiry.ask_text(clGetDeviceInfo, device, CL_DEVICE_NAME), "'"),
                "pass that device to clBuildProgram, or no list for all"};
    if (inquiry.code == CL_INVALID_KERNEL_ARGS) return unset_argument(inquiry, kernel, *known);
    if (dimensions < 1 || dimensions > 3)
        return {say("the range has ", dimensions, " dimensions"),
                "pass 1, 2 or 3; the numbers of work-items go in the global size"};
    if (!global)
        return {"the global size is NULL",
                "pass an array with a size for each dimension; it comes after the offset"};
    if (Cause cause = bad_range(inquiry, device, offset, {global, dimensions})) return cause;
    if (Cause cause =
            bad_group(inquiry, kernel, device, {global, dimensions}, {local, local ? dimensions : 0}))
        return cause;
    return too_much_memory(inquiry, kernel, *known, device);
}

}  // namespace cleat::intercept::explain
