#pragma once

#include "directory.hpp"

namespace cleat::detail {

/// An array's elements on the host, as they are at one point in its order.
class host_snapshot {
public:
    host_snapshot(stretch elements, std::size_t element_size)
        : elements_(elements), element_size_(element_size) {}

    void add(stretch part, std::shared_ptr<const host_copy> copy) {
        parts_.emplace_back(part, std::move(copy));
    }
    /// What has to end in success before copy_to().
    std::vector<event> arrivals() const;
    void copy_to(void* target) const;

private:
    stretch elements_;
    std::size_t element_size_;
    std::vector<std::pair<stretch, std::shared_ptr<const host_copy>>> parts_;
};

/// Keeps an array coherent: it gives the moves that each use needs, when that use is given.
///
/// The engines order moves against other commands, and pass failures on through them, so nothing here waits.
/// All but the constants need the transit_lock. No stretch may be empty.
class array_state {
public:
    array_state(std::size_t count, std::size_t bytes_of_element)
        : element_size(bytes_of_element), whereabouts_(count) {}
    ~array_state();
    array_state(const array_state&) = delete;
    array_state& operator=(const array_state&) = delete;

    const std::size_t element_size;

    const directory& whereabouts_of() const { return whereabouts_; }
    const array_statistics& statistics() const { return statistics_; }

    /// One that can show these elements on that device, or null.
    replica* find_replica(const engine& core, stretch part) {
        for (auto& [device, replicas] : replicas_) {
            if (device == &core) return replicas.find(part);
        }
        return nullptr;
    }
    replica& add_replica(stretch room, std::shared_ptr<memory_state> block);
    /// Drops those that a new replica has made needless, or all but. It throws no error, since the
    /// command that needed the new one has been given.
    void absorb_into(replica& place, site where);

    /// Makes the elements valid in a replica.
    void fill(replica& place, stretch part, site where);
    /// Makes them valid on the host.
    host_snapshot gather(stretch part, site where);

    /// Take note of a write, which leaves the elements valid only there.
    void written_in(replica& place, stretch part) {
        ++writes_by_this_thread;
        if (!whereabouts_.is_one_segment_only_in(part, place)) overwrite(part, {nullptr, {&place}});
    }
    void written_on_host(const std::shared_ptr<host_copy>& copy) {
        ++writes_by_this_thread;
        overwrite(copy->elements, {copy});
    }
    /// Of any array. It tells a scheduler whether a failed job has changed anything.
    static inline constinit thread_local std::uint64_t writes_by_this_thread = 0;

    /// Writes back what exists nowhere else, and drops the replica.
    void evict(replica& place, site where);
    /// The same once its context has ended its last command. `reader` is made when it is first needed.
    void rescue(replica& place, owned<cl_command_queue>& reader);

    /// Refuses a use that the engine would put ahead of an earlier one, whose moves are already given.
    /// `place` is the replica that it needs, or null for the host.
    void refuse_overtaking(stretch part, mode use, const replica* place, site where);
    /// Tells that check of a queue's read, which uses no replica.
    void note_read(stretch part, const event& done);

private:
    struct run {
        stretch elements;
        replica* source;
        std::shared_ptr<host_copy> host;
    };

    using replicas_by_device = std::list<std::pair<const engine*, replica_set>>;

    replicas_by_device::iterator replicas_on(const engine& core) {
        return std::ranges::find(replicas_, &core, [](const auto& entry) { return entry.first; });
    }
    void overwrite(stretch part, whereabouts places);
    void compact(const host_copy& copy);
    void drop(replica& place);
    std::vector<run> only_in(replica& place) const;
    static void extend(std::vector<run>& runs, run next);

    // In array_moves.cpp.
    void forget_failed_moves(const engine& core, stretch part);
    void forget_failed_fetches(stretch part);
    void fetch(const run& missing, site where);
    void fetch_from_closed(const run& missing, owned<cl_command_queue>& reader);
    void lose(const run& missing, const std::exception_ptr& cause, site where);
    void send(run missing, replica& place, site where);
    void copy_within_device(const run& missing, replica& place, site where);
    std::shared_ptr<host_copy> pinned_again(const run& missing, engine& core, site where);

    directory whereabouts_;
    replicas_by_device replicas_;
    array_statistics statistics_;

    /// For refuse_overtaking(): blocks that were dropped while held commands kept them, and queues' reads.
    std::vector<std::pair<stretch, std::weak_ptr<memory_state>>> dropped_;
    std::vector<std::pair<stretch, std::weak_ptr<event_state>>> reads_;
};

/// What an array's handle points to.
struct array_slice {
    const std::shared_ptr<array_state> array;
    const stretch elements;

    std::size_t bytes() const { return elements.size() * array->element_size; }
};

}  // namespace cleat::detail
