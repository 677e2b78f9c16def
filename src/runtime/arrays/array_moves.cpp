// The commands that move an array's elements: to the host, to a device, and within one.
#include "array_state.hpp"
#include "runtime/events/scope_state.hpp"
#include "runtime/transit/context_copy.hpp"
#include "runtime/transit/outlook.hpp"

#include <bit>
#include <numeric>

namespace cleat::detail {
namespace {

std::exception_ptr data_lost(stretch elements, const std::string& device_name,
                             const std::exception_ptr& cause, site where) {
    std::string message = "elements " + std::to_string(elements.begin) + " to " +
                          std::to_string(elements.end - 1) + " of the array are lost: they were only on " +
                          device_name + ", which has failed (";
    try {
        std::rethrow_exception(cause);
    } catch (const std::exception& problem) {
        message += problem.what();
    }
    return std::make_exception_ptr(error(errc::data_lost, message + ")", where));
}

/// Nobody is told of it but those who read the elements.
std::shared_ptr<host_copy> spoilt_copy(stretch elements, const engine& source, failure_ptr reason) {
    const auto arrival = std::make_shared<event_state>(source.dispatcher);
    arrival->settle(std::move(reason));
    return std::make_shared<host_copy>(host_copy{.elements = elements, .arrival = wrap<event>(arrival)});
}

/// Why the device is gone, if that is what an error of its context means.
std::exception_ptr loss_behind(engine& core, const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const error& problem) {
        const bool is_gone = loss_of(core) || problem.status() == CL_DEVICE_NOT_AVAILABLE;
        return is_gone && problem.kind() == errc::driver ? reason : nullptr;
    } catch (...) {
        return nullptr;
    }
}

failure_ptr taint_of(const replica& place, stretch part) {
    const engine_lock lock{place.core()};
    return place.memory().allocation->taint_in(place.offset_of(part.begin), place.offset_of(part.end));
}

command::enqueuer zero_enqueuer(const access& into, site where) {
    return [into, where](const submission& to) {
        static constexpr cl_uint16 zeros{};
        // Some drivers copy a short pattern byte by byte.
        const std::size_t unit = std::gcd(sizeof zeros, std::gcd(into.begin, into.end));
        const std::size_t most = std::bit_floor(into.memory->core->traits.largest_fill);
        for (std::size_t start = into.begin, count = 0; start < into.end; start += count) {
            count = std::min(most, into.end - start);
            const bool is_last = start + count == into.end;
            check(clEnqueueFillBuffer(to.queue, into.memory->native.get(), &zeros, unit, start, count,
                                      to.wait_count, to.wait_list, is_last ? to.event : nullptr),
                  "clEnqueueFillBuffer", where);
        }
    };
}

void note_move(const event& move, replica& place, std::size_t bytes) {
    place.note_move(state_of(move));
    place.core().device_memory.moves().note(move, bytes);
}

void wait_for_users(const replica& place) {
    engine_lock lock{place.core()};
    std::vector<point> users;
    place.memory().allocation->add_unfinished(users);
    for (const point& user : users) place.core().completions.wait_until_ended(lock, user);
}

/// For a context that takes no more commands.
void read_at_once(const replica& place, stretch part, void* target, owned<cl_command_queue>& reader) {
    engine& core = place.core();
    const auto require_available = [&] {
        if (!core.target.info<cl_bool>(CL_DEVICE_AVAILABLE))
            throw_driver_error(CL_DEVICE_NOT_AVAILABLE, "", {});
    };
    require_available();
    if (!reader) reader = create_queue(core.native.get(), core.target, false, {});
    const std::size_t offset = place.offset_of(part.begin);
    check(clEnqueueReadBuffer(reader.get(), place.memory().native.get(), CL_TRUE, offset,
                              place.offset_of(part.end) - offset, target, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    require_available();
}

}  // namespace

/// Takes back what the directory has promised for moves that have failed, where they can be tried again.
/// All replicas of a device count, since each may be filled from another, or be dropped in favour of it.
void array_state::forget_failed_moves(const engine& core, stretch part) {
    for (replica* place : replicas_on(core)->second.overlapping(part)) {
        if (!place->take_missed_move()) continue;
        whereabouts_.change(place->elements, [&](whereabouts& places) {
            const bool is_first_copy =
                places.is_in(*place) && places.replicas.front() == place &&
                (!places.host || (places.host->source == &core && !places.host->has_arrived()));
            if (!is_first_copy) std::erase(places.replicas, place);
        });
    }
    forget_failed_fetches(part);
}

void array_state::forget_failed_fetches(stretch part) {
    const auto can_fetch_again = [](const whereabouts& places) {
        return places.host && places.host->has_failed() && places.replica_on(places.host->source);
    };
    bool any = false;
    whereabouts_.for_each(part, [&](stretch, const whereabouts& places) { any |= can_fetch_again(places); });
    if (!any) return;
    whereabouts_.change(part, [&](whereabouts& places) {
        if (can_fetch_again(places)) places = {nullptr, {places.replica_on(places.host->source)}};
    });
}

void array_state::fill(replica& place, stretch part, site where) {
    if (!place.has_missed_move() && whereabouts_.is_all_in(part, place)) return;
    forget_failed_moves(place.core(), part);

    std::vector<run> runs;
    whereabouts_.for_each(part, [&](stretch some, const whereabouts& places) {
        if (!places.host && !places.replica_on(&place.core())) extend(runs, {some, places.replicas.front()});
    });
    for (const run& missing : std::exchange(runs, {})) fetch(missing, where);

    whereabouts_.for_each(part, [&](stretch some, const whereabouts& places) {
        if (places.is_in(place)) return;
        replica* const near = places.replica_on(&place.core());
        const bool is_zeros = places.host && places.host->is_zeros();
        extend(runs, near && !is_zeros ? run{some, near} : run{some, nullptr, places.host});
    });
    for (const run& missing : runs) {
        if (missing.source) {
            copy_within_device(missing, place, where);
        } else {
            send(missing, place, where);
        }
        whereabouts_.change(missing.elements,
                            [&](whereabouts& places) { places.replicas.push_back(&place); });
    }
}

host_snapshot array_state::gather(stretch part, site where) {
    forget_failed_fetches(part);
    std::vector<run> runs;
    whereabouts_.for_each(part, [&](stretch some, const whereabouts& places) {
        if (!places.host) extend(runs, {some, places.replicas.front()});
    });
    for (const run& missing : runs) fetch(missing, where);

    host_snapshot snapshot{part, element_size};
    whereabouts_.for_each(part,
                          [&](stretch some, const whereabouts& places) { snapshot.add(some, places.host); });
    return snapshot;
}

void array_state::fetch(const run& missing, site where) {
    const stretch part = missing.elements;
    engine& core = missing.source->core();
    const std::size_t bytes = part.size() * element_size;

    // A read would be skipped, and count as an error of its own even if nobody wants the elements.
    held_users writers;
    writers.add(missing.source->memory(), missing.source->offset_of(part.begin),
                missing.source->offset_of(part.end), mode::read);
    if (failure_ptr taint = writers.empty() ? taint_of(*missing.source, part) : nullptr) {
        if (const auto loss = loss_behind(core, taint->reason())) return lose(missing, loss, where);
        const auto copy = spoilt_copy(part, core, std::move(taint));
        return whereabouts_.change(part, [&](whereabouts& places) { places.host = copy; });
    }

    const auto copy = host_copy::in(memory_for_moves(core, bytes, where), part);
    event_ptr read;
    try {
        const access from = missing.source->access_to(part, mode::read, where);
        command what{command_kind::transfer, where, {&from, 1}, read_enqueuer(from, where)};
        what.host = copy->data->owner;
        what.host_address = copy->data->address;
        read = state_of(issue_move(core.device_memory.moves().lane(direction::down, *from.memory, where),
                                   std::move(what)));
    } catch (const error& problem) {
        // Another thread is destroying the context, and has yet to rescue the elements.
        if (problem.kind() == errc::closed && writers.empty()) {
            owned<cl_command_queue> reader;
            return fetch_from_closed(missing, reader);
        }
        const auto loss = loss_behind(core, std::current_exception());
        if (!loss) throw;
        return lose(missing, loss, where);
    }

    const auto arrival = std::make_shared<relayed_event>(read);
    read->subscribe([arrival, part, where](event_state& ended) {
        engine& source = *static_cast<command_event&>(ended).owner;
        const auto loss = ended.failed() ? loss_behind(source, ended.failed()->reason()) : nullptr;
        arrival->settle(loss ? std::make_shared<failure>(data_lost(part, source.target.name(), loss, where))
                             : ended.failed());
    });
    copy->arrival = wrap<event>(arrival);
    copy->source = &core;
    copy->is_pinned = core.host_memory.is_pinned(copy->data->address);
    whereabouts_.change(part, [&](whereabouts& places) { places.host = copy; });
    core.device_memory.moves().note(wrap<event>(read), bytes);
    statistics_.bytes_to_host += bytes;
}

void array_state::lose(const run& missing, const std::exception_ptr& cause, site where) {
    const engine& core = missing.source->core();
    const auto reason = data_lost(missing.elements, core.target.name(), cause, where);
    const auto copy = spoilt_copy(missing.elements, core, std::make_shared<failure>(reason));
    whereabouts_.change(missing.elements, [&](whereabouts& places) { places = {copy}; });
}

/// Elements that a device needs again and again are worth keeping in the memory that it copies fastest.
std::shared_ptr<host_copy> array_state::pinned_again(const run& missing, engine& core, site where) {
    const host_copy& old = *missing.host;
    const std::size_t bytes = missing.elements.size() * element_size;
    if (core.traits.shares_host_memory || old.is_pinned || old.sent < old.current || bytes < large_transfer ||
        core.host_memory.is_pinned(old.data->address)) {
        return missing.host;
    }
    std::shared_ptr<void> memory = memory_for_moves(core, bytes, where, true);
    if (!memory) return missing.host;
    copy_in_parallel(core.dispatcher->workers(), memory.get(),
                     old.address_of(missing.elements.begin, element_size), bytes);
    auto pinned = host_copy::in(std::move(memory), missing.elements);
    pinned->is_pinned = true;
    whereabouts_.change(missing.elements, [&](whereabouts& places) { places.host = pinned; });
    return pinned;
}

void array_state::send(run missing, replica& place, site where) {
    engine& core = place.core();
    const std::size_t bytes = missing.elements.size() * element_size;
    const access into = place.access_to(missing.elements, mode::write, where);
    queue_view lane = core.device_memory.moves().lane(direction::up, *into.memory, where);
    command what{command_kind::transfer, where, {&into, 1}};

    if (!missing.host->has_arrived()) {
        // Where the elements will be may not be known yet.
        what.enqueue = [write = write_enqueuer(into, where), copy = missing.host,
                        first = missing.elements.begin, unit = element_size](submission to) {
            to.host = copy->address_of(first, unit);
            write(to);
        };
        // With no host_bytes, since the array keeps this memory too: a thread woken to free it would free
        // nothing.
        what.host = missing.host;
        lane.after = {missing.host->arrival};
        note_move(issue_move(lane, std::move(what)), place, bytes);
    } else if (missing.host->data) {
        missing.host = pinned_again(missing, core, where);
        what.enqueue = write_enqueuer(into, where);
        const scope_state::entry outside{nullptr};
        const host_data source{missing.host->address_of(missing.elements.begin, element_size), bytes,
                               missing.host};
        note_move(lane.start_transfer(std::move(what), source), place, bytes);
    } else {
        what.enqueue = zero_enqueuer(into, where);
        return note_move(issue_move(lane, std::move(what)), place, 0);
    }
    missing.host->sent += missing.elements.size();
    statistics_.bytes_to_devices += bytes;
}

void array_state::copy_within_device(const run& missing, replica& place, site where) {
    const std::array both{missing.source->access_to(missing.elements, mode::read, where),
                          place.access_to(missing.elements, mode::write, where)};
    const queue_view lane = place.core().device_memory.moves().lane(direction::up, *both[1].memory, where);
    note_move(issue_move(lane, {command_kind::transfer, where, both, copy_enqueuer(both[0], both[1], where)}),
              place, 0);
    statistics_.bytes_within_devices += missing.elements.size() * element_size;
}

void array_state::fetch_from_closed(const run& missing, owned<cl_command_queue>& reader) try {
    const replica& place = *missing.source;
    const stretch part = missing.elements;
    const std::size_t bytes = part.size() * element_size;
    wait_for_users(place);
    if (const failure_ptr loss = loss_of(place.core())) std::rethrow_exception(loss->reason());
    std::shared_ptr<host_copy> copy;
    if (failure_ptr taint = taint_of(place, part)) {
        copy = spoilt_copy(part, place.core(), std::move(taint));
    } else {
        copy = host_copy::in(plain_memory(bytes, {}), part);
        read_at_once(place, part, copy->data->address, reader);
        statistics_.bytes_to_host += bytes;
    }
    whereabouts_.change(part, [&](whereabouts& places) { places.host = copy; });
} catch (const error&) {
    lose(missing, std::current_exception(), {});
}

void array_state::rescue(replica& place, owned<cl_command_queue>& reader) {
    forget_failed_moves(place.core(), place.elements);
    for (const run& missing : only_in(place)) fetch_from_closed(missing, reader);
    drop(place);
}

}  // namespace cleat::detail
