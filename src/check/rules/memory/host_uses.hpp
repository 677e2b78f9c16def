#pragma once

#include <unordered_map>

#include "check/model/host.hpp"
#include "check/model/memory/range_index.hpp"
#include "check/model/order/pending.hpp"

namespace cleat::rules {

using namespace model;

/// A pending command's claim on some of the host's memory.
struct HostUse {
    enum class Kind : std::uint8_t { source, destination, pending_view, ended_view };

    Kind kind{};
    Region region;
    Position command;
    std::uint64_t object = 0;  ///< For a view.
    FrameMark frame;
    bool polled = false;
    bool is_mended =
        false;  ///< The driver has a copy of the memory, or was done with it when the call returned.

    // These are HostUses's to change.
    std::optional<std::uint64_t> digest;
    std::uint32_t page_watch = 0;
    Pending<HostUse>::Entry self;
    RangeIndex<HostUse>::Entry by_kind;
    RangeIndex<HostUse>::Entry by_digest;
    std::uint64_t serial = 0;
};

/// The open uses, filed so that no question has to pass over many that are not its answer.
class HostUses {
public:
    using Some = SmallVector<HostUse*, 4>;

    explicit HostUses(Host& host) : host_{host} {}

    bool empty() const { return uses_.empty(); }
    const RangeIndex<HostUse>& of(HostUse::Kind kind) const {
        return by_kind_[static_cast<std::size_t>(kind)];
    }
    const RangeIndex<HostUse>& hashed() const { return hashed_; }
    bool any_overlaps(Range memory) const;
    Some overlapping(Range memory) const;
    Some with_region(const Region& region) const;
    HostUse* with_page_watch(std::uint32_t watch) const;
    /// The hashed sources that were behind a user event.
    Some blocked();
    bool has_room_for_blocked() const;

    template <class Visit>
    void for_each_covered(const Position& position, Stage stage, Visit visit) {
        uses_.for_each_covered(position, stage, [&](auto entry) { visit(entry->second); });
    }

    HostUse& add(HostUse::Kind kind, const Region& region, const Position& command);
    void hash(HostUse& use);
    void drop_digest(HostUse& use);
    void unwatch_pages(HostUse& use);
    void mark_polled(HostUse& use);
    /// A program that only ever polls would pile them up.
    void end_oldest_polled();
    void end(HostUse& use);
    void end_all(Range memory);
    void end_ended_views_of(std::uint64_t object);

private:
    using RegionKey = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>;
    static RegionKey key_of(const HostUse& use) {
        return {use.region.begin, use.region.extent().end, use.serial};
    }

    Host& host_;
    Pending<HostUse> uses_;
    std::array<RangeIndex<HostUse>, 4> by_kind_;
    RangeIndex<HostUse> hashed_;
    std::map<RegionKey, HostUse*> by_region_;
    std::unordered_map<std::uint32_t, HostUse*> by_page_watch_;
    std::map<std::uint64_t, HostUse*> blocked_;  ///< By serial.
    std::map<std::uint64_t, HostUse*> polled_;   ///< By serial.
    std::uint64_t added_ = 0;
    std::size_t unreadable_ = 0;
};

}  // namespace cleat::rules
