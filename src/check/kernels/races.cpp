#include "check/kernels/races.hpp"

namespace cleat::kernels {

std::uint32_t Races::begin_copy(std::uint32_t event, std::uint32_t epoch) {
    under_way_.push_back(copies_.size());
    copies_.push_back({event, epoch});
    return under_way_.back();
}

void Races::await(std::uint32_t event) {
    std::erase_if(under_way_, [&](std::uint32_t number) {
        Copy& copy = copies_[number];
        copy.is_under_way = event != 0 && copy.event != 0 && copy.event != event;
        return !copy.is_under_way;
    });
}

bool Races::are_ordered_in_group(const Touch& earlier, const Touch& later) const {
    if (site_of(earlier).is_copy())
        return !copies_[earlier.epoch].is_under_way || earlier.record == later.record;
    if (!site_of(later).is_copy()) return earlier.item == later.item || earlier.epoch != later.epoch;
    // Any work-item may carry out a copy. Double buffering relies on a wait to gather them, as it does on all
    // drivers.
    return group_size_ == 1 || earlier.epoch != copies_[later.epoch].epoch || earlier.waits != later.waits;
}

/// Where the trace cannot tell, it takes the values to be the same.
bool Races::store_alike(const Touch& a, const Touch& b, bool in_group) const {
    const twin::Site& left = site_of(a);
    const twin::Site& right = site_of(b);
    const auto overwrites = [&](const twin::Site& site) {
        return site.kind == twin::Site::Kind::write || (site.kind == twin::Site::Kind::copy_to && !in_group);
    };
    if (!overwrites(left) || !overwrites(right)) return false;
    const std::uint32_t distance =
        a.record->object == b.record->object ? a.record->offset - b.record->offset : 0;
    const bool repeat_a_word =
        (left.bytes | right.bytes | distance) % 4 == 0 && (a.record->value | b.record->value) % 2 == 0;
    const bool can_compare =
        left.has_value && right.has_value && (repeat_a_word || (left.bytes == right.bytes && distance == 0));
    return !can_compare || a.record->value == b.record->value;
}

bool Races::is_harmless(const Touch& earlier, const Touch& later, bool in_group,
                        const Touches& writes) const {
    if (store_alike(earlier, later, in_group)) return true;
    const Touch& reader = changes(later) ? earlier : later;
    const Touch& writer = changes(later) ? later : earlier;
    if (site_of(reader).kind != twin::Site::Kind::read) return false;
    if (site_of(reader).is_filter && site_of(writer).is_idempotent) return true;
    // Where all store one value, each may also read back its own.
    return site_of(writer).compares || std::ranges::any_of(writes.kept, [&](const Touch& own) {
               return own && own.item == reader.item && own.record < reader.record &&
                      store_alike(own, writer, in_group);
           });
}

Conflict Races::add(const Touch& touch, AccessHistory& history) {
    const twin::Site& site = site_of(touch);
    Conflict conflict;
    for (const Touches* earlier : {&history.writes, changes(touch) ? &history.reads : nullptr,
                                   site.is_atomic() ? nullptr : &history.atomics}) {
        for (const Touch& other : earlier ? std::span{earlier->kept} : std::span<const Touch>{}) {
            if (!other || (conflict.other && !conflict.is_excused)) continue;
            const bool in_group = other.item / group_size_ == touch.item / group_size_;
            if ((in_group && are_ordered_in_group(other, touch)) ||
                is_harmless(other, touch, in_group, history.writes))
                continue;
            found_ = other;
            const bool is_excused = touch.has_acquired || other.has_acquired || plan_.has_assembly ||
                                    (in_group && plan_.has_sub_groups);
            conflict = {&found_, is_excused, in_group};
        }
    }
    if (site.kind != twin::Site::Kind::atomic_read)
        (site.is_atomic() ? history.atomics : changes(touch) ? history.writes : history.reads).add(touch);
    return conflict;
}

}  // namespace cleat::kernels
