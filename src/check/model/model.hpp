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

    /// Null if the queue is released and idle, and for a user event.
    const Queue* queue_of(const Point& command) const {
        const auto found = std::ranges::find(queues, &command.chain->queue(),
                                             [](const Ref<Queue>& queue) { return &queue->order.chain(); });
        return found == queues.end() ? nullptr : found->get();
    }
    /// Whether cleat knows that the command has ended, though the program may not.
    bool has_finished(const Point& command) const {
        const Queue* queue = queue_of(command);
        return !queue || queue->has_finished(command);
    }

    /// A command that needs the object, and waits behind an unset user event.
    Position blocked_user_of(const Object& object) const {
        if (object.type == Type::queue) {
            const Position tail = static_cast<const Queue&>(object).order.tail();
            if (tail.blocked()) return tail;
        }
        if (object.type == Type::context) {
            for (const Ref<Queue>& queue : queues) {
                if (queue->parent == &object && queue->order.tail().blocked()) return queue->order.tail();
            }
        }
        if (object.type == Type::program || object.type == Type::event) return {};
        const Position* use = static_cast<const Resource&>(object).blocked_use();
        return use ? *use : Position{};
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
