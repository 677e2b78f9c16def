#pragma once

#include <deque>

#include "check/rules/memory/host_uses.hpp"
#include "check/rules/rule.hpp"

namespace cleat::rules {

/// The host's memory that pending commands use: host-race, host-use-after-free, and the host's part of
/// unsynchronized-poll and mapped-use.
///
/// A source is hashed at the enqueue, and again when the host learns that the command is over. What
/// the host must not even read is watched.
class HostMemory : public Rule {
public:
    using Rule::Rule;

    void on(const Enqueuing& e) {
        if (!uses_.empty() && (e.command.reach != Reach::nothing || names_addresses(e.command)))
            stop_judging_what_it_writes(e.caller, e.command);
    }

    void on(const Placed& e) {
        const Command& command = e.command;
        if (command.reach != Reach::nothing) note_hidden_writer(command);
        if (command.request.kind != Request::Kind::transfer) return;
        for (const Access& access : command.accesses) add_use(e.caller.plan, command, access);
    }

    static SkipUntil may_skip(const Repeat& repeat) {
        return SkipUntil::only_if(repeat.command.reach == Reach::nothing && !names_addresses(repeat.command));
    }

    void on(const Mapped& e) {
        const Command& command = e.command;
        const Mapping& mapping = e.mapping;
        if (mapping.view.empty()) return;
        for (HostUse* old : uses_.of(Kind::ended_view).overlapping(mapping.view.extent())) uses_.end(*old);
        for (HostUse* old : uses_.hashed().overlapping(mapping.view.extent())) uses_.drop_digest(*old);
        // While another mapping is open, the same pointer may be in use by right.
        if (command.request.blocking || command.accesses.front().storage->mappings.open_count() > 1 ||
            mapping.times > 1)
            return;
        HostUse& use = uses_.add(Kind::pending_view, mapping.view, command.position);
        use.object = mapping.object;
        use.is_mended = e.caller.plan.await_transfer;
    }

    void on(const WaitAbandoned& e) {
        if (!e.is_transfer) return;
        uses_.for_each_covered(e.awaited, Stage::synchronized, [&](HostUse& use) {
            if (use.command.at.same_as(e.awaited.at)) use.is_mended = false;
        });
    }

    void on(const Unmapped& e) {
        const Mapping& mapping = e.mapping;
        if (mapping.view.empty()) return;
        uses_.end_all(mapping.view.extent());
        const Storage& storage = *e.command.accesses.front().storage;
        const auto shows_it_too = [&](const Mapping& other) {
            return !other.unmap && other.view.extent().overlaps(mapping.view.extent());
        };
        // The program's own memory has uses outside a mapping.
        if (!storage.host_memory.empty() ||
            storage.mappings.find_overlapping(mapping.region.extent(), true, shows_it_too))
            return;
        HostUse& use = uses_.add(Kind::ended_view, mapping.view, e.command.position);
        use.object = mapping.object;
        // The driver may give the address to something else, and only watched pages are worth that risk.
        if (use.page_watch == 0) uses_.end(use);
    }

    void on(const LastRelease& e) {
        if (e.again || (e.object.type != Type::memory && e.object.type != Type::allocation)) return;
        const auto& memory = static_cast<const Memory&>(e.object);
        if (!memory.storage) return;
        uses_.end_ended_views_of(memory.serial);
        for (const Mapping* mapping : memory.storage->mappings.open_of(memory.serial))
            uses_.end_all(mapping->view.extent());
    }

    /// The driver may make it of memory that it had mapped.
    void on(const Created& e) {
        if (e.object.type == Type::allocation)
            uses_.end_all(static_cast<const Allocation&>(e.object).addresses());
    }
    void on(const AllocationFreeing& e) { uses_.end_all(e.allocation.addresses()); }
    void on(const SightLost& /*event*/) { uses_.end_all(all_memory); }

    void on(const Synchronizing& e) {
        uses_.for_each_covered(e.position, Stage::synchronized, [&](HostUse& use) {
            check(use, Role::synchronized, e.site);
            uses_.end(use);
        });
    }

    void on(const Polled& e) {
        if (!e.complete || e.event.position.at.seen_complete()) return;
        uses_.for_each_covered(e.event.position, Stage::seen_complete, [&](HostUse& use) {
            if (use.polled) return;
            check(use, Role::polled, e.caller.site);
            uses_.mark_polled(use);
        });
        uses_.end_oldest_polled();
    }

    // A change found later would count as a certain fault, so it has to be looked for now.
    void on(const UserEventSetting& e) {
        if (e.cancels) return;
        for (HostUse* use : uses_.blocked()) {
            if (use->command.blockage().user_event == &e.user_event) check(*use, Role::called, e.caller.site);
        }
    }

    void on(const HostMemoryEnding& e) { e.matters |= uses_.any_overlaps(e.memory); }

    void on(const HostMemoryFreed& e) {
        bool reported = false;
        for (HostUse* use : uses_.overlapping(e.memory)) {
            const bool transfers = use->kind == Kind::source || use->kind == Kind::destination;
            if (transfers && !use->command.settled() && !std::exchange(reported, true)) {
                const bool polled = use->command.at.seen_complete();
                report(*use, {polled ? Fault::poll_orders_host : Fault::freed_under_command,
                              {{Role::freed, e.site}, findings_.command(Role::enqueued, use->command.at)},
                              polled ? "freed" : "host memory"});
            }
            uses_.end(*use);
        }
    }

    void on(const HostMemoryRead& e) {
        if (uses_.empty()) return;
        for (const Kind kind : {Kind::destination, Kind::pending_view}) {
            for (HostUse* use : uses_.of(kind).overlapping(e.memory)) {
                if (use->region.first_within(e.memory)) report_touch(*use, e.caller.site, false);
            }
        }
    }

    void on(const WatchedPageTouched& e) {
        if (HostUse* use = uses_.with_page_watch(e.watch)) report_touch(*use, e.site, e.written);
    }

private:
    using Kind = HostUse::Kind;

    static constexpr Range all_memory{0, ~std::uint64_t{0}};
    /// Unordered commands on the same memory, each of which is hashed again when another joins them.
    static constexpr std::size_t most_equal_uses = 4;
    /// Of the sources whose rows interleave with a destination's.
    static constexpr std::size_t most_compared = 64;

    struct HiddenWriter {
        Position command;
        Reach reach{};
    };

    static const Allocation* allocation_of(const Access& access) {
        const bool shared = access.object && access.object->type == Type::allocation;
        return shared ? static_cast<const Allocation*>(access.object.get()) : nullptr;
    }

    /// Where the access lies in the address space; empty for a memory object.
    static Region addresses_of(const Access& access) {
        if (!access.object) return access.region;
        const Allocation* allocation = allocation_of(access);
        if (!allocation) return {};
        Region region = access.region;
        region.begin += address_of(allocation->handle);
        return region;
    }

    static bool names_addresses(const Command& command) {
        return std::ranges::any_of(
            command.accesses, [](const Access& access) { return !access.object || allocation_of(access); });
    }

    void report(const HostUse& use, Draft draft) {
        // One behind a user event is awaited only when that is set.
        const Queue* queue = options_.mend ? model_.queue_of(use.command.at) : nullptr;
        draft.repaired =
            use.is_mended || (queue && use.kind != Kind::source && use.kind != Kind::ended_view &&
                              use.command.at.command.seq <= queue->finished_on_device);
        findings_.report(draft);
    }

    void check(HostUse& use, Role role, SiteId site) {
        if (use.command.aborted()) return;
        Fault fault{};
        if (use.frame.slot != 0 && host_.frame_ended(use.frame)) {
            fault = Fault::frame_ended;
        } else if (use.digest && host_.digest(use.region, false).value_or(*use.digest) != *use.digest) {
            fault = use.command.blocked() ? Fault::source_changed_behind_user_event : Fault::source_changed;
        } else {
            return;
        }
        use.frame = {};
        uses_.drop_digest(use);
        report(use, {use.polled ? Fault::poll_orders_host : fault,
                     {findings_.command(Role::enqueued, use.command.at), {role, site, "noticed here"}},
                     "reused"});
    }

    [[gnu::noinline]] void stop_judging_what_it_writes(const Caller& caller, const Command& command) {
        const auto check_for_last_time = [&](HostUse& use) {
            check(use, Role::used, caller.site);
            uses_.drop_digest(use);
        };
        // A native kernel is host code, and may even free the memory.
        if (command.request.kind == Request::Kind::native) uses_.end_all(all_memory);
        if (command.reach == Reach::any_memory ||
            (command.reach == Reach::shared_memory && std::exchange(hashed_shared_memory_, false))) {
            for (HostUse* use : uses_.hashed().overlapping(all_memory)) check_for_last_time(*use);
        }
        for (const Access& access : command.accesses) {
            const Region region = addresses_of(access);
            if (region.empty()) continue;
            if (!writes(access.mode)) {
                // Checking at each reuse also finds a source that is changed and then changed back.
                for (HostUse* use : uses_.with_region(region)) {
                    if (use->digest) check(*use, Role::used, caller.site);
                }
                continue;
            }
            const HostUses::Some near = uses_.hashed().overlapping(region.extent());
            for (HostUse* use : near) {
                if (near.size() > most_compared || use->region.overlaps(region)) check_for_last_time(*use);
            }
        }
    }

    [[gnu::noinline]] void note_hidden_writer(const Command& command) {
        while (!hidden_writers_.empty() && hidden_writers_.back().reach <= command.reach &&
               command.position.follows(hidden_writers_.back().command.at)) {
            hidden_writers_.pop_back();
        }
        while (!hidden_writers_.empty() && hidden_writers_.front().command.settled())
            hidden_writers_.pop_front();
        hidden_writers_.push_back({command.position, command.reach});
    }

    bool has_hidden_writer(bool is_shared) {
        while (!hidden_writers_.empty() && hidden_writers_.front().command.settled())
            hidden_writers_.pop_front();
        return hidden_writers_.size() > most_compared ||
               std::ranges::any_of(hidden_writers_, [&](const HiddenWriter& writer) {
                   return (is_shared || writer.reach == Reach::any_memory) && !writer.command.settled();
               });
    }

    bool can_hash(const Command& command, const Access& access, const Region& region) {
        const bool is_shared = allocation_of(access) != nullptr;
        // It may be device memory from an allocator that cleat doesn't know.
        if (!is_shared && command.request.may_name_allocations && model_.has_blind_spot) return false;
        if (command.position.blocked() && !uses_.has_room_for_blocked()) return false;
        // These change the memory by right.
        return !has_hidden_writer(is_shared) && !access.storage->history.has_pending_writer(access.region) &&
               !model_.host_backings.backs_unmapped_object(region.extent()) &&
               !uses_.of(Kind::pending_view).overlaps(region.extent());
    }

    bool overruns_heap_block(Range bytes) {
        const Range block = host_.heap_block_at(bytes.begin);
        return !block.empty() && bytes.end > block.end;
    }

    void add_use(const Plan& plan, const Command& command, const Access& access) {
        const Region region = addresses_of(access);
        const Allocation* allocation = allocation_of(access);
        if (region.empty() || !access.storage || (allocation && !allocation->host_readable)) return;

        for (HostUse* view : uses_.of(Kind::ended_view).overlapping(region.extent())) {
            if (allocation || !view->region.overlaps(region) || !host_.still_watches(view->page_watch))
                continue;
            findings_.report({Fault::view_touched_after_unmap,
                              {findings_.command(Role::enqueued, command.position.at),
                               findings_.command(Role::unmapped, view->command.at)},
                              "passed on"});
            uses_.end(*view);
        }
        const Kind kind = writes(access.mode) ? Kind::destination : Kind::source;
        const HostUses::Some earlier = uses_.with_region(region);
        std::size_t equal = earlier.size();
        for (HostUse* old : earlier) {
            if (old->kind != kind || (equal <= most_equal_uses && !command.position.follows(old->command.at)))
                continue;
            --equal;
            uses_.end(*old);
        }
        // An overrun has its own finding, and what lies beyond the block is another's to change.
        if (command.request.blocking || overruns_heap_block(region.extent())) return;

        HostUse& use = uses_.add(kind, region, command.position);
        use.frame = host_.frame_holding(region.begin);
        use.is_mended = plan.await_transfer || (plan.stage_source && !allocation);
        if (kind != Kind::source || options_.profile || !can_hash(command, access, region)) return;
        uses_.hash(use);
        hashed_shared_memory_ |= allocation != nullptr;
    }

    void report_touch(HostUse& use, SiteId site, bool written) {
        const bool ended = use.kind == Kind::ended_view;
        Draft draft{use.kind == Kind::destination ? Fault::destination_touched : Fault::pending_view_touched,
                    {{Role::accessed, site},
                     findings_.command(ended ? Role::unmapped : Role::enqueued, use.command.at)},
                    written ? "wrote to" : "read"};
        if (ended) {
            draft.fault = Fault::view_touched_after_unmap;
        } else if (use.command.at.seen_complete()) {
            draft.fault = Fault::poll_orders_host;
        } else if (use.frame.slot != 0 && host_.frame_ended(use.frame)) {
            draft = {Fault::frame_ended, {draft.parts[1]}};
        }
        if (ended || !use.command.settled()) report(use, std::move(draft));
        // The use goes on: the memory may yet be freed under the command.
        uses_.unwatch_pages(use);
        use.frame = {};
    }

    HostUses uses_{host_};
    std::deque<HiddenWriter> hidden_writers_;  ///< Pending commands that may write more than their accesses.
    bool hashed_shared_memory_ = false;
};

}  // namespace cleat::rules
