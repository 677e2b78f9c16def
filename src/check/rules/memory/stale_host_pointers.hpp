#pragma once

#include <map>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// host-ptr-stale: watches the array of a CL_MEM_USE_HOST_PTR object, from a command that writes the object
/// until the next map or read.
class StaleHostPointers : public Rule {
public:
    using Rule::Rule;

    void on(const Placed& e) {
        if (e.command.is_private) return;
        for (const Access& access : e.command.accesses) {
            if (access.storage && !access.storage->host_memory.empty() && !access.region.empty())
                note(e.command, access);
        }
    }
    /// A repeat uses no such object.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const LastRelease& e) {
        const auto* memory = e.object.type == Type::memory ? static_cast<const Memory*>(&e.object) : nullptr;
        if (memory && memory->storage && memory->storage->live_objects <= 1) end(memory->storage->serial);
    }

    void on(const SightLost& /*event*/) {
        while (!stale_.empty()) end(stale_.begin()->first);
    }

    void on(const WatchedPageTouched& e) {
        const auto found =
            std::ranges::find(stale_, e.watch, [](const auto& entry) { return entry.second.watch; });
        if (found == stale_.end()) return;
        const Stale& stale = found->second;
        if (stale.frame.slot == 0 || !host_.frame_ended(stale.frame)) {
            findings_.report({Fault::host_ptr_stale,
                              {{Role::accessed, e.site},
                               findings_.command(Role::enqueued, stale.writer, "writes"),
                               stale.creation},
                              e.written ? "wrote to" : "read"});
        }
        end(found->first);
    }

private:
    struct Stale {
        std::uint32_t watch = 0;
        Point writer;
        Part creation;
        FrameMark frame;
    };

    /// A parameter that only lacks `const` is no reason to warn.
    static bool surely_writes(const Command& command, const Access& access) {
        if (access.mode != Mode::may_write || !command.kernel) return access.mode == Mode::write;
        return access.object->kernels_only_write || access.object->image.pixel_bytes != 0 ||
               std::ranges::any_of(command.kernel->arguments, [&](const Argument& argument) {
                   return argument.object == access.object && argument.parameter.is_from_source;
               });
    }

    void note(const Command& command, const Access& access) {
        const Storage& storage = *access.storage;
        const auto is_hosts_memory = [&](const Access& other) {
            return !other.object &&
                   (!writes(access.mode) || other.region.extent().overlaps(storage.host_memory));
        };
        // A read of it, or a write from the array itself, is how the specification says to bring the two in
        // step.
        if (command.request.kind == Request::Kind::map || command.request.kind == Request::Kind::native ||
            std::ranges::any_of(command.accesses, is_hosts_memory))
            return end(storage.serial);
        if (command.request.kind == Request::Kind::unmap || !surely_writes(command, access) ||
            storage.allocation || storage.mappings.open_count() > 0)
            return;

        Region bytes = storage.image.pixel_bytes != 0 ? Region{0, storage.host_memory.size()} : access.region;
        bytes.begin += storage.host_memory.begin;
        const std::uint32_t watch =
            host_.watch_pages(bytes, command.position.at.command.site, Watching::stale);
        if (watch == 0) return;
        end(storage.serial);
        stale_[storage.serial] = {watch, command.position.at, Findings::creation(storage),
                                  host_.frame_holding(bytes.begin)};
    }

    void end(std::uint64_t storage) {
        if (const auto entry = stale_.extract(storage)) host_.unwatch_pages(entry.mapped().watch);
    }

    /// By the storage's serial.
    std::map<std::uint64_t, Stale> stale_;
};

}  // namespace cleat::rules
