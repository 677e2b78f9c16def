#pragma once

#include "engine_lock.hpp"

namespace cleat::detail {

/// Buffers that the host has to itself from a map to its unmap. As an event, it ends when the unmap is
/// given, and other threads' commands on those buffers wait for that.
class open_mapping final : public event_state {
public:
    struct region {
        std::shared_ptr<memory_state> memory;
        mode use;
        /// For mode::write: the map alone does not make spoilt bytes good.
        bool may_stay_unwritten = false;
        /// Null if the map never reached the driver.
        void* address = nullptr;
    };

    open_mapping(engine& owner, std::vector<region> mapped, site caller);

    /// Takes note that its map or its unmap has been given.
    void record(engine_lock& lock, command_kind kind, std::shared_ptr<command_event> observer);

    /// A thread that has made or touched the mapping may be the one that has to let go of it.
    void note_this_thread() noexcept;
    bool is_used_by_this_thread() const noexcept;

    prerequisites needs() override;

    std::vector<access> accesses() const;
    void enqueue_map(const submission& to);
    void enqueue_unmap(const submission& to);

    std::vector<region> regions;
    const site where;
    /// Set while it is open. The engine's lock guards it.
    std::shared_ptr<command_event> map;

private:
    const std::shared_ptr<engine> engine_;
    /// The first few, and the latest in the last place.
    std::array<std::atomic<std::thread::id>, 8> users_;
};

}  // namespace cleat::detail
