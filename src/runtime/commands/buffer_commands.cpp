#include "runtime/states.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace cleat {
namespace detail {
namespace {

access elements_of(memory_state& memory, std::size_t offset, std::size_t count, mode use, site where) {
    require_within(memory, offset, count, where);
    return {&memory, offset * memory.element_size, (offset + count) * memory.element_size, use};
}

bool share_bytes(const access& left, const access& right) {
    return left.memory->allocation == right.memory->allocation &&
           left.memory->offset + left.begin < right.memory->offset + right.end &&
           right.memory->offset + right.begin < left.memory->offset + left.end;
}

/// A rectangle as the C API takes it, with rows in bytes.
struct byte_rect {
    std::array<std::size_t, 3> origin;
    std::array<std::size_t, 3> region;
    std::size_t row_pitch;
    std::size_t slice_pitch;
    access touched;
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
    return {{part.origin.x * unit, part.origin.y, part.origin.z},
            {part.size.x * unit, part.size.y, part.size.z},
            row_pitch * unit,
            slice_pitch * unit,
            {&memory, begin * unit, end * unit, use, end - begin != part.size.count()}};
}

void require_host_fits(const memory_state& memory, const rect& part, const host_data& host, site where) {
    if (host.bytes / memory.element_size == part.size.count()) return;
    refuse("the rectangle has " + std::to_string(part.size.count()) + " elements, and the host data " +
               std::to_string(host.bytes / memory.element_size),
           where);
}

constexpr std::size_t host_origin[3] = {};

event read_elements(const queue_view& state, const memory_handle& source, std::size_t offset,
                    const host_data& host, bool is_download, site where) {
    memory_state& memory = state.require_memory(source, "source buffer", where);
    const access from = elements_of(memory, offset, host.bytes / memory.element_size, mode::read, where);
    if (host.bytes == 0) return state.do_nothing(where, host.owner);

    auto enqueue = [from, where](const submission& to) {
        check(clEnqueueReadBuffer(to.queue, from.memory->native.get(), CL_FALSE, from.begin,
                                  from.end - from.begin, to.host, to.wait_count, to.wait_list, to.event),
              "clEnqueueReadBuffer", where);
    };
    command what{command_kind::transfer, where, {&from, 1}, enqueue};
    what.host_is_result = is_download;
    return state.transfer(std::move(what), host);
}

}  // namespace

command::enqueuer write_enqueuer(const access& into, site where) {
    return [into, where](const submission& to) {
        check(clEnqueueWriteBuffer(to.queue, into.memory->native.get(), CL_FALSE, into.begin,
                                   into.end - into.begin, to.host, to.wait_count, to.wait_list, to.event),
              "clEnqueueWriteBuffer", where);
    };
}

}  // namespace detail

std::shared_ptr<detail::memory_state> queue::allocate(std::size_t count, std::size_t element_size,
                                                      site where) const {
    const detail::queue_lease& lease = *detail::require(*this, "queue", where)->lease;
    return detail::allocate_buffer(lease.core, *lease.queue, count, element_size, where);
}

event queue::read_buffer(const memory_handle& source, std::size_t offset, const host_data& host,
                         site where) const {
    return detail::read_elements(*detail::require(*this, "queue", where), source, offset, host, false, where);
}

event queue::download_buffer(const memory_handle& source, const host_data& host, site where) const {
    const detail::memory_state& from = *detail::require(source, "source buffer", where);
    if (from.bytes != host.bytes) {
        detail::refuse("cannot download a buffer of " + std::to_string(from.bytes / from.element_size) +
                           " elements into " + std::to_string(host.bytes / from.element_size),
                       where);
    }
    return detail::read_elements(*detail::require(*this, "queue", where), source, 0, host, true, where);
}

event queue::write_buffer(const memory_handle& target, std::size_t offset, const host_data& host,
                          site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(target, "target buffer", where);
    const detail::access into =
        elements_of(object, offset, host.bytes / object.element_size, mode::write, where);
    if (host.bytes == 0) return state.do_nothing(where);
    return state.transfer({command_kind::transfer, where, {&into, 1}, write_enqueuer(into, where)}, host);
}

event queue::copy_whole_buffer(const memory_handle& source, const memory_handle& target, site where) const {
    const detail::memory_state& from = *detail::require(source, "source buffer", where);
    const detail::memory_state& into = *detail::require(target, "target buffer", where);
    if (from.bytes != into.bytes) {
        detail::refuse("cannot copy a buffer of " + std::to_string(from.bytes / from.element_size) +
                           " elements to one of " + std::to_string(into.bytes / into.element_size),
                       where);
    }
    return copy_buffer(source, 0, target, 0, from.bytes / from.element_size, where);
}

event queue::copy_buffer(const memory_handle& source, std::size_t source_offset, const memory_handle& target,
                         std::size_t target_offset, std::size_t count, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    const auto from = elements_of(state.require_memory(source, "source buffer", where), source_offset, count,
                                  mode::read, where);
    const auto into = elements_of(state.require_memory(target, "target buffer", where), target_offset, count,
                                  mode::write, where);
    if (count == 0) return state.do_nothing(where);
    if (share_bytes(from, into)) refuse("the source and the target of a copy overlap", where);

    auto enqueue = [from, into, where](const submission& to) {
        check(clEnqueueCopyBuffer(to.queue, from.memory->native.get(), into.memory->native.get(), from.begin,
                                  into.begin, from.end - from.begin, to.wait_count, to.wait_list, to.event),
              "clEnqueueCopyBuffer", where);
    };
    return state.issue({command_kind::transfer, where, std::array{from, into}, enqueue});
}

event queue::fill_buffer(const memory_handle& target, const void* value, std::size_t offset,
                         std::size_t count, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(target, "target buffer", where);
    const detail::access into = elements_of(object, offset, count, mode::write, where);
    if (count == 0) return state.do_nothing(where);

    // OpenCL fills only with patterns the size of one of its own types.
    std::array<std::byte, sizeof(cl_double16)> pattern{};
    const std::size_t unit = object.element_size;
    if (!std::has_single_bit(unit) || unit > pattern.size()) {
        std::vector<std::byte> repeated(count * unit);
        for (std::size_t start = 0; start < repeated.size(); start += unit)
            std::memcpy(&repeated[start], value, unit);
        return write_buffer(target, offset, host_source(std::move(repeated)), where);
    }

    if (const std::size_t piece = state.core().traits.largest_fill / unit; count > piece) {
        fill_buffer(target, value, offset, piece, where);
        return fill_buffer(target, value, offset + piece, count - piece, where);
    }

    std::memcpy(pattern.data(), value, unit);
    auto enqueue = [into, pattern, unit, where](const submission& to) {
        check(clEnqueueFillBuffer(to.queue, into.memory->native.get(), pattern.data(), unit, into.begin,
                                  into.end - into.begin, to.wait_count, to.wait_list, to.event),
              "clEnqueueFillBuffer", where);
    };
    return state.issue({command_kind::transfer, where, {&into, 1}, enqueue});
}

event queue::write_rect(const memory_handle& target, const rect& part, const host_data& host,
                        site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(target, "target buffer", where);
    require_host_fits(object, part, host, where);
    if (part.size.empty()) return state.do_nothing(where);

    const byte_rect into = place_rect(object, part, mode::write, where);
    auto enqueue = [into, where](const submission& to) {
        check(
            clEnqueueWriteBufferRect(to.queue, into.touched.memory->native.get(), CL_FALSE,
                                     into.origin.data(), host_origin, into.region.data(), into.row_pitch,
                                     into.slice_pitch, 0, 0, to.host, to.wait_count, to.wait_list, to.event),
            "clEnqueueWriteBufferRect", where);
    };
    return state.transfer({command_kind::transfer, where, {&into.touched, 1}, enqueue}, host);
}

event queue::read_rect(const memory_handle& source, const rect& part, const host_data& host,
                       site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& object = state.require_memory(source, "source buffer", where);
    require_host_fits(object, part, host, where);
    if (part.size.empty()) return state.do_nothing(where);

    const byte_rect from = place_rect(object, part, mode::read, where);
    auto enqueue = [from, where](const submission& to) {
        check(clEnqueueReadBufferRect(to.queue, from.touched.memory->native.get(), CL_FALSE,
                                      from.origin.data(), host_origin, from.region.data(), from.row_pitch,
                                      from.slice_pitch, 0, 0, to.host, to.wait_count, to.wait_list, to.event),
              "clEnqueueReadBufferRect", where);
    };
    return state.transfer({command_kind::transfer, where, {&from.touched, 1}, enqueue}, host);
}

event queue::copy_rect(const memory_handle& source, const rect& source_part, const memory_handle& target,
                       const rect& target_part, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    memory_state& source_object = state.require_memory(source, "source buffer", where);
    memory_state& target_object = state.require_memory(target, "target buffer", where);
    const extent& size = source_part.size;
    if (size.x != target_part.size.x || size.y != target_part.size.y || size.z != target_part.size.z) {
        refuse("the two rectangles of a copy differ in size", where);
    }
    if (size.empty()) return state.do_nothing(where);

    const byte_rect from = place_rect(source_object, source_part, mode::read, where);
    const byte_rect into = place_rect(target_object, target_part, mode::write, where);
    auto enqueue = [from, into, where](const submission& to) {
        check(clEnqueueCopyBufferRect(
                  to.queue, from.touched.memory->native.get(), into.touched.memory->native.get(),
                  from.origin.data(), into.origin.data(), from.region.data(), from.row_pitch,
                  from.slice_pitch, into.row_pitch, into.slice_pitch, to.wait_count, to.wait_list, to.event),
              "clEnqueueCopyBufferRect", where);
    };
    return state.issue({command_kind::transfer, where, std::array{from.touched, into.touched}, enqueue});
}

}  // namespace cleat
