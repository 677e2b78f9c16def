#include "check/rules/host_pointers.hpp"

#include <algorithm>

namespace cleat::rules {
namespace {

bool is_deleted(const Storage& storage) { return storage.live_objects == 0 && !storage.history.pending(); }

}  // namespace

void HostPointers::created(const Ref<Storage>& storage) {
    if (watched_.size() >= sweep_at_) {
        std::vector<Storage*> ended;
        for (const auto& [old, reference] : watched_) {
            if (is_deleted(*old)) ended.push_back(old);
        }
        for (Storage* old : ended) forget(*old);
        sweep_at_ = (2 * watched_.size()) + 64;
    }
    watched_.emplace(storage.get(), storage);
    index_.insert(storage->host_memory, storage.get());
    model_.host.watch_frees(storage->host_memory.begin);
}

void HostPointers::forget(Storage& storage) {
    const auto entry = watched_.extract(&storage);
    if (entry.empty()) return;
    index_.erase(storage.host_memory, &storage);
    model_.host.unwatch_frees(storage.host_memory.begin);
}

void HostPointers::abandoned(Storage& storage) {
    if (!storage.host_memory.empty() && is_deleted(storage)) forget(storage);
}

void HostPointers::deleted(Storage& storage) { forget(storage); }

void HostPointers::enqueued(const Command& command) {
    for (const Access& access : command.accesses) {
        Storage* storage = access.storage.get();
        if (!storage || storage->host_memory.empty() || access.region.empty()) continue;
        if (storage->host_memory_freed)
            report_freed(*storage, &command.position.at, "before a command used it");
        if (storage->first_use) continue;

        storage->first_use = command.position.at;
        for (const Storage* other : index_.overlapping(storage->host_memory)) {
            if (other == storage || !other->first_use || other->live_objects == 0) continue;
            findings_.report(
                {Fault::host_ptr_alias,
                 {findings_.command(Role::enqueued, command.position.at), Findings::creation(*storage),
                  findings_.command(Role::conflicting, other->first_use), Findings::creation(*other)}});
            break;
        }
    }
}

bool HostPointers::backs_unmapped_object(Range memory) const {
    const auto is_mapped = [&](const Ref<Mapping>& mapping) {
        return !mapping->unmap && mapping->view.extent().shared_with(memory) == memory;
    };
    return !watched_.empty() && std::ranges::any_of(index_.overlapping(memory), [&](const Storage* storage) {
        return std::ranges::none_of(storage->mappings, is_mapped);
    });
}

bool HostPointers::watches(Range memory) {
    bool found = false;
    for (Storage* storage : index_.overlapping(memory)) {
        if (is_deleted(*storage)) {
            forget(*storage);
        } else {
            found = true;
        }
    }
    return found;
}

void HostPointers::freed(Range memory, SiteId site, bool shared) {
    for (Storage* storage : index_.overlapping(memory)) {
        storage->host_memory_freed = true;
        storage->freed_at = site;
        const Position pending = storage->history.pending();
        if (pending && pending.at.seen_complete()) {
            findings_.report({Fault::poll_orders_host,
                              {{Role::freed, site}, findings_.command(Role::enqueued, pending.at)},
                              "freed"});
        } else if (pending) {
            report_freed(*storage, &pending.at, "while a command may still use it");
        } else if (shared && storage->live_objects > 0) {
            report_freed(*storage, nullptr, "before the object was released");
        }
        forget(*storage);
    }
}

void HostPointers::report_freed(const Storage& storage, const Point* command, std::string when) {
    Draft draft{Fault::freed_under_buffer,
                {{Role::freed, storage.freed_at}, Findings::creation(storage)},
                std::move(when)};
    if (command) draft.parts.push_back(findings_.command(Role::enqueued, *command));
    findings_.report(draft);
}

}  // namespace cleat::rules
