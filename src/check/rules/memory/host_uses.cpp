#include "check/rules/memory/host_uses.hpp"

namespace cleat::rules {

namespace {

/// Each is looked at whenever a user event is set.
constexpr std::size_t most_blocked = 1024;
constexpr std::size_t most_polled = 64;

bool is_pending(const HostUse& use) {
    return use.kind == HostUse::Kind::destination || use.kind == HostUse::Kind::pending_view;
}

}  // namespace

bool HostUses::any_overlaps(Range memory) const {
    return std::ranges::any_of(by_kind_, [&](const auto& index) { return index.overlaps(memory); });
}

HostUses::Some HostUses::overlapping(Range memory) const {
    Some found;
    for (const auto& index : by_kind_)
        index.find(memory, [&](HostUse& use) { return found.push_back(&use), false; });
    return found;
}

HostUses::Some HostUses::with_region(const Region& region) const {
    Some found;
    const auto [begin, end] = region.extent();
    for (auto at = by_region_.lower_bound({begin, end, 0});
         at != by_region_.end() && at->second->region.extent() == region.extent(); ++at) {
        if (at->second->region == region) found.push_back(at->second);
    }
    return found;
}

HostUse* HostUses::with_page_watch(std::uint32_t watch) const {
    const auto found = by_page_watch_.find(watch);
    return found == by_page_watch_.end() ? nullptr : found->second;
}

HostUses::Some HostUses::blocked() {
    std::erase_if(blocked_, [](const auto& entry) { return !entry.second->command.blocked(); });
    Some found;
    for (const auto& [serial, use] : blocked_) found.push_back(use);
    return found;
}

bool HostUses::has_room_for_blocked() const { return blocked_.size() < most_blocked; }

HostUse& HostUses::add(HostUse::Kind kind, const Region& region, const Position& command) {
    // An ended view stays until its memory is mapped again or released.
    const auto entry = kind == HostUse::Kind::ended_view ? uses_.add_unbound({kind, region, command})
                                                         : uses_.add(command.at, {kind, region, command});
    HostUse& use = entry->second;
    use.self = entry;
    use.serial = ++added_;
    use.by_kind = by_kind_[static_cast<std::size_t>(kind)].insert(region.extent(), &use);
    by_region_.emplace(key_of(use), &use);
    host_.watch_frees(region.begin);
    if (kind == HostUse::Kind::source) return use;

    if (is_pending(use) && unreadable_++ == 0) host_.watch_reads(true);
    use.page_watch = host_.watch_pages(region, command.at.command.site,
                                       kind == HostUse::Kind::destination ? Watching::destination
                                       : is_pending(use)                  ? Watching::pending_mapping
                                                                          : Watching::ended_mapping);
    if (use.page_watch != 0) by_page_watch_[use.page_watch] = &use;
    return use;
}

void HostUses::hash(HostUse& use) {
    assert(use.kind == HostUse::Kind::source && !use.digest);
    use.digest = host_.digest(use.region, true);
    if (!use.digest) return;
    use.by_digest = hashed_.insert(use.region.extent(), &use);
    if (use.command.blocked()) blocked_.emplace(use.serial, &use);
}

void HostUses::drop_digest(HostUse& use) {
    if (!std::exchange(use.digest, std::nullopt)) return;
    hashed_.erase(use.by_digest);
    blocked_.erase(use.serial);
}

void HostUses::unwatch_pages(HostUse& use) {
    if (use.page_watch == 0) return;
    host_.unwatch_pages(use.page_watch);
    by_page_watch_.erase(std::exchange(use.page_watch, 0));
}

void HostUses::mark_polled(HostUse& use) {
    use.polled = true;
    polled_.emplace(use.serial, &use);
}

void HostUses::end_oldest_polled() {
    while (polled_.size() > most_polled) end(*polled_.begin()->second);
}

void HostUses::end(HostUse& use) {
    unwatch_pages(use);
    drop_digest(use);
    if (use.polled) polled_.erase(use.serial);
    if (is_pending(use) && --unreadable_ == 0) host_.watch_reads(false);
    host_.unwatch_frees(use.region.begin);
    by_region_.erase(key_of(use));
    by_kind_[static_cast<std::size_t>(use.kind)].erase(use.by_kind);
    uses_.erase(use.self);
}

void HostUses::end_all(Range memory) {
    for (HostUse* use : overlapping(memory)) end(*use);
}

void HostUses::end_ended_views_of(std::uint64_t object) {
    for (auto at = uses_.begin(); at != uses_.end() && at->second.kind == HostUse::Kind::ended_view;) {
        HostUse& use = (at++)->second;
        if (use.object == object) end(use);
    }
}

}  // namespace cleat::rules
