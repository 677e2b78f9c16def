#pragma once

#include "check/rules/memory/conflicts.hpp"
#include "check/rules/repairs/repair_rule.hpp"

namespace cleat::rules {

/// Repairs races: a command goes to the driver only when the earlier ones that it conflicts with have ended.
///
/// The host waits for them. An edge between the commands would cost less, but could not be taken back if the
/// earlier command turned out to wait for the later one.
class OrderRepairs : public RepairRule {
public:
    using RepairRule::RepairRule;

    void on(const Enqueuing& e) {
        const Command& command = e.command;
        if (!options_.mends(Fault::race) || !command.queue || is_alone(command)) return;
        // A search gives only a few conflicts, so it is repeated past each queue that it names.
        Position position = command.preview();
        for (bool is_new = true; std::exchange(is_new, false);) {
            SmallVector<Point, 2> others;
            for_each_conflict(command, position, [&](const Access& /*access*/, const Conflict& conflict) {
                others.push_back(conflict.other.at);
            });
            add_unmaps(command, position, others);
            for (const Point& other : others) {
                const Queue* queue = model_.queue_of(other);
                if (!queue || position.follows(other)) continue;
                is_new = true;
                const Position tail = queue->order.tail();
                if (queue->has_finished(other)) {
                    const Seq finished = queue->finished_on_device;
                    position.follow(
                        {other.command.seq <= finished ? Point{tail.at.chain, {finished}} : other});
                    continue;
                }
                // Behind a user event, the order is the program's to choose.
                if (!tail.blocked() && !tail.aborted()) e.caller.plan.more().finish.emplace_back(queue);
                position.follow({tail.at});
            }
        }
    }

private:
    static bool is_alone(const Command& command) {
        const QueueOrder& order = command.queue->order;
        return std::ranges::all_of(command.accesses, [&](const Access& access) {
            return !access.storage || (order.in_order() && !access.storage->allocation &&
                                       access.storage->is_private_to(order.chain()));
        });
    }

    /// What the host wrote to a mapping reaches the object with the unmap.
    static void add_unmaps(const Command& command, const Position& position, SmallVector<Point, 2>& others) {
        for (const Access& access : command.accesses) {
            if (!access.object || !access.storage || access.region.empty()) continue;
            const Mapping* mapping = access.storage->mappings.find_claiming(
                access.object->extent(), writes(access.mode), [&](const Mapping& each) {
                    return each.unmap && !each.unmap.settled() && !position.follows(each.unmap.at);
                });
            if (mapping) others.push_back(mapping->unmap.at);
        }
    }
};

}  // namespace cleat::rules
