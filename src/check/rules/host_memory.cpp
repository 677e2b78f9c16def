#include "check/rules/host_memory.hpp"

#include <algorithm>

namespace cleat::rules {
namespace {

constexpr Range all_memory{0, ~std::uint64_t{0}};

/// Unordered commands on the same memory, each of which is hashed again when another joins them.
constexpr int most_equal_loans = 4;
/// Each is looked at whenever a user event is set.
constexpr std::size_t most_gated_loans = 1024;

const Allocation* allocation_of(const Access& access) {
    const bool shared = access.object && access.object->type == Type::allocation;
    return shared ? static_cast<const Allocation*>(access.object.get()) : nullptr;
}

/// Where the access lies in the address space; empty for a memory object.
Region addresses_of(const Access& access) {
    if (!access.object) return access.region;
    const Allocation* allocation = allocation_of(access);
    if (!allocation) return {};
    Region region = access.region;
    region.begin += address_of(allocation->handle);
    return region;
}

}  // namespace

HostMemory::Loan& HostMemory::lend(Use use, const Region& region, const Position& command) {
    const Point& at = command.at;
    // An ended view stays until its memory is mapped again or released.
    const auto entry = use == Use::ended_view ? loans_.add_unbound({use, region, command})
                                              : loans_.add(at, {use, region, command});
    Loan& loan = entry->second;
    loan.self = entry;
    index_.insert(region.extent(), &loan);
    model_.host.watch_frees(region.begin);
    if (use != Use::source) ++unreadable_;
    if (use != Use::source) loan.guard = model_.host.guard(region, at.command.site);
    if (loan.guard != 0) by_guard_[loan.guard] = &loan;
    return loan;
}

void HostMemory::lift_guard(Loan& loan) {
    if (loan.guard == 0) return;
    model_.host.lift(loan.guard);
    by_guard_.erase(std::exchange(loan.guard, 0));
}

void HostMemory::end(Loan& loan) {
    lift_guard(loan);
    if (!gated_.empty()) gated_.erase(&loan);
    if (loan.use != Use::source) --unreadable_;
    model_.host.unwatch_frees(loan.region.begin);
    index_.erase(loan.region.extent(), &loan);
    loans_.erase(loan.self);
}

void HostMemory::forget(Range memory) {
    for (Loan* loan : index_.overlapping(memory)) end(*loan);
}

void HostMemory::check(Loan& loan, Part noticed) {
    if (loan.command.aborted()) return;
    Fault fault{};
    if (loan.frame.slot != 0 && model_.host.frame_ended(loan.frame)) {
        fault = Fault::frame_ended;
    } else if (loan.digest && model_.host.digest(loan.region, false).value_or(*loan.digest) != *loan.digest) {
        fault = loan.command.blocked() ? Fault::source_changed_behind_user_event : Fault::source_changed;
    } else {
        return;
    }
    loan.frame = {};
    loan.digest.reset();
    noticed.label = "noticed here";
    findings_.report({loan.polled ? Fault::poll_orders_host : fault,
                      {findings_.command(Role::enqueued, loan.command.at), std::move(noticed)},
                      "reused"});
}

void HostMemory::before_enqueue(const Caller& caller, const Command& command) {
    if (loans_.empty()) return;
    if (command.request.kind == Request::Kind::native) forget(all_memory);
    for (const Access& access : command.accesses) {
        const Region region = addresses_of(access);
        if (region.empty()) continue;
        for (Loan* loan : index_.overlapping(region.extent())) {
            if (loan->use != Use::source || !loan->digest || !loan->region.overlaps(region)) continue;
            // Checking at each reuse also finds a source that is changed and then changed back.
            if (writes(access.mode) || loan->region == region) check(*loan, {Role::used, caller.site});
            if (writes(access.mode)) loan->digest.reset();
        }
    }
}

bool HostMemory::can_hash(const Command& command, const Access& access, const Region& region) const {
    const Allocation* allocation = allocation_of(access);
    if (allocation && !allocation->host_readable) return false;
    // It may be device memory from an allocator that cleat doesn't know.
    if (!allocation && command.request.may_name_allocations && model_.has_blind_spot) return false;
    // These change the memory by right.
    if (!last_native_.settled() || access.storage->history.has_pending_writer(access.region)) return false;
    if (host_pointers_.backs_unmapped_object(region.extent())) return false;
    return std::ranges::none_of(index_.overlapping(region.extent()),
                                [](const Loan* loan) { return loan->use == Use::pending_view; });
}

void HostMemory::lend(const Command& command, const Access& access) {
    const Region region = addresses_of(access);
    const Allocation* allocation = allocation_of(access);
    if (region.empty() || !access.storage || (allocation && !allocation->host_readable)) return;

    const Use use = writes(access.mode) ? Use::destination : Use::source;
    const auto earlier = index_.overlapping(region.extent());
    auto equal = std::ranges::count(earlier, region, &Loan::region);
    for (Loan* old : earlier) {
        if (old->use == Use::ended_view && !allocation && old->region.overlaps(region)) {
            findings_.report({Fault::view_touched_after_unmap,
                              {findings_.command(Role::enqueued, command.position.at),
                               findings_.command(Role::unmapped, old->command.at)},
                              "passed on"});
            end(*old);
        } else if (old->use == use && old->region == region &&
                   (equal > most_equal_loans || command.position.follows(old->command.at))) {
            --equal;
            end(*old);
        }
    }
    if (command.request.blocking) return;

    const bool gated = command.position.blocked();
    const bool hashed = use == Use::source && (!gated || gated_.size() < most_gated_loans) &&
                        can_hash(command, access, region);
    Loan& loan = lend(use, region, command.position);
    loan.frame = model_.host.frame_holding(region.begin);
    if (hashed) loan.digest = model_.host.digest(region, true);
    if (hashed && gated) gated_.insert(&loan);
}

void HostMemory::enqueued(const Command& command) {
    if (command.request.kind == Request::Kind::native) last_native_ = command.position;
    if (command.request.kind != Request::Kind::transfer) return;
    for (const Access& access : command.accesses) lend(command, access);
}

void HostMemory::mapped(const Command& command, const Mapping& mapping) {
    if (mapping.view.empty()) return;
    for (Loan* old : index_.overlapping(mapping.view.extent())) {
        if (old->use == Use::ended_view)
            end(*old);
        else
            old->digest.reset();
    }
    // While another mapping is open, the same pointer may be in use by right.
    const auto open = std::ranges::count_if(command.accesses.front().storage->mappings,
                                            [](const Ref<Mapping>& other) { return !other->unmap; });
    if (command.request.blocking || open > 1 || mapping.times > 1) return;
    lend(Use::pending_view, mapping.view, command.position).object = mapping.object;
}

void HostMemory::unmapped(const Command& command, const Mapping& mapping) {
    if (mapping.view.empty()) return;
    forget(mapping.view.extent());
    const Access& access = command.accesses.front();
    const bool still_mapped = std::ranges::any_of(access.storage->mappings, [&](const Ref<Mapping>& other) {
        return !other->unmap && other->view.extent().overlaps(mapping.view.extent());
    });
    // The program's own memory has uses outside a mapping.
    if (still_mapped || !access.storage->host_memory.empty()) return;
    Loan& loan = lend(Use::ended_view, mapping.view, command.position);
    loan.object = mapping.object;
    // The driver may give the address to something else, and only a guard is worth that risk.
    if (loan.guard == 0) end(loan);
}

void HostMemory::released(const Memory& object) {
    for (auto at = loans_.begin(); at != loans_.end() && at->second.use == Use::ended_view;) {
        Loan& loan = (at++)->second;
        if (loan.object == object.serial) end(loan);
    }
    if (!object.storage) return;
    for (const Ref<Mapping>& mapping : object.storage->mappings) {
        if (mapping->object == object.serial && !mapping->unmap) forget(mapping->view.extent());
    }
}

void HostMemory::synchronized(const Position& position, SiteId site) {
    loans_.for_each_covered(position, [&](auto entry) {
        check(entry->second, {Role::synchronized, site});
        end(entry->second);
    });
}

void HostMemory::seen_complete(const Position& position, SiteId site) {
    std::size_t kept = 0;
    loans_.for_each_covered(position, [&](auto entry) {
        Loan& loan = entry->second;
        if (!loan.polled) check(loan, {Role::polled, site});
        loan.polled = true;
        // A program that only ever polls would pile these up.
        constexpr std::size_t most_kept = 64;
        if (++kept > most_kept) end(loan);
    });
}

void HostMemory::opening(const UserEventState& user_event, SiteId site) {
    // A change found later would count as a certain fault, so it has to be looked for now.
    std::erase_if(gated_, [](const Loan* loan) { return !loan->digest || !loan->command.blocked(); });
    for (Loan* loan : gated_) {
        if (loan->command.blockage().user_event == &user_event) check(*loan, {Role::called, site});
    }
}

void HostMemory::freed(Range memory, SiteId site) {
    bool reported = false;
    for (Loan* loan : index_.overlapping(memory)) {
        const bool lent = loan->use == Use::source || loan->use == Use::destination;
        if (lent && !loan->command.settled() && !std::exchange(reported, true)) {
            const bool polled = loan->command.at.seen_complete();
            findings_.report({polled ? Fault::poll_orders_host : Fault::freed_under_command,
                              {{Role::freed, site}, findings_.command(Role::enqueued, loan->command.at)},
                              polled ? "freed" : "host memory"});
        }
        end(*loan);
    }
}

void HostMemory::touched(std::uint32_t guard, SiteId site, bool written) {
    if (const auto found = by_guard_.find(guard); found != by_guard_.end())
        report_touch(*found->second, site, written);
}

void HostMemory::check_read(const Caller& caller, Range memory) {
    for (Loan* loan : index_.overlapping(memory)) {
        const bool forbidden = loan->use == Use::destination || loan->use == Use::pending_view;
        if (forbidden && loan->region.first_within(memory)) report_touch(*loan, caller.site, false);
    }
}

void HostMemory::report_touch(Loan& loan, SiteId site, bool written) {
    const bool ended = loan.use == Use::ended_view;
    Draft draft{
        loan.use == Use::destination ? Fault::destination_touched : Fault::pending_view_touched,
        {{Role::accessed, site}, findings_.command(ended ? Role::unmapped : Role::enqueued, loan.command.at)},
        written ? "wrote to" : "read"};
    if (ended) {
        draft.fault = Fault::view_touched_after_unmap;
    } else if (loan.command.at.seen_complete()) {
        draft.fault = Fault::poll_orders_host;
    } else if (loan.frame.slot != 0 && model_.host.frame_ended(loan.frame)) {
        draft = {Fault::frame_ended, {draft.parts[1]}};
    }
    if (ended || !loan.command.settled()) findings_.report(draft);
    // The loan goes on: the memory may yet be freed under the command.
    lift_guard(loan);
    loan.frame = {};
}

}  // namespace cleat::rules
