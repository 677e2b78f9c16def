#include "check/explain/memory_objects.hpp"

#include <bit>

#include "check/explain/general.hpp"
#include "check/explain/image_formats.hpp"

namespace cleat::intercept::explain {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags host_access = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags takes_pointer = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;

Cause bad_flags(cl_mem_flags flags, const void* host) {
    if (std::popcount(flags & kernel_access) > 1)
        return {"the flags have more than one of CL_MEM_READ_WRITE, CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY",
                "keep one"};
    if (std::popcount(flags & host_access) > 1)
        return {"the flags have more than one CL_MEM_HOST_ flag", "keep one"};
    if ((flags & CL_MEM_USE_HOST_PTR) != 0 && (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0)
        return {"CL_MEM_USE_HOST_PTR goes with neither CL_MEM_COPY_HOST_PTR nor CL_MEM_ALLOC_HOST_PTR",
                "keep one"};
    if (host && (flags & takes_pointer) == 0)
        return {"a host pointer was passed, and no flag says what to do with it",
                "add CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR, or pass NULL"};
    if (!host && (flags & takes_pointer) != 0)
        return {say("the flags have ",
                    (flags & CL_MEM_USE_HOST_PTR) != 0 ? "CL_MEM_USE_HOST_PTR" : "CL_MEM_COPY_HOST_PTR",
                    ", and the host pointer is NULL"),
                "pass the data, or leave the flag out"};
    return {};
}

Cause bad_size(const Inquiry& inquiry, cl_context context, std::size_t size) {
    if (size == 0)
        return {
            "the size is 0", "allocate at least one byte; a kernel may be given NULL for a buffer", {}, true};
    const auto most = inquiry.most_in<cl_ulong>(context, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (size <= most) return {};
    return {
        say("the size of ", size, " bytes is more than the ", most, " that the device allows for one object"),
        "keep within CL_DEVICE_MAX_MEM_ALLOC_SIZE; a huge size may be a negative int",
        {},
        static_cast<std::int64_t>(size) < 0};
}

Cause bad_dimensions(const Inquiry& inquiry, cl_context context, const cl_image_desc& shape) {
    struct Dimension {
        const char* name;
        std::size_t size;
        cl_device_info limit;
    };
    const Dimension width{"width", shape.image_width, CL_DEVICE_IMAGE2D_MAX_WIDTH};
    const Dimension height{"height", shape.image_height, CL_DEVICE_IMAGE2D_MAX_HEIGHT};
    const Dimension layers{"array size", shape.image_array_size, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE};
    const std::map<cl_mem_object_type, std::vector<Dimension>> by_type{
        {CL_MEM_OBJECT_IMAGE1D, {width}},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, {width, layers}},
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, {{"width", shape.image_width, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE}}},
        {CL_MEM_OBJECT_IMAGE2D, {width, height}},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, {width, height, layers}},
        {CL_MEM_OBJECT_IMAGE3D,
         {{"width", shape.image_width, CL_DEVICE_IMAGE3D_MAX_WIDTH},
          {"height", shape.image_height, CL_DEVICE_IMAGE3D_MAX_HEIGHT},
          {"depth", shape.image_depth, CL_DEVICE_IMAGE3D_MAX_DEPTH}}}};
    constexpr char clear_first[] = "zero the whole cl_image_desc, and then set its type and sizes";
    if (!by_type.contains(shape.image_type))
        return {say("the description's image_type is ", shape.image_type, ", which is no type of image"),
                clear_first};
    for (const auto& [name, size, limit] : by_type.at(shape.image_type)) {
        const auto most = inquiry.most_in<std::size_t>(context, limit);
        if (size == 0) return {say("the image's ", name, " is 0"), clear_first};
        if (size > most)
            return {say("the image's ", name, " of ", size, " is more than the ", most,
                        " that the device allows"),
                    "split the image, or use a buffer"};
    }
    if (shape.num_mip_levels != 0 || shape.num_samples != 0)
        return {"the description's num_mip_levels and num_samples are not 0", clear_first};
    return {};
}

Cause bad_layout(const Inquiry& inquiry, cl_context context, std::size_t pixel_bytes,
                 const cl_image_desc& shape, const void* host) {
    const std::size_t row = shape.image_width * pixel_bytes;
    const std::size_t row_pitch = shape.image_row_pitch;
    const std::size_t slice = std::max(row, row_pitch) * std::max<std::size_t>(shape.image_height, 1);
    if (!host && !shape.buffer && (row_pitch != 0 || shape.image_slice_pitch != 0))
        return {"a pitch is given, and there is no host pointer", "pass 0 for both pitches"};
    if (row_pitch != 0 && (row_pitch < row || row_pitch % pixel_bytes != 0))
        return {say("the row pitch ", row_pitch, " does not fit rows of ", shape.image_width, " pixels of ",
                    pixel_bytes, " bytes"),
                "give it in bytes, or pass 0 for packed rows"};
    if (shape.image_slice_pitch != 0 && shape.image_slice_pitch < slice)
        return {say("the slice pitch ", shape.image_slice_pitch, " is less than a slice's ", slice, " bytes"),
                "give it in bytes, or pass 0 for packed slices"};
    const auto source = inquiry.held<model::Memory>(shape.buffer);
    if (!source) return {};
    if (slice > source->size)
        return {say("the image takes ", slice, " bytes, and its ", source->noun, " has ", source->size),
                "make that as large as the image",
                {made(*source)}};
    const std::size_t alignment =
        inquiry.most_in<cl_uint>(context, CL_DEVICE_IMAGE_PITCH_ALIGNMENT) * pixel_bytes;
    if (shape.image_type != CL_MEM_OBJECT_IMAGE2D) return {};
    if (alignment == 0)
        return {"the device cannot make a 2D image of a buffer", "copy with clEnqueueCopyBufferToImage"};
    if (std::max(row, row_pitch) % alignment == 0) return {};
    return {say("the row pitch ", std::max(row, row_pitch), " is no multiple of the ", alignment,
                " bytes that the device needs"),
            "pad the rows to CL_DEVICE_IMAGE_PITCH_ALIGNMENT pixels"};
}

Cause unsupported_format(const Inquiry& inquiry, cl_context context, cl_mem_flags flags,
                         cl_image_format format, cl_mem_object_type type) {
    constexpr std::size_t most_formats = 512;
    constexpr int most_named = 3;
    std::vector<cl_image_format> formats(most_formats);
    cl_uint count = 0;
    const cl_mem_flags access = (flags & kernel_access) != 0 ? flags & kernel_access : CL_MEM_READ_WRITE;
    if (inquiry.session.ask_driver([&] {
            return clGetSupportedImageFormats(context, access, type, formats.size(), formats.data(), &count);
        }) != CL_SUCCESS)
        return {};
    formats.resize(std::min<std::size_t>(count, most_formats));
    std::string others;
    int named = 0;
    for (const cl_image_format other : formats) {
        const bool has_order = other.image_channel_order == format.image_channel_order;
        const bool has_type = other.image_channel_data_type == format.image_channel_data_type;
        if (has_order && has_type) return {};
        if ((has_type || has_order) && named++ < most_named)
            others += say(others.empty() ? "; it has " : ", ", format_name(other));
    }
    return {say("the device has no images of ", format_name(format), others),
            "choose among those that clGetSupportedImageFormats lists; CL_RGBA is the safest"};
}

}  // namespace

Cause new_buffer(const Inquiry& inquiry, cl_context context, cl_mem_flags flags, std::size_t size,
                 const void* host) {
    Cause cause = bad_flags(flags, host);
    return cause ? cause : bad_size(inquiry, context, size);
}

Cause new_sub_buffer(const Inquiry& inquiry, cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                     const void* region) {
    const auto whole = inquiry.held<model::Memory>(parent);
    if (!whole) return {};
    if (whole->noun != "buffer")
        return {say("the parent is ", rules::with_article(whole->noun)),
                "make it of the whole buffer, and add up the origins",
                {made(*whole)}};
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return {"no region is given", "pass CL_BUFFER_CREATE_TYPE_REGION and a cl_buffer_region"};
    if ((flags & (takes_pointer | CL_MEM_ALLOC_HOST_PTR)) != 0)
        return {"the flags have one for a host pointer, which a sub-buffer inherits", "leave it out"};
    const auto inherited = inquiry.ask<cl_mem_flags>(clGetMemObjectInfo, parent, CL_MEM_FLAGS);
    const auto widens = [&](cl_mem_flags group, cl_mem_flags limits) {
        return (inherited & limits) != 0 && (flags & group & ~inherited) != 0;
    };
    if (widens(kernel_access, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) ||
        widens(host_access & ~CL_MEM_HOST_NO_ACCESS, host_access))
        return {
            "the flags allow an access that the parent's forbid", "pass 0 to inherit them", {made(*whole)}};
    const auto [origin, size] = *static_cast<const cl_buffer_region*>(region);
    if (size == 0) return {"the size is 0", "make no sub-buffer for an empty part"};
    if (origin > whole->size || size > whole->size - origin)
        return {say("the region ends at byte ", origin + size, " of a buffer of ", whole->size),
                "give the origin and the size in bytes",
                {made(*whole)}};
    const cl_uint alignment =
        inquiry.most_in<cl_uint>(inquiry.ask<cl_context>(clGetMemObjectInfo, parent, CL_MEM_CONTEXT),
                                 CL_DEVICE_MEM_BASE_ADDR_ALIGN) /
        8;
    if (alignment == 0 || origin % alignment == 0) return bad_flags(flags, nullptr);
    return {say("the origin ", origin, " is no multiple of the ", alignment, " bytes that the device needs"),
            "align it to CL_DEVICE_MEM_BASE_ADDR_ALIGN, which is in bits, or pass the offset to the kernel"};
}

Cause new_image(const Inquiry& inquiry, cl_context context, cl_mem_flags flags, const cl_image_format* format,
                const cl_image_desc& shape, const void* host) {
    if (inquiry.most_in<cl_bool>(context, CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE)
        return {"no device of the context has images", "check CL_DEVICE_IMAGE_SUPPORT, and use buffers"};
    if (Cause cause = bad_flags(flags, host)) return cause;
    if (!format) return {"the format is NULL", "pass a cl_image_format"};
    const std::size_t pixel_bytes = pixel_bytes_of(*format);
    if (pixel_bytes == 0 && format->image_channel_order == CL_RGB)
        return {say(format_name(*format),
                    " is no valid format: CL_RGB goes only with packed types such as CL_UNORM_SHORT_565"),
                "use CL_RGBA"};
    if (Cause cause = bad_dimensions(inquiry, context, shape)) return cause;
    if (Cause cause = unsupported_format(inquiry, context, flags, *format, shape.image_type)) return cause;
    return pixel_bytes != 0 ? bad_layout(inquiry, context, pixel_bytes, shape, host) : Cause{};
}

Cause new_svm(const Inquiry& inquiry, cl_context context, cl_svm_mem_flags flags, std::size_t size,
              cl_uint alignment) {
    if (!context) return {"the context is NULL", "check the call that was to make it"};
    const cl_bitfield needed =
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
        ((flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
        ((flags & CL_MEM_SVM_ATOMICS) != 0 ? CL_DEVICE_SVM_ATOMICS : 0);
    for (const cl_device_id device : inquiry.devices_of(context)) {
        const cl_bitfield lacking =
            needed & ~inquiry.of_device<cl_bitfield>(device, CL_DEVICE_SVM_CAPABILITIES);
        if (lacking == 0) continue;
        const char* what = (lacking & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0 ? "SVM"
                           : (lacking & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0 ? "fine-grained SVM"
                                                                              : "SVM atomics";
        return {say("device '", inquiry.ask_text(clGetDeviceInfo, device, CL_DEVICE_NAME), "' has no ", what),
                "check CL_DEVICE_SVM_CAPABILITIES first"};
    }
    if (alignment != 0 && !std::has_single_bit(alignment))
        return {say("the alignment ", alignment, " is no power of two"), "pass 0"};
    Cause cause = new_buffer(inquiry, context, flags & kernel_access, size, nullptr);
    return cause ? cause : shortage(inquiry);
}

}  // namespace cleat::intercept::explain
