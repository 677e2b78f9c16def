// Whether held work will end with nothing more from the user. Only then may cleat wait for it by itself.
// None of this may be used under an engine's lock.
#pragma once

#include "runtime/states.hpp"

namespace cleat::detail {

/// Host steps are the user's code, but a context's end waits for them as it does for kernels.
enum class host_steps : bool { may_stall, end };

/// Whether it waits only for commands, of any contexts: for no gate, promise, mapping or code of the user's.
bool ends_unaided(std::vector<event_ptr> work, host_steps steps = host_steps::may_stall);

/// Ends as another event does, on the thread that ends that one.
class relayed_event : public event_state {
public:
    explicit relayed_event(const event_ptr& source) : event_state(sole_input{source}) {}
};

/// The held commands of one context that are in somebody's way.
class held_users {
public:
    /// Adds those that conflict with a use of some bytes of the memory's allocation.
    void add(const memory_state& memory, std::size_t begin, std::size_t end, mode use);
    void add(const memory_state& memory, mode use) {
        add(memory, memory.offset, memory.offset + memory.bytes, use);
    }
    /// Adds all of a queue's.
    void add(const queue_view& queue);

    bool empty() const { return commands_.empty() && mappings_.empty(); }
    /// What they wait for, or nothing if that includes a foreign call that is being made.
    std::optional<std::vector<event_ptr>> awaited() const;
    bool end_unaided() const;

private:
    engine* core_ = nullptr;
    std::vector<point> commands_;
    std::vector<event_ptr> mappings_;
};

}  // namespace cleat::detail
