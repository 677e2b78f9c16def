#include "runtime/transit/context_copy.hpp"

#include <array>

namespace cleat {
namespace detail {
namespace {

/// A rectangle as the C API takes it, with rows in bytes.
struct byte_rect {
    std::array<std::size_t, 3> origin;
    std::array<std::size_t, 3> region;
    std::size_t row_pitch;
    std::size_t slice_pitch;
    access touched;
    cl_mem native;

    /// In the allocation.
    std::size_t row_start(std::size_t row) const {
        return touched.memory->offset + touched.begin + (row / region[1] * slice_pitch) +
               (row % region[1] * row_pitch);
    }
};

byte_rect place_rect(memory_state& memory, const rect& part, mode use, site where) {
    const std::size_t size = memory.bytes / memory.element_size;
    const std::size_t row_pitch = part.row_pitch ? part.row_pitch : part.size.x;
    const auto out_of_range = [&] {
        refuse("the rectangle is out of range for a buffer of " + std::to_string(size) + " elements", where);
    };
    const auto multiply_add = [&](std::size_t count, std::size_t step, std::size_t start) {
        if (start > size || (step != 0 && count > (size - start) / step)) out_of_range();
        return start + count * step;
    };

    if (part.size.x > row_pitch || part.origin.x > row_pitch - part.size.x) {
        refuse("the rectangle's rows do not fit in its row_pitch of " + std::to_string(row_pitch), where);
    }
    const std::size_t last_row = multiply_add(part.size.y - 1, row_pitch, part.size.x);
    const std::size_t slice_pitch = part.slice_pitch ? part.slice_pitch : row_pitch * part.size.y;
    if (slice_pitch % row_pitch != 0 || slice_pitch / row_pitch < part.size.y) {
        refuse("the rectangle's slice_pitch must be a whole number of rows, and at least its height", where);
    }
    const std::size_t begin =
        multiply_add(part.origin.z, slice_pitch, multiply_add(part.origin.y, row_pitch, part.origin.x));
    const std::size_t end = multiply_add(part.size.z - 1, slice_pitch, multiply_add(1, last_row, begin));

    const std::size_t unit = memory.element_size;
    const auto [native, offset] = memory.for_shaped_copy();
    return {{offset + (part.origin.x * unit), part.origin.y, part.origin.z},
            {part.size.x * unit, part.size.y, part.size.z},
            row_pitch * unit,
            slice_pitch * unit,
            {&memory, begin * unit, end * unit, use, end - begin != part.size.count()},
            native};
}

void require_host_fits(const memory_state& memory, const rect& part, const host_data& host, site where) {
    if (host.bytes / memory.element_size == part.size.count()) return;
    refuse("the rectangle has " + std::to_string(part.size.count()) + " elements, and the host data " +
               std::to_string(host.bytes / memory.element_size),
           where);
}

constexpr std::size_t host_origin[3] = {};

/// Both commands borrow from the rectangle.
command read_command(const byte_rect& from, site where) {
    auto enqueue = [from, where](const submission& to) {
        check(clEnqueueReadBufferRect(to.queue, from.native, CL_FALSE, from.origin.data(), host_origin,
                                      from.region.data(), from.row_pitch, from.slice_pitch, 0, 0, to.host,
                                      to.wait_count, to.wait_list, to.event),
              "clEnqueueReadBufferRect", where);
    };
    return {command_kind::shaped_transfer, where, {&from.touched, 1}, enqueue};
}

command write_command(const byte_rect& into, site where) {
    auto enqueue = [into, where](const submission& to) {
        check(clEnqueueWriteBufferRect(to.queue, into.native, CL_FALSE, into.origin.data(), host_origin,
                                       into.region.data(), into.row_pitch, into.slice_pitch, 0, 0, to.host,
                                       to.wait_count, to.wait_list, to.event),
              "clEnqueueWriteBufferRect", where);
    };
    return {command_kind::shaped_transfer, where, {&into.touched, 1}, enqueue};
}

/// Whether two rectangles of one size in one allocation have a byte in common. Their rows ascend, so it
/// walks both at once.
bool rows_overlap(const byte_rect& left, const byte_rect& right) {
    const std::size_t width = left.region[0];
    const std::size_t rows = left.region[1] * left.region[2];
    for (std::size_t in_left = 0, in_right = 0; in_left < rows && in_right < rows;) {
        if (left.row_start(in_left) + width <= right.row_start(in_right)) {
            ++in_left;
        } else if (right.row_start(in_right) + width <= left.row_start(in_left)) {
            ++in_right;
        } else {
            return true;
        }
    }
    return false;
}

}  // namespace
}  // namespace detail

event queue::write_rect(const memory_handle& target, const rect& part, const host_data& host,
                        site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(target, "target buffer", where);
    require_host_fits(object, part, host, where);
    if (part.size.empty()) return state.do_nothing(where);

    const byte_rect into = place_rect(object, part, mode::write, where);
    return state.transfer(write_command(into, where), host);
}

event queue::read_rect(const memory_handle& source, const rect& part, const host_data& host,
                       site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(source, "source buffer", where);
    require_host_fits(object, part, host, where);
    if (part.size.empty()) return state.do_nothing(where);

    const byte_rect from = place_rect(object, part, mode::read, where);
    return state.transfer(read_command(from, where), host);
}

event queue::copy_rect(const memory_handle& source, const rect& source_part, const memory_handle& target,
                       const rect& target_part, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    const auto [source_object, target_object] =
        state.require_sides(source, "source buffer", target, "target buffer", where);
    const extent& size = source_part.size;
    if (size.x != target_part.size.x || size.y != target_part.size.y || size.z != target_part.size.z) {
        refuse("the two rectangles of a copy differ in size", where);
    }
    if (size.empty()) return state.do_nothing(where);

    const byte_rect from = place_rect(source_object, source_part, mode::read, where);
    const byte_rect into = place_rect(target_object, target_part, mode::write, where);
    if (source_object.core != target_object.core) {
        return copy_between_contexts(state, read_command(from, where), write_command(into, where),
                                     size.count() * source_object.element_size);
    }
    if (source_object.allocation == target_object.allocation) {
        if (rows_overlap(from, into)) refuse("the source and the target of a copy overlap", where);
        // Within one allocation, OpenCL copies only between rectangles of one grid.
        if (source_object.offset != target_object.offset || from.row_pitch != into.row_pitch ||
            from.slice_pitch != into.slice_pitch) {
            const auto packed =
                wrap<memory_handle>(allocate(size.count(), source_object.element_size, where));
            copy_rect(source, source_part, packed, {{}, size}, where);
            return copy_rect(packed, {{}, size}, target, target_part, where);
        }
    }
    auto enqueue = [from, into, where](const submission& to) {
        check(
            clEnqueueCopyBufferRect(to.queue, from.native, into.native, from.origin.data(),
                                    into.origin.data(), from.region.data(), from.row_pitch, from.slice_pitch,
                                    into.row_pitch, into.slice_pitch, to.wait_count, to.wait_list, to.event),
            "clEnqueueCopyBufferRect", where);
    };
    return state.issue(
        {command_kind::shaped_transfer, where, std::array{from.touched, into.touched}, enqueue});
}

}  // namespace cleat
