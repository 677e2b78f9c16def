#pragma once

#include "runtime/events/event_state.hpp"

#include <list>

namespace cleat::detail {

class engine;
class replica;

/// The replicas of all arrays on one context's device. It evicts the least recently used to keep the heap
/// within its budget. All but the last three functions need the transit_lock.
class residency {
public:
    explicit residency(engine& owner);

    /// Otherwise each slice has a replica of its own.
    const bool has_sub_buffers;

    /// Starts a command. The replicas that it uses are not evicted for it.
    void begin_command() { ++command_; }
    void use(replica& place);

    void add(replica& place);
    void remove(replica& place);
    void evict_first(replica& place);

    /// Evicts until `bytes` more fit, or nothing more can go. If it gives events, the caller should let go of
    /// the lock, wait for them and ask again.
    std::vector<event_ptr> make_room(std::size_t bytes, site where);
    void evict_all(site where);

    /// The same two for a buffer or an image. They may sleep.
    void give_way_to(std::size_t bytes, site where);
    void give_way_entirely();

    /// Takes to the host what is only here, once the context has ended its last command.
    void close() noexcept;

private:
    bool fits(std::size_t bytes) const;

    engine& engine_;
    /// Least recently used first.
    std::list<replica*> line_;
    std::uint64_t command_ = 1;
    std::atomic<bool> has_any_ = false;
};

/// Waits for what make_room() has given.
void wait_for_room(const std::vector<event_ptr>& awaited, site where);

}  // namespace cleat::detail
