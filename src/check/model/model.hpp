#pragma once

#include <vector>

#include "check/model/memory/host_backings.hpp"
#include "check/model/objects/object_table.hpp"
#include "check/model/waits.hpp"

namespace cleat::model {

/// All that is known of one process.
struct Model {
    explicit Model(Host& its_host) : host{its_host}, objects{its_host}, host_backings{its_host} {
        address_space->noun = "host memory";
    }

    void add_queue(const Ref<Queue>& queue) {
        if (queues.size() >= sweep_queues_at) {
            std::erase_if(queues,
                          [](const Ref<Queue>& old) { return old->references <= 0 && old->order.idle(); });
            sweep_queues_at = 2 * queues.size();
        }
        queues.push_back(queue);
    }

    Host& host;
    ObjectTable objects;
    HostBackings host_backings;
    std::vector<Ref<Queue>> queues;  ///< At least those that are held, or have pending commands.
    std::size_t sweep_queues_at = 0;
    std::vector<const Wait*> open_waits;
    std::uint64_t flushes = 0;
    Ref<Storage> address_space = make<Storage>();
    std::uint64_t commands = 0;
    std::uint64_t open_callbacks = 0;     ///< Event callbacks that have not yet returned.
    std::uint64_t running_callbacks = 0;  ///< Of those, the ones that have started.
    bool cancelled_work = false;          ///< The program has set a user event to a negative status.
    bool stopped_at_failure = false;      ///< It has started nothing since its last failed call.
    bool follows_failure = false;         ///< It has only cleaned up since then.
    bool has_system_svm = false;          ///< Some device can use any of the host's memory.
    /// Objects can come from where cleat doesn't see: an unknown extension, or the parent of a fork.
    bool has_blind_spot = false;
};

}  // namespace cleat::model
