#pragma once

#include "queue_state.hpp"

namespace cleat::detail {

/// The commands that use one buffer, sub-buffer or image. Order is tracked for whole objects, because OpenCL
/// promises nothing for their parts.
struct track {
    std::size_t begin = 0;
    std::size_t end = 0;
    /// Of the submitted commands: the last writer, and the last reader on each queue since.
    point writer;
    std::vector<point> readers;
    /// Of the held ones: the last on each queue.
    std::vector<point> held_writers;
    std::vector<point> held_readers;
    std::vector<std::pair<std::shared_ptr<open_mapping>, mode>> mappings;
    /// How many more launches get an event in the expectation of another queue's wait.
    int crossing_credit = 0;
};

inline bool overlap(const track& left, const track& right) {
    return left.begin < right.end && right.begin < left.end;
}

/// The tracks of one allocation, and the bytes of it that a failed command should have written.
/// The engine's lock guards it. Offsets are the allocation's.
class dependency_tracker {
public:
    std::shared_ptr<track> track_for(std::size_t begin, std::size_t end);

    /// Adds the submitted commands that a new one on `queue` must wait for.
    void find_dependencies(track& own, mode use, const queue_state& queue,
                           std::vector<point>& dependencies) const;
    void record(track& own, mode use, queue_state& queue, sequence number);

    /// The same two for held commands. With a null `queue`, none is left out.
    void find_held(const track& own, mode use, const queue_state* queue,
                   std::vector<point>& dependencies) const;
    static void record_held(track& own, mode use, const point& at);
    /// Count the accesses of held commands.
    void add_held() { ++held_accesses_; }
    void release_held();

    /// Whether a command on `queue` needs nothing but record(): there is no wait, error, mapping or slice,
    /// and no account to keep.
    inline bool is_settled_on(const track& own, mode use, const queue_state& queue) const;
    /// A quicker record() for that case.
    void record_settled(track& own, mode use, queue_state& queue, sequence number) {
        if (use == mode::read || !own.writer.queue || !own.readers.empty())
            return record(own, use, queue, number);
        own.writer.number = number;
    }

    std::vector<std::shared_ptr<open_mapping>> mappings_against(const track& own, mode use) const;

    /// Whether all commands that use it are known to have ended.
    bool idle() const;
    /// Whether a command given to `queue` now would come after all of them with no wait.
    bool precedes(const queue_state& queue) const;
    /// The last of them, if all were given to `queue`, or else null.
    const point* last_if_only_on(const queue_state& queue) const;
    /// Adds the latest of them on each queue, unless it has ended.
    void add_unfinished(std::vector<point>& commands) const;

    failure_ptr taint_in(std::size_t begin, std::size_t end) const;
    /// A null failure clears the range.
    void set_taint(std::size_t begin, std::size_t end, const failure_ptr& problem);
    bool tainted() const { return !taints_.empty(); }

    /// True once: the first command accounts for the allocation in its queue's backlog.
    bool claim_first_use() { return !std::exchange(used_, true); }
    void renew_first_use() { used_ = false; }

    /// For a block of the heap whose raw handle is out: its size before rounding.
    std::size_t requested_bytes = SIZE_MAX;

private:
    struct taint {
        std::size_t begin;
        std::size_t end;
        failure_ptr cause;
    };

    std::vector<std::shared_ptr<track>> tracks_;
    std::vector<taint> taints_;
    std::size_t held_accesses_ = 0;
    bool used_ = false;
};

[[gnu::always_inline]] inline bool dependency_tracker::is_settled_on(const track& own, mode use,
                                                                     const queue_state& queue) const {
    if (!used_ || tracks_.size() != 1 || tainted() || held_accesses_ > 0 || !own.mappings.empty() ||
        own.crossing_credit > 0) {
        return false;
    }
    const auto is_here = [&](const point& command) {
        return !command.queue || command.queue.get() == &queue;
    };
    if (use != mode::read) {
        return is_here(own.writer) &&
               (own.readers.empty() || (own.readers.size() == 1 && is_here(own.readers.front())));
    }
    return is_here(own.writer) ||
           (queue.follows(own.writer) && std::any_of(own.readers.begin(), own.readers.end(), is_here));
}

}  // namespace cleat::detail
