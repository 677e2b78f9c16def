#include "check/explain/transfers.hpp"

#include <bit>

#include "check/explain/image_formats.hpp"

namespace cleat::intercept::explain {
namespace {

using model::Memory;
using model::Touch;

cl_mem handle_of(const Memory& memory) { return static_cast<cl_mem>(const_cast<void*>(memory.handle)); }

const char* verb_of(const model::Request& request, const Touch& touch) {
    return request.kind == model::Request::Kind::map ? "map" : model::writes(touch.mode) ? "write" : "read";
}

/// Its size as coordinates count it.
std::array<std::size_t, 3> extent_of_image(const Inquiry& inquiry, const Memory& image) {
    const auto number = [&](cl_image_info name) {
        return std::max<std::size_t>(inquiry.ask<std::size_t>(clGetImageInfo, handle_of(image), name), 1);
    };
    if (image.image.array_1d) return {number(CL_IMAGE_WIDTH), number(CL_IMAGE_ARRAY_SIZE), 1};
    return {number(CL_IMAGE_WIDTH), number(CL_IMAGE_HEIGHT),
            std::max(number(CL_IMAGE_DEPTH), number(CL_IMAGE_ARRAY_SIZE))};
}

Cause outside_image(const Inquiry& inquiry, const Touch& touch, const Memory& image) {
    const std::array extent = extent_of_image(inquiry, image);
    for (std::size_t axis = 0; axis < extent.size(); ++axis) {
        if (touch.size[axis] <= extent[axis] && touch.origin[axis] <= extent[axis] - touch.size[axis])
            continue;
        return {
            say("the region ", say_sizes(touch.size), " at (", touch.origin[0], ", ", touch.origin[1], ", ",
                touch.origin[2], ") leaves an image of ", say_sizes(extent), " in dimension ", axis),
            "give the origin and the region in pixels, with 0 and 1 for dimensions that the image lacks",
            {made(image)}};
    }
    return {};
}

Cause bad_shape(const Touch& touch, std::uint64_t pixel_bytes) {
    const bool is_plain = touch.unit == Touch::Unit::bytes && touch.size[1] == 1 && touch.size[2] == 1;
    if (std::ranges::count(touch.size, 0U) > 0) {
        if (is_plain) return {"the size is 0", "skip the call when there is nothing to move"};
        return {say("the region is ", say_sizes(touch.size)),
                "pass three sizes, with 1 for each dimension that is not used"};
    }
    const std::uint64_t row = touch.size[0] * (touch.unit == Touch::Unit::bytes ? 1 : pixel_bytes);
    if (touch.row_pitch != 0 && touch.row_pitch < row)
        return {say("the row pitch ", touch.row_pitch, " is less than a row's ", row, " bytes"),
                "give pitches in bytes, or 0 for packed rows"};
    const std::uint64_t row_pitch = std::max(touch.row_pitch, row);
    if (touch.slice_pitch != 0 && touch.slice_pitch / touch.size[1] < row_pitch)
        return {say("the slice pitch ", touch.slice_pitch, " is less than ", touch.size[1], " rows of ",
                    row_pitch, " bytes"),
                "give pitches in bytes, or 0 for packed slices"};
    if (touch.unit == Touch::Unit::bytes && touch.slice_pitch % row_pitch != 0)
        return {say("the slice pitch ", touch.slice_pitch, " is no multiple of the row pitch ", row_pitch),
                "pass 0 for packed slices"};
    return {};
}

Cause bad_object(const Inquiry& inquiry, const Touch& touch, const Memory& memory,
                 const model::ImageLayout& image) {
    const model::Request& request = inquiry.command->request;
    const bool wants_image = touch.unit == Touch::Unit::pixels;
    if (wants_image != (memory.noun == "image"))
        return {say("it takes ", wants_image ? "an image" : "a buffer", ", and was given ",
                    rules::with_article(memory.noun)),
                "use the call for that kind of object",
                {made(memory)}};
    if (wants_image) return outside_image(inquiry, touch, memory);

    const model::Range bytes = model::region_of(touch, &memory, image).extent();
    const std::uint64_t end = bytes.end - memory.offset;
    if (static_cast<std::int64_t>(touch.base | touch.size[0]) < 0)
        return {say("the offset is ", static_cast<std::int64_t>(touch.base), " and the size ",
                    static_cast<std::int64_t>(touch.size[0]), ", if read as signed"),
                "neither may be negative",
                {made(memory)}};
    if (end > memory.size)
        return {say("the ", verb_of(request, touch), " ends at byte ", end, " of ",
                    rules::with_article(memory.noun), " of ", memory.size),
                "give offsets and sizes in bytes, and make the buffer as large as they need",
                {made(memory)}};
    if (inquiry.code != CL_MISALIGNED_SUB_BUFFER_OFFSET || memory.offset == 0) return {};
    const cl_device_id device =
        inquiry.device_of(static_cast<cl_command_queue>(const_cast<void*>(request.queue)));
    return {say("the sub-buffer starts at byte ", memory.offset, ", and this device needs a multiple of ",
                inquiry.of_device<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8),
            "align it to CL_DEVICE_MEM_BASE_ADDR_ALIGN, which is in bits",
            {made(memory)}};
}

Cause forbidden_to_host(const Inquiry& inquiry, const Touch& touch, const Memory& memory) {
    const auto flags = inquiry.ask<cl_mem_flags>(clGetMemObjectInfo, handle_of(memory), CL_MEM_FLAGS);
    const char* flag = (flags & CL_MEM_HOST_NO_ACCESS) != 0    ? "CL_MEM_HOST_NO_ACCESS"
                       : (flags & CL_MEM_HOST_READ_ONLY) != 0  ? "CL_MEM_HOST_READ_ONLY"
                       : (flags & CL_MEM_HOST_WRITE_ONLY) != 0 ? "CL_MEM_HOST_WRITE_ONLY"
                                                               : nullptr;
    if (!flag) return {};
    return {say("the ", memory.noun, " was made with ", flag, ", which forbids this ",
                verb_of(inquiry.command->request, touch)),
            "make it without that flag",
            {made(memory)}};
}

Cause bad_pair(const Inquiry& inquiry, const model::Access& from, const model::Access& to) {
    if (inquiry.code == CL_MEM_COPY_OVERLAP)
        return {say("the source, from byte ", from.region.begin, ", and the destination, from byte ",
                    to.region.begin, ", overlap"),
                "copy through a second object"};
    if (inquiry.code != CL_IMAGE_FORMAT_MISMATCH || !from.object || !to.object) return {};
    const auto format_of = [&](const Memory& image) {
        return format_name(inquiry.ask<cl_image_format>(clGetImageInfo, handle_of(image), CL_IMAGE_FORMAT));
    };
    return {say("the source is ", format_of(*from.object), ", and the destination ", format_of(*to.object)),
            "convert with a kernel; a copy needs equal formats",
            {made(*from.object, "the source"), made(*to.object, "the destination")}};
}

}  // namespace

Cause transfer(const Inquiry& inquiry) {
    const model::Command& command = *inquiry.command;
    model::ImageLayout image;
    for (const model::Access& access : command.accesses) {
        if (access.object && access.object->image.pixel_bytes != 0) image = access.object->image;
    }
    for (const Touch& touch : command.request.touches) {
        if (touch.unit == Touch::Unit::whole || touch.unit == Touch::Unit::nothing) continue;
        if (!touch.memory && touch.base == 0)
            return {"the host's pointer is NULL", "allocate the memory first; an empty vector has no data"};
        if (Cause cause = bad_shape(touch, image.pixel_bytes)) return cause;
        const auto memory = inquiry.held<Memory>(touch.memory);
        if (!memory) continue;
        if (Cause cause = bad_object(inquiry, touch, *memory, image)) return cause;
        if (Cause cause =
                inquiry.code == CL_INVALID_OPERATION ? forbidden_to_host(inquiry, touch, *memory) : Cause{})
            return cause;
    }
    return command.accesses.size() == 2 ? bad_pair(inquiry, command.accesses[0], command.accesses[1])
                                        : Cause{};
}

Cause fill_pattern(const void* pattern, std::size_t pattern_size, std::size_t offset, std::size_t size) {
    constexpr std::size_t largest = 128;
    if (!pattern) return {"the pattern is NULL", "pass the address of the value"};
    if (!std::has_single_bit(pattern_size) || pattern_size > largest)
        return {say("the pattern has ", pattern_size, " bytes, which is no power of two up to ", largest),
                "pass the size of one value, and then the size of the range"};
    if (offset % pattern_size == 0 && size % pattern_size == 0) return {};
    return {say("the offset ", offset, " and the size ", size, " must be multiples of the pattern's ",
                pattern_size, " bytes"),
            "give both in bytes"};
}

Cause migration_flags(cl_mem_migration_flags flags) {
    if (flags <= (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) return {};
    return {say("the flags ", flags, " are not a migration's"), "pass 0, or CL_MIGRATE_MEM_OBJECT_ flags"};
}

Cause map_flags(cl_map_flags flags) {
    if (flags <= CL_MAP_WRITE_INVALIDATE_REGION) return {};
    return {"the flags are neither CL_MAP_READ and CL_MAP_WRITE, nor CL_MAP_WRITE_INVALIDATE_REGION alone",
            "pass one of those"};
}

Cause unmap(const Inquiry& inquiry, cl_mem memory) {
    const auto known = inquiry.held<Memory>(memory);
    if (inquiry.code != CL_INVALID_VALUE || !known || !known->storage) return {};
    const bool is_mapped = !known->storage->mappings.open_of(known->serial).empty();
    return {is_mapped ? say("no map of this ", known->noun, " returned that pointer")
                      : say("the ", known->noun, " is not mapped"),
            "unmap once for each map, with the very pointer that it gave",
            {made(*known)}};
}

}  // namespace cleat::intercept::explain
