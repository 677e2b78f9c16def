#include "context_copy.hpp"

#include "outlook.hpp"
#include "runtime/commands/mapping.hpp"
#include "runtime/devices/quirks.hpp"
#include "runtime/events/scope_state.hpp"
#include "transit_lock.hpp"

namespace cleat::detail {
namespace {

/// Only a raw object can have such flags.
bool has_flag(const memory_state& memory, cl_mem_flags flags) {
    return !memory.heap_block && (query_value<cl_mem_flags>("clGetMemObjectInfo", clGetMemObjectInfo,
                                                            memory.native.get(), CL_MEM_FLAGS) &
                                  flags) != 0;
}

/// The commands of one copy, from the caller's queue through a lane of each context and back.
class context_copy {
public:
    context_copy(const queue_view& queue, const access& from, const access& into, site where)
        : queue_(queue), from_(from), into_(into), where_(where) {
        require_usable(queue.core());
        require_usable(*from.memory->core);
        require_usable(*into.memory->core);
        require_host_access();
        refuse_own_mapping(from);
        refuse_own_mapping(into);
        reader_ = source().device_memory.moves().lane(direction::down, *from.memory, where,
                                                      queue.lease->queue.get());
        writer_ = target().device_memory.moves().lane(direction::up, *into.memory, where);

        held_users ahead;
        ahead.add(queue);
        // The marker passes on what the user holds the queue for, and a cancellation.
        if (!queue.after.empty() || !ahead.end_unaided())
            reader_.after = {queue.issue({command_kind::marker, where, {}, marker_enqueuer(where)})};
    }

    bool may_map_source() const {
        return from_.end - from_.begin >= from_.memory->bytes / 2 && may_map(from_);
    }

    /// A map for writing would make all of a buffer count as overwritten.
    bool may_map_target() const {
        return into_.end - into_.begin == into_.memory->bytes && may_map(into_) &&
               !has_flag(*into_.memory, CL_MEM_HOST_WRITE_ONLY);
    }

    bool source_copies_faster() const {
        return target().traits.copies_on_one_core && !source().traits.copies_on_one_core;
    }

    /// The target's driver copies straight from the source.
    void from_mapping() {
        const scope_state::entry outside{nullptr};
        mapping_state mapped{reader_, {{from_.memory->shared_from_this(), mode::read}}, where_};
        // If the write is refused, the unmap still has to be given.
        mapped.last_use = {mapped.mapped};
        auto enqueue = [write = write_enqueuer(into_, where_), open = mapped.open,
                        offset = from_.begin](submission to) {
            to.host = static_cast<std::byte*>(open->regions.front().address) + offset;
            write(to);
        };
        writer_.after = {mapped.mapped};
        written_ = mapped.last_use = {writer_.issue({command_kind::transfer, where_, {&into_, 1}, enqueue})};
    }

    /// The source's driver copies straight to the target.
    void into_mapping() {
        const scope_state::entry outside{nullptr};
        {
            // The read may be refused, so it is left to seal() to say that the target is overwritten.
            mapping_state mapped{writer_, {{into_.memory->shared_from_this(), mode::write, true}}, where_};
            mapped.last_use = {mapped.mapped};
            auto enqueue = [read = read_enqueuer(from_, where_), open = mapped.open](submission to) {
                to.host = open->regions.front().address;
                read(to);
            };
            reader_.after.push_back(mapped.mapped);
            written_ =
                mapped.last_use = {reader_.issue({command_kind::transfer, where_, {&from_, 1}, enqueue})};
        }
        seal();
    }

    /// Each piece is written while the next is read.
    void in_pieces() {
        constexpr std::size_t least_piece = std::size_t{2} << 20, most_pieces = 16;
        const std::size_t bytes = from_.end - from_.begin;
        const std::size_t piece = std::max(least_piece, (bytes / most_pieces + 4095) / 4096 * 4096);
        const std::shared_ptr<void> memory = staging(bytes);
        try {
            for (std::size_t start = 0; start < bytes; start += piece) {
                const std::size_t end = std::min(start + piece, bytes);
                const access from{from_.memory, from_.begin + start, from_.begin + end, mode::read};
                const access into{into_.memory, into_.begin + start, into_.begin + end, mode::write};
                pass({command_kind::transfer, where_, {&from, 1}, read_enqueuer(from, where_)},
                     {command_kind::transfer, where_, {&into, 1}, write_enqueuer(into, where_)},
                     {memory, static_cast<std::byte*>(memory.get()) + start});
            }
        } catch (const error&) {
            if (!written_.empty()) spoil(std::current_exception());
            throw;
        }
        if (written_.size() > 1) seal();
    }

    std::shared_ptr<void> staging(std::size_t bytes) {
        staged_bytes_ = bytes;
        return memory_for_moves(source().traits.shares_host_memory ? target() : source(), bytes, where_);
    }

    void pass(command read, command write, const std::shared_ptr<void>& memory) {
        read.host = write.host = memory;
        read.host_address = write.host_address = memory.get();
        writer_.after = {issue_move(reader_, std::move(read))};
        written_.push_back(issue_move(writer_, std::move(write)));
    }

    event conclude() {
        const event& written = written_.front();
        // Nothing else may ever look at it, and its memory would stay.
        state_of(written)->demand();
        source().device_memory.moves().note(written, 0);
        event done = queue_view{queue_.lease, {written}}.issue(
            {command_kind::marker, where_, {}, marker_enqueuer(where_)});
        if (&queue_.core() != &target()) target().device_memory.moves().note(written, 0);
        queue_.core().device_memory.moves().note(written, staged_bytes_);
        return done;
    }

private:
    engine& source() const { return *from_.memory->core; }
    engine& target() const { return *into_.memory->core; }

    /// A mapping has to stay until the other side's command has ended, and its context cannot end meanwhile.
    /// That command also waits for the map. So neither may wait for the user.
    bool may_map(const access& side) const {
        const engine& core = *side.memory->core;
        if (!core.traits.shares_host_memory || side.end - side.begin < large_transfer ||
            !reader_.after.empty() || quirks::is_remote(core.target)) {
            return false;
        }
        return std::ranges::all_of(std::array{from_, into_}, [](const access& either) {
            held_users ahead;
            ahead.add(*either.memory, either.use);
            return ahead.end_unaided();
        });
    }

    /// If any part has failed, this spoils all of the target, as a failed copy in one context does.
    void seal() {
        writer_.after = std::move(written_);
        written_ = {
            issue_move(writer_, {command_kind::transfer, where_, {&into_, 1}, marker_enqueuer(where_)})};
    }

    /// For a copy that the driver or a context's end has broken off.
    void spoil(std::exception_ptr reason) {
        const auto missing = std::make_shared<event_state>(target().dispatcher);
        missing->settle(std::make_shared<failure>(std::move(reason)));
        written_.push_back(wrap<event>(missing));
        seal();
    }

    /// These three come first, so that a copy that is refused has changed nothing.
    void require_host_access() const {
        if (has_flag(*from_.memory, CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) {
            refuse(
                "a copy between contexts passes through the host, but the source has "
                "CL_MEM_HOST_NO_ACCESS or CL_MEM_HOST_WRITE_ONLY",
                where_);
        }
        if (has_flag(*into_.memory, CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY)) {
            refuse(
                "a copy between contexts passes through the host, but the target has "
                "CL_MEM_HOST_NO_ACCESS or CL_MEM_HOST_READ_ONLY",
                where_);
        }
    }

    void require_usable(engine& core) const {
        core.require_open(where_);
        if (const failure_ptr loss = loss_of(core)) loss->rethrow();
    }

    void refuse_own_mapping(const access& side) const {
        const memory_state& memory = *side.memory;
        const engine_lock lock{*memory.core};
        for (const auto& mapping : memory.allocation->mappings_against(*memory.own_track, side.use)) {
            if (mapping->is_used_by_this_thread())
                refuse("the command uses a buffer that is still mapped; let go of the mapping first", where_);
        }
    }

    const transit_lock lock_;
    const queue_view& queue_;
    const access from_, into_;
    const site where_;
    queue_view reader_, writer_;
    std::vector<event> written_;
    std::size_t staged_bytes_ = 0;
};

template <class Route>
event copy_by(const queue_view& queue, const access& from, const access& into, site where,
              const Route& route) {
    event done;
    {
        context_copy copy{queue, from, into, where};
        route(copy);
        done = copy.conclude();
    }
    pace(queue);
    return done;
}

}  // namespace

event copy_between_contexts(const queue_view& queue, const access& from, const access& into, site where) {
    return copy_by(queue, from, into, where, [](context_copy& copy) {
        const bool may_map_source = copy.may_map_source();
        if ((!may_map_source || copy.source_copies_faster()) && copy.may_map_target())
            return copy.into_mapping();
        if (may_map_source) return copy.from_mapping();
        copy.in_pieces();
    });
}

event copy_between_contexts(const queue_view& queue, command read, command write, std::size_t bytes) {
    return copy_by(queue, read.accesses.front(), write.accesses.front(), read.where,
                   [&](context_copy& copy) { copy.pass(read, write, copy.staging(bytes)); });
}

std::shared_ptr<void> memory_for_moves(engine& core, std::size_t bytes, site where, bool only_pinned) {
    // An array may keep it for long, so some of the budget is left for staging.
    const heap_statistics heap = core.host_memory.pool().statistics();
    const bool fits = core.host_memory.pool().enabled() && bytes <= core.traits.largest_allocation &&
                      heap.bytes_in_use + bytes <= heap.budget / 4 * 3;
    try {
        if (fits) return core.host_memory.allocate(bytes, where);
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the move works without.
    }
    return only_pinned ? nullptr : plain_memory(bytes, where);
}

}  // namespace cleat::detail
