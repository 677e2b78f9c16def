#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// The memory behind CL_MEM_USE_HOST_PTR objects: host-ptr-alias, and its part of host-use-after-free.
class HostPointers : public Rule {
public:
    using Rule::Rule;

    void on(const Placed& e) {
        if (e.command.is_private) return;
        for (const Access& access : e.command.accesses) {
            const Storage* storage = access.storage.get();
            if (storage && !storage->host_memory.empty() && !access.region.empty())
                check_use(*storage, e.command.position.at);
        }
    }
    /// A repeat uses no such object.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const HostMemoryFreed& e) { freed(e.memory, e.site, false); }
    void on(const AllocationFreeing& e) {
        if (!e.enqueued && !e.allocation.freed_by_callback)
            freed(e.allocation.addresses(), e.caller.site, true);
    }

private:
    struct Backing {
        std::optional<SiteId> freed_at;
        Point first_use;
    };

    void check_use(const Storage& storage, const Point& command) {
        auto& backing = storage.notes.of<Backing>();
        if (backing.freed_at) report_freed(storage, *backing.freed_at, &command, "before a command used it");
        if (backing.first_use) return;

        backing.first_use = command;
        const Storage* other =
            model_.host_backings.index().find(storage.host_memory, [&](const Storage& each) {
                return &each != &storage && each.live_objects > 0 && each.notes.of<Backing>().first_use;
            });
        if (!other) return;
        findings_.report({Fault::host_ptr_alias,
                          {findings_.command(Role::enqueued, command), Findings::creation(storage),
                           findings_.command(Role::conflicting, other->notes.of<Backing>().first_use),
                           Findings::creation(*other)}});
    }

    /// `shared` is set for an SVM allocation, which the specification says must outlive the object.
    void freed(Range memory, SiteId site, bool shared) {
        for (const Storage* storage : model_.host_backings.index().overlapping(memory)) {
            storage->notes.of<Backing>().freed_at = site;
            const Position pending = storage->history.pending();
            if (pending && pending.at.seen_complete()) {
                findings_.report({Fault::poll_orders_host,
                                  {{Role::freed, site}, findings_.command(Role::enqueued, pending.at)},
                                  "freed"});
            } else if (pending) {
                report_freed(*storage, site, &pending.at, "while a command may still use it");
            } else if (shared && storage->live_objects > 0) {
                report_freed(*storage, site, nullptr, "before the object was released");
            }
        }
    }

    void report_freed(const Storage& storage, SiteId site, const Point* command, std::string when) {
        Draft draft{
            Fault::freed_under_buffer, {{Role::freed, site}, Findings::creation(storage)}, std::move(when)};
        if (command) draft.parts.push_back(findings_.command(Role::enqueued, *command));
        findings_.report(draft);
    }
};

}  // namespace cleat::rules
