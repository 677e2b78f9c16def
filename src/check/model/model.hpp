#pragma once

#include <vector>

#include "check/model/objects/object_table.hpp"

namespace cleat::model {

/// All that is known of one process.
struct Model {
    explicit Model(Host& its_host) : host{its_host}, objects{its_host} {
        address_space->noun = "host memory";
    }

    void add_queue(const Ref<Queue>& queue) {
        std::erase_if(queues,
                      [](const Ref<Queue>& old) { return old->references <= 0 && old->order.idle(); });
        queues.push_back(queue);
    }

    Host& host;
    ObjectTable objects;
    std::vector<Ref<Queue>> queues;  ///< Those that are held, or have pending commands.
    Ref<Storage> address_space = make<Storage>();
    std::uint64_t commands = 0;
    std::uint64_t open_callbacks = 0;     ///< Event callbacks that have not yet returned.
    std::uint64_t running_callbacks = 0;  ///< Of those, the ones that have started.
    bool cancelled_work = false;          ///< The program has set a user event to a negative status.
    /// Objects can come from where cleat doesn't see: an unknown extension, or the parent of a fork.
    bool has_blind_spot = false;
};

}  // namespace cleat::model
