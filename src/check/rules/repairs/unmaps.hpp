#pragma once

#include "check/rules/repairs/repair_rule.hpp"

namespace cleat::rules {

/// Repairs never-unmapped. Programs do go on using the pointer of an object that they have released, and
/// drivers let them. So the unmap comes at exit, unless the program waits to hear of the object's deletion.
class UnmapRepairs : public RepairRule {
public:
    using RepairRule::RepairRule;

    void on(const LastRelease& e) {
        if (e.again || !applies_to(e.object)) return;
        const auto& memory = static_cast<const Memory&>(e.object);
        for (const Mapping* mapping : memory.storage->mappings.open_of(memory.serial)) {
            Draft draft = describe(memory, *mapping);
            draft.parts.insert(draft.parts.begin() + 1,
                               {Role::released, e.caller.site, {}, 0, memory.serial});
            draft.repaired = memory.destructors > 0 && !e.caller.plan.keep && can_unmap(*mapping) &&
                             e.caller.thread.callback.description.empty();
            const RetractableFinding finding = findings_.report(draft, mapping->times);
            if (draft.repaired) e.caller.plan.more().unmap.push_back({&memory, mapping});
            if (!e.caller.plan.keep) continue;
            if (released_.size() > 2 * protocol::most_kept_data_objects) released_.pop_front();
            released_.push_back({{&memory, mapping}, draft, finding});
        }
    }

    void on(const Ending& e) {
        const auto plan = [&](const Steps::Unmap& unmap, const Draft& draft) {
            findings_.report_repair(draft, unmap.mapping->times);
            e.caller.plan.more().unmap.push_back(unmap);
        };
        for (Released& each : std::exchange(released_, {})) {
            if (!each.unmap.memory->is_kept || !can_unmap(*each.unmap.mapping)) continue;
            each.finding.withdraw(each.unmap.mapping->times);
            plan(each.unmap, each.draft);
        }
        model_.objects.for_each([&](const Object& object) {
            if (object.references <= 0 || !applies_to(object)) return;
            const auto& memory = static_cast<const Memory&>(object);
            for (const Mapping* mapping : memory.storage->mappings.open_of(memory.serial)) {
                if (can_unmap(*mapping)) {
                    plan({&memory, mapping}, describe(memory, *mapping));
                } else {
                    findings_.report(describe(memory, *mapping), mapping->times);
                }
            }
        });
    }

private:
    struct Released {
        Steps::Unmap unmap;
        Draft draft;
        RetractableFinding finding;
    };

    bool applies_to(const Object& object) const {
        return object.type == Type::memory && static_cast<const Memory&>(object).storage &&
               options_.mends(Fault::never_unmapped);
    }

    bool can_unmap(const Mapping& mapping) const { return model_.has_finished(mapping.map.at); }

    Draft describe(const Memory& memory, const Mapping& mapping) const {
        return {Fault::never_unmapped,
                {findings_.command(Role::mapped, mapping.map.at), Findings::creation(memory)},
                "mapping"};
    }

    std::deque<Released> released_;
};

}  // namespace cleat::rules
