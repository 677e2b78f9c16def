// A queue's commands on arrays. Each is the command on buffers, with a replica standing in for the array.
#include "runtime/arrays/binding.hpp"
#include "runtime/transit/outlook.hpp"
#include "runtime/transit/transit_lock.hpp"

namespace cleat {
namespace detail {
namespace {

/// `give` gets the buffer for a slice, and returns the command's event.
template <class Give>
event give_with_array(const queue_view& queue, const array_handle& object, mode use, site where,
                      const Give& give) {
    array_binding bound{require(object, "array", where).get(), use};
    if (bound.slice->elements.empty()) return queue.do_nothing(where);
    event done;
    give_with_arrays(queue, {&bound, 1}, where, [&] { done = give(*bound.buffer); });
    pace(queue);
    return done;
}

}  // namespace

void require_equal_sizes(std::size_t source, std::size_t target, site where) {
    if (source == target) return;
    refuse("cannot copy " + std::to_string(source) + " elements to " + std::to_string(target), where);
}

}  // namespace detail

void queue::prefetch(const detail::array_handle& source, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    give_with_array(state, source, mode::read, where, [&](const memory_handle& /*buffer*/) {
        state.core().device_memory.moves().flush();
        return event{};
    });
}

event queue::write_array(const detail::array_handle& target, const host_data& host, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    event done = give_with_array(state, target, mode::write, where, [&](const memory_handle& buffer) {
        const detail::access into = state_of(buffer)->whole(mode::write);
        return state.start_transfer({command_kind::transfer, where, {&into, 1}, write_enqueuer(into, where)},
                                    host);
    });
    if (host.blocks && host.bytes > 0) state.complete(done, where);
    return done;
}

event queue::write_array_when_ready(const detail::array_handle& target, const event& ready,
                                    const std::shared_ptr<const host_data>& data, site where) const {
    using namespace detail;
    if (size_of_array(target, where) == 0) return ready;
    return give_with_array(
        *require(*this, "queue", where), target, mode::write, where,
        [&](const memory_handle& buffer) { return write_when_ready(buffer, ready, data, where); });
}

event queue::fill_array(const detail::array_handle& target, const void* value, site where) const {
    using namespace detail;
    return give_with_array(*require(*this, "queue", where), target, mode::write, where,
                           [&](const memory_handle& buffer) {
                               return fill_buffer(buffer, value, 0, size_of_array(target, where), where);
                           });
}

/// The elements do not pass through the queue's device. A marker gives the read its place in the queue.
event queue::read_array(const detail::array_handle& source, const host_data& host, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    const auto& [array, elements] = *require(source, "array", where);
    if (elements.empty()) return state.do_nothing(where, host.owner);

    queue_view waiting = state;
    event done;
    {
        const transit_lock lock{where};
        array->refuse_overtaking(elements, mode::read, nullptr, where);
        const host_snapshot snapshot = array->gather(elements, where);
        for (event& arrival : snapshot.arrivals()) waiting.after.push_back(std::move(arrival));
        command what{command_kind::marker, where, {}, marker_enqueuer(where)};
        what.host = host.owner;
        what.host_is_result = host.owner != nullptr;
        what.epilogue = [snapshot, address = host.address, kept = host.owner] { snapshot.copy_to(address); };
        done = waiting.issue(std::move(what));
        array->note_read(elements, done);
        state.core().device_memory.moves().note(done, 0);
    }
    if (host.blocks) {
        state.complete(done, where);
    } else if (!host.owner) {
        // The driver ends the marker before the memory is filled, and later commands may rely on that memory.
        const auto filled = std::make_shared<relayed_event>(state_of(done));
        state_of(done)->subscribe([filled](event_state& /*ended*/) { filled->settle(); });
        queue_view{state.lease, {wrap<event>(filled)}}.issue(
            {command_kind::marker, where, {}, marker_enqueuer(where)});
    }
    pace(state);
    return done;
}

event queue::copy_array(detail::copy_side source, detail::copy_side target, std::size_t count,
                        site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    std::vector<std::shared_ptr<array_slice>> slices;
    std::vector<array_binding> uses;
    for (copy_side* side : {&source, &target}) {
        if (side->memory) {
            require_within(*side->memory, side->offset, count, where);
            continue;
        }
        slices.push_back(slice_array(*side->elements, std::exchange(side->offset, 0), count, where));
        uses.push_back({slices.back().get(), side == &source ? mode::read : mode::write});
    }
    if (count == 0) return state.do_nothing(where);
    if (slices.size() == 2 && slices[0]->array == slices[1]->array &&
        slices[0]->elements.overlaps(slices[1]->elements))
        refuse("the source and the target of a copy overlap", where);

    event done;
    give_with_arrays(state, uses, where, [&] {
        done = copy_buffer(source.memory ? *source.memory : *uses.front().buffer, source.offset,
                           target.memory ? *target.memory : *uses.back().buffer, target.offset, count, where);
    });
    pace(state);
    return done;
}

}  // namespace cleat
