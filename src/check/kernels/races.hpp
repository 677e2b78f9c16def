// Whether two traced accesses to the same bytes race.
#pragma once

#include "check/kernels/slices.hpp"

namespace cleat::kernels {

/// An access, with where its work-item stood. A group's copy counts as its first work-item's.
struct Touch {
    const TraceRecord* record = nullptr;
    std::uint32_t item = 0;
    /// The number of barriers so far that fence this memory. For a copy that has begun, its number.
    std::uint32_t epoch = 0;
    /// The number of waits for copies so far.
    std::uint32_t waits = 0;
    /// An atomic may have put it after some other work-item's accesses.
    bool has_acquired = false;
    /// It stores the value that is there, and so races as a read does.
    bool stores_back = false;

    explicit operator bool() const { return record != nullptr; }
};

/// Enough of one kind of access to find another work-item's: the first of all, and the last two work-items'.
struct Touches {
    std::array<Touch, 3> kept;

    bool empty() const { return !kept[0]; }
    void add(const Touch& touch) {
        if (empty()) kept[0] = touch;
        if (kept[1].item != touch.item || kept[1].epoch != touch.epoch) kept[2] = kept[1];
        kept[1] = touch;
    }
};

struct AccessHistory {
    Touches reads, writes, atomics;
};

struct Conflict {
    const Touch* other = nullptr;
    /// It may be that atomics or sub-groups order the two, though not as the replay does.
    bool is_excused = false;
    bool is_in_group = false;
};

class Races {
public:
    Races(const twin::Plan& plan, std::uint64_t group_size) : plan_{plan}, group_size_{group_size} {}

    /// Adds the touch to the history, after it has looked there for one that nothing orders it with.
    Conflict add(const Touch& touch, AccessHistory& history);

    /// Gives the copy's number, for the touches that follow.
    std::uint32_t begin_copy(std::uint32_t event, std::uint32_t epoch);
    void await(std::uint32_t event);

private:
    struct Copy {
        std::uint32_t event;
        std::uint32_t epoch;
        bool is_under_way = true;
    };

    const twin::Site& site_of(const Touch& touch) const { return plan_.sites[touch.record->site - 1]; }
    bool changes(const Touch& touch) const { return site_of(touch).writes() && !touch.stores_back; }
    bool are_ordered_in_group(const Touch& earlier, const Touch& later) const;
    bool store_alike(const Touch& a, const Touch& b, bool in_group) const;
    bool is_harmless(const Touch& earlier, const Touch& later, bool in_group, const Touches& writes) const;

    const twin::Plan& plan_;
    const std::uint64_t group_size_;
    std::vector<Copy> copies_;
    std::vector<std::uint32_t> under_way_;
    /// `Conflict::other` points here, since the history moves on.
    Touch found_;
};

}  // namespace cleat::kernels
