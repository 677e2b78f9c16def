// What the host does with an array.
#include "array_state.hpp"
#include "runtime/events/scope_state.hpp"
#include "runtime/transit/context_copy.hpp"
#include "runtime/transit/transit_lock.hpp"

#include <cstring>

namespace cleat::detail {
namespace {

host_snapshot snapshot_of(const array_slice& slice, site where) {
    if (slice.elements.empty()) return {{}, slice.array->element_size};
    const transit_lock lock{where};
    slice.array->refuse_overtaking(slice.elements, mode::read, nullptr, where);
    return slice.array->gather(slice.elements, where);
}

void replace_elements(const array_slice& slice, host_copy contents, site where) {
    const auto copy = std::make_shared<host_copy>(std::move(contents));
    const transit_lock lock{where};
    slice.array->refuse_overtaking(slice.elements, mode::write, nullptr, where);
    slice.array->written_on_host(copy);
}

}  // namespace

std::shared_ptr<array_slice> create_array(std::size_t count, std::size_t element_size, site where) {
    if (count > static_cast<std::size_t>(PTRDIFF_MAX) / element_size) {
        refuse("an array of " + std::to_string(count) + " elements of " + std::to_string(element_size) +
                   " bytes is too large, or its count is negative",
               where);
    }
    const auto destroy = [](array_state* unused) { transit_lock::when_safe([unused] { delete unused; }); };
    return std::make_shared<array_slice>(
        array_slice{{new array_state{count, element_size}, destroy}, {0, count}});
}

std::shared_ptr<array_slice> slice_array(const array_handle& whole, std::size_t offset, std::size_t count,
                                         site where) {
    const auto& [array, elements] = *require(whole, "array", where);
    if (offset > elements.size() || count > elements.size() - offset) {
        refuse(std::to_string(count) + " elements at offset " + std::to_string(offset) +
                   " are out of range for an array of " + std::to_string(elements.size()),
               where);
    }
    const std::size_t begin = elements.begin + offset;
    return std::make_shared<array_slice>(array_slice{array, {begin, begin + count}});
}

std::size_t size_of_array(const array_handle& slice, site where) {
    return require(slice, "array", where)->elements.size();
}

array_statistics statistics_of_array(const array_handle& slice, site where) {
    const array_state& array = *require(slice, "array", where)->array;
    const transit_lock lock{where};
    return array.statistics();
}

void write_array(const array_handle& target, const host_data& host, site where) {
    const array_slice& slice = *require(target, "array", where);
    if (slice.elements.empty()) return;
    if (host.owner)
        return replace_elements(slice, {slice.elements, std::make_shared<host_data>(host)}, where);
    host_copy copy = *host_copy::in(plain_memory(host.bytes, where), slice.elements);
    std::memcpy(copy.data->address, host.address, host.bytes);
    replace_elements(slice, std::move(copy), where);
}

void write_array_when_ready(const array_handle& target, const event& ready,
                            std::shared_ptr<const host_data> data, site where) {
    const array_slice& slice = *require(target, "array", where);
    if (!slice.elements.empty()) replace_elements(slice, {slice.elements, std::move(data), ready}, where);
}

void read_array(const array_handle& source, const host_data& host, site where) {
    const host_snapshot snapshot = snapshot_of(*require(source, "array", where), where);
    for (const event& arrival : snapshot.arrivals()) arrival.wait(where);
    snapshot.copy_to(host.address);
}

event download_array(const array_handle& source, const host_data& host, site where) {
    const host_snapshot snapshot = snapshot_of(*require(source, "array", where), where);
    const event all = when_all(snapshot.arrivals(), where);
    const auto done = std::make_shared<event_state>(nullptr);
    done->depend_on({&all, 1});
    state_of(all)->subscribe([done, snapshot, host](event_state& arrived) {
        if (!arrived.failed()) {
            snapshot.copy_to(host.address);
            done->set_value(host.owner);
        }
        done->settle(arrived.failed());
    });
    scope_state::note(wrap<event>(done));
    return wrap<event>(done);
}

event write_array_back(const array_handle& source, site where) {
    event done = when_all(snapshot_of(*require(source, "array", where), where).arrivals(), where);
    scope_state::note(done);
    return done;
}

}  // namespace cleat::detail
