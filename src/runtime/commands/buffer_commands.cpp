#include "runtime/transit/context_copy.hpp"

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

event read_elements(const queue_view& state, const memory_handle& source, std::size_t offset,
                    const host_data& host, bool is_download, site where) {
    memory_state& memory = state.require_memory(source, "source buffer", where);
    const access from = elements_of(memory, offset, host.bytes / memory.element_size, mode::read, where);
    if (host.bytes == 0) return state.do_nothing(where, host.owner);

    command what{command_kind::transfer, where, {&from, 1}, read_enqueuer(from, where)};
    what.host_is_result = is_download;
    return state.transfer(std::move(what), host);
}

}  // namespace

command::enqueuer read_enqueuer(const access& from, site where) {
    return [from, where](const submission& to) {
        check(clEnqueueReadBuffer(to.queue, from.memory->native.get(), CL_FALSE, from.begin,
                                  from.end - from.begin, to.host, to.wait_count, to.wait_list, to.event),
              "clEnqueueReadBuffer", where);
    };
}

command::enqueuer copy_enqueuer(const access& from, const access& into, site where) {
    return [from, into, where](const submission& to) {
        check(clEnqueueCopyBuffer(to.queue, from.memory->native.get(), into.memory->native.get(), from.begin,
                                  into.begin, from.end - from.begin, to.wait_count, to.wait_list, to.event),
              "clEnqueueCopyBuffer", where);
    };
}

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
    return download_part(source, 0, host, where);
}

event queue::download_part(const memory_handle& source, std::size_t offset, const host_data& host,
                           site where) const {
    return detail::read_elements(*detail::require(*this, "queue", where), source, offset, host, true, where);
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
    const auto sides = state.require_sides(source, "source buffer", target, "target buffer", where);
    const auto from = elements_of(sides.first, source_offset, count, mode::read, where);
    const auto into = elements_of(sides.second, target_offset, count, mode::write, where);
    if (count == 0) return state.do_nothing(where);
    if (from.memory->core != into.memory->core) return copy_between_contexts(state, from, into, where);
    if (share_bytes(from, into)) refuse("the source and the target of a copy overlap", where);
    return state.issue(
        {command_kind::transfer, where, std::array{from, into}, copy_enqueuer(from, into, where)});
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
        auto repeated = host_vector<std::byte>(count * unit, where);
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

}  // namespace cleat
