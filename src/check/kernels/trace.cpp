#include "check/kernels/trace.hpp"

#include <tsl/robin_map.h>

#include <cstring>
#include <map>
#include <numeric>
#include <set>

namespace cleat::kernels {
namespace {

using twin::Site;
using twin::TraceRecord;
using Records = std::span<const TraceRecord>;
using Kind = Site::Kind;

/// The trace, cut up by group and work-item.
class Slices {
public:
    Slices(const twin::Plan& plan, const Launch& launch, Records trace) : launch_{launch} {
        constexpr std::size_t header_records = sizeof header_ / sizeof(TraceRecord);
        std::memcpy(&header_, trace.data(), sizeof header_);
        group_size = std::uint64_t{header_.local_size[0]} * header_.local_size[1] * header_.local_size[2];
        const std::uint64_t items = group_size * header_.traced_groups;
        if (header_.slice == 0 || items > (trace.size() - header_records) / header_.slice) return;
        is_complete = header_.traced_groups == all_groups();
        for (std::uint64_t item = 0; item < items; ++item) {
            const Records slice = trace.subspan(header_records + item * header_.slice, header_.slice);
            const auto end = std::ranges::find_if(
                slice, [&](const TraceRecord& one) { return one.site == 0 || one.site > plan.sites.size(); });
            of_item.emplace_back(slice.begin(), end);
            is_complete = is_complete && !is_cut(item);
        }
    }

    bool is_cut(std::size_t item) const { return of_item[item].size() == header_.slice; }

    WorkItem global_id(std::size_t item) const {
        const std::uint64_t place = item / group_size;
        std::uint64_t group =
            place < header_.traced_groups / 2 ? place : all_groups() - (header_.traced_groups - place);
        std::uint64_t local = item % group_size;
        WorkItem id{};
        for (std::size_t axis = 0; axis < id.size(); ++axis) {
            id[axis] = launch_.geometry.offset[axis] +
                       group % header_.groups[axis] * header_.local_size[axis] +
                       local % header_.local_size[axis];
            group /= header_.groups[axis];
            local /= header_.local_size[axis];
        }
        return id;
    }

    std::uint64_t group_size = 0;
    std::vector<Records> of_item;
    bool is_complete = false;

private:
    std::uint64_t all_groups() const {
        return std::uint64_t{header_.groups[0]} * header_.groups[1] * header_.groups[2];
    }

    const Launch& launch_;
    twin::TraceHeader header_{};
};

/// Compares each work-item's way through the barriers with that of the first in its group.
std::optional<TracedFault> find_divergence(const twin::Plan& plan, const Slices& slices) {
    const auto way_of = [&](std::size_t item) {
        std::vector<std::uint32_t> sites;
        for (const TraceRecord& record : slices.of_item[item]) {
            const Kind kind = plan.sites[record.site - 1].kind;
            if (kind >= Kind::barrier && kind != Kind::passing) sites.push_back(record.site - 1);
            if (kind == Kind::leaving) break;
        }
        return sites;
    };
    std::vector<std::uint32_t> model;
    for (std::size_t item = 0; item < slices.of_item.size(); ++item) {
        const std::size_t leader = item - item % slices.group_size;
        if (item == leader) model = way_of(item);
        const std::vector<std::uint32_t> way = way_of(item);
        const auto [theirs, ours] = std::ranges::mismatch(model, way);
        using Party = std::optional<TracedFault::Party>;
        Party first = theirs == model.end() ? Party{} : Party{{*theirs, slices.global_id(leader)}};
        Party second = ours == way.end() ? Party{} : Party{{*ours, slices.global_id(item)}};
        if ((!first && slices.is_cut(leader)) || (!second && slices.is_cut(item))) continue;
        const auto arrives = [&](const Party& party) {
            return party && plan.sites[party->site].kind != Kind::leaving;
        };
        if (!arrives(first)) std::swap(first, second);
        if (arrives(first)) return TracedFault{TracedFault::Kind::divergence, *first, second};
    }
    return std::nullopt;
}

struct Touch {
    /// The work-item + 1, or 0 for none.
    std::uint32_t item = 0;
    std::uint32_t epoch = 0;
    const TraceRecord* record = nullptr;
};

/// Enough of one kind of access to find another work-item's: the first of all, and the last two
/// work-items'.
struct Touches {
    std::array<Touch, 3> kept;

    void add(const Touch& touch) {
        if (kept[0].item == 0) kept[0] = touch;
        if (kept[1].item != touch.item) kept[2] = kept[1];
        kept[1] = touch;
    }
};

struct Granule {
    Touches reads, writes, atomics;
};

struct TracedMemory {
    /// Every access begins and ends at a multiple of this.
    std::uint64_t granule = 0;
    bool is_written = false;
    bool is_opaque = false;
    bool has_race = false;
    tsl::robin_map<std::uint64_t, Granule, model::Scatter> granules;
    boost::icl::interval_set<std::uint64_t> written;
};

/// Replays the accesses, one group after another and one stretch between barriers after another.
class Replay {
public:
    Replay(const twin::Plan& plan, const Launch& launch, const Slices& slices)
        : plan_{plan}, launch_{launch}, slices_{slices} {
        for (std::uint32_t object = 0; object < plan.objects.size(); ++object) {
            const Argument* argument = argument_of(object);
            const auto same = [&](const Argument& other) { return other.storage == argument->storage; };
            memory_of_.push_back(
                argument ? std::ranges::find_if(launch.arguments, same) - launch.arguments.begin() : object);
        }
        memories_.resize(plan.objects.size());
        knows_all_writes_ = !plan.has_untraced_writes;
        for (const Records records : slices.of_item) {
            for (const TraceRecord& record : records) survey(record);
        }
    }

    std::vector<TracedFault> run() {
        for (std::size_t first = 0; first < slices_.of_item.size(); first += slices_.group_size)
            replay_group(first);
        // A read that races with the write has a finding already.
        std::erase_if(faults_, [&](const TracedFault& fault) {
            return fault.kind == TracedFault::Kind::uninitialized &&
                   memories_[memory_of_[fault.object]].has_race;
        });
        if (slices_.is_complete && knows_all_writes_) hand_over_writes();
        return std::move(faults_);
    }

private:
    const Site& site_of(const TraceRecord& record) const { return plan_.sites[record.site - 1]; }
    const Argument* argument_of(std::uint32_t object) const {
        return object < launch_.arguments.size() && launch_.arguments[object].storage != 0
                   ? &launch_.arguments[object]
                   : nullptr;
    }
    bool is_followed(const TraceRecord& record) const {
        return record.object < plan_.objects.size() &&
               (argument_of(record.object) || plan_.objects[record.object].is_local());
    }
    std::uint64_t begin_of(const TraceRecord& record) const {
        const Argument* argument = argument_of(record.object);
        return (argument ? argument->start : 0) + static_cast<std::int32_t>(record.offset);
    }

    void survey(const TraceRecord& record) {
        const Site& site = site_of(record);
        if (site.kind >= Kind::barrier) return;
        if (!is_followed(record)) {
            const bool is_private = record.object < plan_.objects.size() &&
                                    plan_.objects[record.object].kind == twin::Object::Kind::variable;
            knows_all_writes_ = knows_all_writes_ && (is_private || !site.writes());
            return;
        }
        TracedMemory& memory = memories_[memory_of_[record.object]];
        memory.granule = std::gcd(memory.granule, std::gcd<std::uint64_t>(begin_of(record), site.bytes));
        memory.is_written |= site.writes();
        memory.is_opaque |= site.kind == Kind::opaque_write;
    }

    void replay_group(std::size_t first) {
        for (std::uint32_t object = 0; object < memories_.size(); ++object) {
            if (plan_.objects[object].is_local()) memories_[object].granules.clear();
        }
        const auto group = std::span{slices_.of_item}.subspan(first, slices_.group_size);
        std::vector<Records> left(group.begin(), group.end());
        std::uint32_t local_epoch = 0;
        std::uint32_t global_epoch = 0;
        // Beyond a barrier that a cut slice has not reached, writes would be missing.
        for (bool all_arrive = true; all_arrive;) {
            std::uint32_t fences = 0;
            for (std::size_t index = 0; index < left.size(); ++index) {
                const auto barrier = std::ranges::find(
                    left[index], Kind::barrier, [&](const TraceRecord& one) { return site_of(one).kind; });
                for (const TraceRecord& record : Records{left[index].begin(), barrier}) {
                    if (site_of(record).kind >= Kind::opaque_write || !is_followed(record)) continue;
                    replay({static_cast<std::uint32_t>(first + index + 1),
                            plan_.objects[record.object].is_local() ? local_epoch : global_epoch, &record});
                }
                all_arrive = all_arrive && barrier != left[index].end();
                if (barrier == left[index].end()) continue;
                fences |= barrier->offset;
                left[index] = {barrier + 1, left[index].end()};
            }
            local_epoch += fences & 1;
            global_epoch += fences >> 1 & 1;
        }
    }

    void replay(const Touch& touch) {
        const TraceRecord& record = *touch.record;
        const Site& site = site_of(record);
        TracedMemory& memory = memories_[memory_of_[record.object]];
        const Argument* argument = argument_of(record.object);
        const std::uint64_t begin = begin_of(record);
        // Copying a buffer's padding is no use of it.
        const bool must_be_defined = site.reads() && site.is_used && knows_all_writes_ && !memory.is_opaque &&
                                     (!argument || (argument->written && !site.is_only_copied));
        if (!memory.is_written && !must_be_defined) return;

        bool any_defined = false;
        bool all_defined = true;
        for (std::uint64_t at = begin; at < begin + site.bytes; at += memory.granule) {
            Granule& granule = memory.granules[at / memory.granule];
            if (must_be_defined) {
                const bool is_defined =
                    granule.writes.kept[0].item != 0 || granule.atomics.kept[0].item != 0 ||
                    (argument && argument->written->may_cover(at, at + memory.granule, site.is_scalar));
                any_defined |= is_defined;
                all_defined &= is_defined;
            }
            if (!plan_.has_own_synchronization) find_races(touch, granule, memory, at);
            (site.kind == Kind::atomic ? granule.atomics
             : site.writes()           ? granule.writes
                                       : granule.reads)
                .add(touch);
        }
        // A vector or a struct may have parts that are padding, or are never used.
        if (must_be_defined && !(site.is_scalar ? all_defined : any_defined))
            add(TracedFault::Kind::uninitialized, touch, nullptr, begin);
        if (site.writes() && argument && argument->writes)
            memory.written += boost::icl::interval<std::uint64_t>::right_open(begin, begin + site.bytes);
    }

    bool store_alike(const Touch& a, const Touch& b) const {
        const Site& left = site_of(*a.record);
        const Site& right = site_of(*b.record);
        if (left.kind != Kind::write || right.kind != Kind::write) return false;
        const bool can_compare = left.has_value && right.has_value && left.bytes == right.bytes &&
                                 begin_of(*a.record) == begin_of(*b.record);
        return !can_compare || a.record->value == b.record->value;
    }

    void find_races(const Touch& touch, const Granule& granule, TracedMemory& memory, std::uint64_t at) {
        const Site& site = site_of(*touch.record);
        const auto is_in_group = [&](const Touch& other) {
            return (other.item - 1) / slices_.group_size == (touch.item - 1) / slices_.group_size;
        };
        // Where all store one value, each may also read back its own.
        const auto has_stored = [&](const Touch& reader, const Touch& writer) {
            return std::ranges::any_of(granule.writes.kept, [&](const Touch& own) {
                return own.item == reader.item && own.record < reader.record && store_alike(own, writer);
            });
        };
        for (const Touches* earlier : {&granule.writes, site.writes() ? &granule.reads : nullptr,
                                       site.kind == Kind::atomic ? nullptr : &granule.atomics}) {
            for (const Touch& other : earlier ? std::span{earlier->kept} : std::span<const Touch>{}) {
                if (other.item == 0 || other.item == touch.item ||
                    (is_in_group(other) && other.epoch != touch.epoch))
                    continue;
                if (store_alike(touch, other) ||
                    (site.writes() ? earlier == &granule.reads && has_stored(other, touch)
                                   : has_stored(touch, other)))
                    continue;
                memory.has_race = true;
                return add(is_in_group(other) ? TracedFault::Kind::race_in_group
                                              : TracedFault::Kind::race_across_groups,
                           touch, &other, at);
            }
        }
    }

    void add(TracedFault::Kind kind, const Touch& touch, const Touch* other, std::uint64_t at) {
        const Touch& first = other && other->record->site < touch.record->site ? *other : touch;
        const Touch* second = &first == &touch ? other : &touch;
        // Once for two lines, whichever of their accesses meet, and in whichever groups.
        const auto line_of = [&](const Touch* one) {
            return one && !site_of(*one->record).place.empty() ? site_of(*one->record).place.front().number
                                                               : 0;
        };
        if (!seen_
                 .emplace(second != nullptr, memory_of_[touch.record->object], line_of(&first),
                          line_of(second))
                 .second)
            return;
        const auto party = [&](const Touch& one) {
            return TracedFault::Party{one.record->site - 1, slices_.global_id(one.item - 1)};
        };
        const Argument* argument = argument_of(first.record->object);
        faults_.push_back({kind, party(first), second ? std::optional{party(*second)} : std::nullopt,
                           first.record->object,
                           static_cast<std::int64_t>(at - (argument ? argument->start : 0))});
    }

    void hand_over_writes() {
        for (std::uint32_t index = 0; index < launch_.arguments.size(); ++index) {
            const auto& writes = launch_.arguments[index].writes;
            if (writes && !memories_[memory_of_[index]].is_opaque)
                *writes = {true, memories_[memory_of_[index]].written};
        }
    }

    const twin::Plan& plan_;
    const Launch& launch_;
    const Slices& slices_;
    /// For each object, the first that shares its storage.
    std::vector<std::uint32_t> memory_of_;
    std::vector<TracedMemory> memories_;
    bool knows_all_writes_ = true;
    std::set<std::tuple<bool, std::uint32_t, std::uint32_t, std::uint32_t>> seen_;
    std::vector<TracedFault> faults_;
};

}  // namespace

std::vector<TracedFault> judge_trace(const twin::Plan& plan, const Launch& launch, Records trace) {
    const Slices slices{plan, launch, trace};
    // Nothing else can be trusted after it.
    if (const auto divergence = find_divergence(plan, slices)) return {*divergence};
    return Replay{plan, launch, slices}.run();
}

}  // namespace cleat::kernels
