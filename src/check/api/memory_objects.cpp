// Describes a new buffer, image or pipe. The driver is asked, so one path serves every way to make one.
#include "check/api/lifetimes.hpp"
#include "check/explain/image_formats.hpp"
#include "check/twins/written_memory.hpp"

namespace cleat::intercept {
namespace {

struct MemoryFacts {
    cl_mem_object_type type = 0;
    cl_mem_flags flags = 0;
    std::size_t size = 0;
    void* host_pointer = nullptr;
    cl_mem source = nullptr;
    std::size_t offset = 0;
    model::ImageLayout image;
    bool has_mip_levels = false;
};

void ask_about_image(cl_mem image, MemoryFacts& facts) {
    const auto number = [&](cl_image_info name) {
        return std::max<std::size_t>(ask<std::size_t>(clGetImageInfo, image, name), 1);
    };
    if (!facts.source) facts.source = ask<cl_mem>(clGetImageInfo, image, CL_IMAGE_BUFFER);
    facts.has_mip_levels = ask<cl_uint>(clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS) > 1;

    model::ImageLayout& layout = facts.image;
    layout.array_1d = facts.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    layout.pixel_bytes = number(CL_IMAGE_ELEMENT_SIZE);
    const std::size_t rows = number(layout.array_1d ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT);
    const std::size_t slices =
        number(facts.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH);
    // The real pitch matters only where a buffer shares the bytes.
    layout.row_pitch = layout.pixel_bytes * number(CL_IMAGE_WIDTH);
    if (facts.source) layout.row_pitch = std::max<std::size_t>(layout.row_pitch, number(CL_IMAGE_ROW_PITCH));
    layout.slice_pitch = layout.row_pitch * rows;
    facts.size = layout.slice_pitch * slices;
}

MemoryFacts ask_about(cl_mem memory) {
    MemoryFacts facts{ask<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE),
                      ask<cl_mem_flags>(clGetMemObjectInfo, memory, CL_MEM_FLAGS),
                      ask<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE),
                      ask<void*>(clGetMemObjectInfo, memory, CL_MEM_HOST_PTR),
                      ask<cl_mem>(clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT)};
    if (facts.type == CL_MEM_OBJECT_BUFFER) {
        if (facts.source) facts.offset = ask<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_OFFSET);
    } else if (facts.type != CL_MEM_OBJECT_PIPE) {
        ask_about_image(memory, facts);
    }
    return facts;
}

bool may_have_properties(cl_mem memory) {
    std::size_t bytes = 0;
    // A list with none has only its end.
    return clGetMemObjectInfo(memory, CL_MEM_PROPERTIES, 0, nullptr, &bytes) != CL_SUCCESS ||
           bytes > sizeof(cl_mem_properties);
}

std::string_view noun_for(const MemoryFacts& facts) {
    if (facts.type == CL_MEM_OBJECT_PIPE) return "pipe";
    if (facts.type != CL_MEM_OBJECT_BUFFER) return "image";
    return facts.source ? "sub-buffer" : "buffer";
}

}  // namespace

void add_object(Call& call, cl_mem memory, model::Object* context_or_buffer) {
    const std::string_view maker = call.process().journal.call_at(call.caller.site);
    // An extension's own properties do not show in the query.
    const bool has_properties = maker.ends_with("WithProperties")
                                    ? call.ask_driver([&] { return may_have_properties(memory); })
                                    : maker.find("WithProperties") != maker.npos;
    MemoryFacts facts = call.ask_driver([&] { return ask_about(memory); });
    auto* source = call.known().objects.find_as<model::Memory>(facts.source);
    if (context_or_buffer && context_or_buffer->type == model::Type::memory && !source) {
        source = static_cast<model::Memory*>(context_or_buffer);
        facts.source = static_cast<cl_mem>(const_cast<void*>(source->handle));
    }
    // Intel makes a buffer over SVM as a part of a hidden one.
    if (!source && !call.known().has_blind_spot) facts.source = nullptr;

    const auto object = new_object<model::Memory>(memory, source ? source : context_or_buffer);
    object->noun = noun_for(facts);
    object->size = facts.size;
    object->bytes = facts.source ? 0 : facts.size;
    object->image = facts.image;
    object->kernels_only_read = (facts.flags & CL_MEM_READ_ONLY) != 0;
    object->kernels_only_write = (facts.flags & CL_MEM_WRITE_ONLY) != 0;
    object->has_properties = has_properties;
    // An image of an image has the same pixels, unless it is a smaller plane of it.
    const bool shares_pixels = source && source->image.pixel_bytes != 0 &&
                               source->image.pixel_bytes == facts.image.pixel_bytes &&
                               source->image.slice_pitch / source->image.row_pitch ==
                                   facts.image.slice_pitch / facts.image.row_pitch;
    if (shares_pixels) {
        object->image = source->image;
        object->size = source->size;
    }
    const bool shares_bytes = shares_pixels || (source && source->image.pixel_bytes == 0);
    if (shares_bytes) {
        object->storage = source->storage;
        object->offset = source->offset + facts.offset;
    }
    if (shares_bytes || facts.type == CL_MEM_OBJECT_PIPE)
        return call.tracker().lifetimes.created(call.caller, object);

    const bool uses_host = (facts.flags & CL_MEM_USE_HOST_PTR) != 0 && facts.host_pointer && !facts.source;
    const std::uint64_t host = model::address_of(facts.host_pointer);
    // Images with padded rows may interleave in the host's memory, so only their first row is claimed.
    const bool is_image = facts.image.pixel_bytes != 0;
    const std::uint64_t claimed = is_image ? facts.image.row_pitch : facts.size;
    // Coordinates alone don't tell the levels apart, so no access to such an image has a footprint.
    if (facts.has_mip_levels) object->image.pixel_bytes = object->size = 0;
    call.tracker().lifetimes.created_with_storage(
        call.caller, object, uses_host ? model::Range{host, host + claimed} : model::Range{});
    // Other calls may import memory that has contents.
    const bool is_new =
        maker == "clCreateBuffer" && (facts.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0;
    if (is_new && object->storage) object->storage->has_input = false;
    if (is_new && object->storage && !call.process().options.no_kernels)
        follow_writes(*object->storage, facts.size);
}

std::size_t host_bytes_of_image(const cl_image_format* format, const cl_image_desc* shape) {
    if (!format || !shape) return 0;
    const std::size_t row = shape->image_width * pixel_bytes_of(*format);
    const std::size_t row_pitch = std::max(shape->image_row_pitch, row);
    const cl_mem_object_type type = shape->image_type;
    const bool is_1d = type == CL_MEM_OBJECT_IMAGE1D || type == CL_MEM_OBJECT_IMAGE1D_ARRAY ||
                       type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    const bool is_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    const std::size_t rows = is_1d ? 1 : shape->image_height;
    const std::size_t slices = is_array                        ? shape->image_array_size
                               : type == CL_MEM_OBJECT_IMAGE3D ? shape->image_depth
                                                               : 1;
    return model::Region{0,         row,    rows,
                         row_pitch, slices, std::max(shape->image_slice_pitch, row_pitch * rows)}
        .extent()
        .size();
}

}  // namespace cleat::intercept
