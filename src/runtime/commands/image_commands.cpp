#include "runtime/transit/context_copy.hpp"

#include <array>
#include <cstring>

namespace cleat {
namespace detail {
namespace {

/// A box as the C API takes it.
struct pixel_box {
    std::array<std::size_t, 3> origin;
    std::array<std::size_t, 3> region;
    std::size_t bytes;
    access touched;

    cl_mem native() const { return touched.memory->native.get(); }
};

std::string describe_size(const extent& size) {
    return std::to_string(size.x) + "x" + std::to_string(size.y) + "x" + std::to_string(size.z);
}

pixel_box place_box(memory_state& memory, const box& part, mode use, site where) {
    const extent& whole = memory.image_size;
    const auto fits = [](std::size_t start, std::size_t count, std::size_t size) {
        return start <= size && count <= size - start;
    };
    if (!fits(part.origin.x, part.size.x, whole.x) || !fits(part.origin.y, part.size.y, whole.y) ||
        !fits(part.origin.z, part.size.z, whole.z)) {
        refuse(describe_size(part.size) + " pixels at (" + std::to_string(part.origin.x) + ", " +
                   std::to_string(part.origin.y) + ", " + std::to_string(part.origin.z) +
                   ") are out of range for an image of " + describe_size(whole),
               where);
    }
    const std::size_t bytes = part.size.count() * memory.element_size;
    return {{part.origin.x, part.origin.y, part.origin.z},
            {part.size.x, part.size.y, part.size.z},
            bytes,
            {&memory, 0, memory.bytes, use, bytes != memory.bytes}};
}

pixel_box place_box(const queue_view& state, const image& picture, const box& part, mode use, site where) {
    return place_box(
        state.require_memory(picture, use == mode::read ? "source image" : "target image", where), part, use,
        where);
}

/// Both commands borrow from the box.
command read_command(const pixel_box& from, site where) {
    auto enqueue = [from, where](const submission& to) {
        check(clEnqueueReadImage(to.queue, from.native(), CL_FALSE, from.origin.data(), from.region.data(), 0,
                                 0, to.host, to.wait_count, to.wait_list, to.event),
              "clEnqueueReadImage", where);
    };
    return {command_kind::transfer, where, {&from.touched, 1}, enqueue};
}

command write_command(const pixel_box& into, site where) {
    auto enqueue = [into, where](const submission& to) {
        check(clEnqueueWriteImage(to.queue, into.native(), CL_FALSE, into.origin.data(), into.region.data(),
                                  0, 0, to.host, to.wait_count, to.wait_list, to.event),
              "clEnqueueWriteImage", where);
    };
    return {command_kind::transfer, where, {&into.touched, 1}, enqueue};
}

/// OpenCL converts nothing in a transfer, so other elements would be nonsense.
void require_fit_for_pixels(const data_type& element, const memory_state& picture, const char* other_side,
                            site where) {
    if (picture.element_size % element.size != 0) {
        refuse("the image's pixels have " + std::to_string(picture.element_size) +
                   " bytes, and the elements of the " + other_side + " " + std::to_string(element.size) +
                   "; use bytes, channels or whole pixels",
               where);
    }
    const bool holds_floats = picture.format.image_channel_data_type == CL_FLOAT;
    if (element.kind == data_type::floating &&
        !(holds_floats && element.size == element.components * sizeof(cl_float))) {
        refuse(std::string("the image does not store the floating-point type of the ") + other_side +
                   ", and a transfer converts nothing",
               where);
    }
}

void require_packed(const pixel_box& part, std::size_t bytes, const data_type& element,
                    const char* other_side, site where) {
    require_fit_for_pixels(element, *part.touched.memory, other_side, where);
    if (bytes == part.bytes) return;
    refuse("the pixels take " + std::to_string(part.bytes) + " bytes, and the " + other_side + " has " +
               std::to_string(bytes),
           where);
}

bool overlap(const pixel_box& left, const pixel_box& right) {
    for (std::size_t axis = 0; axis < left.origin.size(); ++axis) {
        if (left.origin[axis] + left.region[axis] <= right.origin[axis] ||
            right.origin[axis] + right.region[axis] <= left.origin[axis])
            return false;
    }
    return left.native() == right.native();
}

data_type::family color_family(cl_channel_type type) {
    switch (type) {
        case CL_SIGNED_INT8:
        case CL_SIGNED_INT16:
        case CL_SIGNED_INT32: return data_type::signed_integer;
        case CL_UNSIGNED_INT8:
        case CL_UNSIGNED_INT16:
        case CL_UNSIGNED_INT32: return data_type::unsigned_integer;
        default: return data_type::floating;
    }
}

event read_pixels(const queue_view& state, const image& source, const box& part, const host_data& host,
                  bool is_download, site where) {
    const pixel_box from = place_box(state, source, part, mode::read, where);
    require_packed(from, host.bytes, host.element, "host data", where);
    if (from.bytes == 0) return state.do_nothing(where);

    command what = read_command(from, where);
    what.host_is_result = is_download;
    return state.transfer(std::move(what), host);
}

}  // namespace
}  // namespace detail

event queue::read_image(const image& source, const box& part, const host_data& host, site where) const {
    return detail::read_pixels(*detail::require(*this, "queue", where), source, part, host, false, where);
}

event queue::download_image(const image& source, const host_data& host, site where) const {
    return detail::read_pixels(*detail::require(*this, "queue", where), source, {{}, source.size(where)},
                               host, true, where);
}

event queue::write_image(const image& target, const box& part, const host_data& host, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    const pixel_box into = place_box(state, target, part, mode::write, where);
    require_packed(into, host.bytes, host.element, "host data", where);
    if (into.bytes == 0) return state.do_nothing(where);
    return state.transfer(write_command(into, where), host);
}

event queue::copy(const image& source, const image& target, site where) const {
    const std::string from = detail::describe_size(source.size(where));
    const std::string into = detail::describe_size(target.size(where));
    if (from != into) detail::refuse("cannot copy an image of " + from + " to one of " + into, where);
    return copy(source, {{}, source.size()}, target, {}, where);
}

event queue::copy(const image& source, const box& part, const image& target, position corner,
                  site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    const auto sides = state.require_sides(source, "source image", target, "target image", where);
    const pixel_box from = place_box(sides.first, part, mode::read, where);
    const pixel_box into = place_box(sides.second, {corner, part.size}, mode::write, where);
    if (source.format().image_channel_order != target.format().image_channel_order ||
        source.format().image_channel_data_type != target.format().image_channel_data_type) {
        refuse("the two images of a copy differ in format", where);
    }
    if (from.bytes == 0) return state.do_nothing(where);
    if (sides.first.core != sides.second.core)
        return copy_between_contexts(state, read_command(from, where), write_command(into, where),
                                     from.bytes);
    if (overlap(from, into)) refuse("the source and the target of a copy overlap", where);

    auto enqueue = [from, into, where](const submission& to) {
        check(
            clEnqueueCopyImage(to.queue, from.native(), into.native(), from.origin.data(), into.origin.data(),
                               from.region.data(), to.wait_count, to.wait_list, to.event),
            "clEnqueueCopyImage", where);
    };
    return state.issue({command_kind::transfer, where, std::array{from.touched, into.touched}, enqueue});
}

event queue::copy_image_to_buffer(const image& source, const memory_handle& target,
                                  const detail::data_type& element, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    const auto sides = state.require_sides(source, "source image", target, "target buffer", where);
    const pixel_box from = place_box(sides.first, {{}, source.size(where)}, mode::read, where);
    memory_state& into = sides.second;
    require_packed(from, into.bytes, element, "buffer", where);
    if (sides.first.core != into.core) {
        const detail::access all = into.whole(mode::write);
        return copy_between_contexts(state, read_command(from, where),
                                     {command_kind::transfer, where, {&all, 1}, write_enqueuer(all, where)},
                                     from.bytes);
    }

    auto enqueue = [from, place = into.for_shaped_copy(), where](const submission& to) {
        check(clEnqueueCopyImageToBuffer(to.queue, from.native(), place.first, from.origin.data(),
                                         from.region.data(), place.second, to.wait_count, to.wait_list,
                                         to.event),
              "clEnqueueCopyImageToBuffer", where);
    };
    return state.issue(
        {command_kind::shaped_transfer, where, std::array{from.touched, into.whole(mode::write)}, enqueue});
}

event queue::copy_buffer_to_image(const memory_handle& source, const detail::data_type& element,
                                  const image& target, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    const auto sides = state.require_sides(source, "source buffer", target, "target image", where);
    memory_state& from = sides.first;
    const pixel_box into = place_box(sides.second, {{}, target.size(where)}, mode::write, where);
    require_packed(into, from.bytes, element, "buffer", where);
    if (from.core != sides.second.core) {
        const detail::access all = from.whole(mode::read);
        return copy_between_contexts(state,
                                     {command_kind::transfer, where, {&all, 1}, read_enqueuer(all, where)},
                                     write_command(into, where), into.bytes);
    }

    auto enqueue = [place = from.for_shaped_copy(), into, where](const submission& to) {
        check(
            clEnqueueCopyBufferToImage(to.queue, place.first, into.native(), place.second, into.origin.data(),
                                       into.region.data(), to.wait_count, to.wait_list, to.event),
            "clEnqueueCopyBufferToImage", where);
    };
    return state.issue(
        {command_kind::shaped_transfer, where, std::array{from.whole(mode::read), into.touched}, enqueue});
}

event queue::fill_image(const image& target, const void* color, detail::data_type::family kind,
                        const box& part, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    const pixel_box into = place_box(state, target, part, mode::write, where);
    if (const auto needed = color_family(target.format().image_channel_data_type); kind != needed) {
        constexpr const char* names[] = {"", "cl_int4", "cl_uint4", "cl_float4"};
        refuse(std::string("an image of this format is filled with a ") + names[needed], where);
    }
    if (into.bytes == 0) return state.do_nothing(where);

    cl_uint4 bits;
    std::memcpy(&bits, color, sizeof bits);
    auto enqueue = [into, bits, where](const submission& to) {
        check(clEnqueueFillImage(to.queue, into.native(), &bits, into.origin.data(), into.region.data(),
                                 to.wait_count, to.wait_list, to.event),
              "clEnqueueFillImage", where);
    };
    return state.issue({command_kind::transfer, where, {&into.touched, 1}, enqueue});
}

}  // namespace cleat
