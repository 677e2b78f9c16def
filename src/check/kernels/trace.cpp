#include "check/kernels/trace.hpp"

#include <tsl/robin_map.h>

#include <deque>
#include <map>
#include <numeric>
#include <set>

#include "check/kernels/divergence.hpp"
#include "check/kernels/held_values.hpp"

namespace cleat::kernels {
namespace {

using twin::Site;
using twin::Use;
using Kind = Site::Kind;

constexpr std::uint64_t most_copied_elements = 1 << 16;
/// Each takes about 300 bytes.
constexpr std::size_t most_granules = 1 << 21;

struct Granule {
    AccessHistory history;
    /// What was last stored here, if that is undefined.
    Undefined content;
    bool is_written = false;
};

/// By number. The table has only pointers, since it is half empty.
class Granules {
public:
    Granule& operator[](std::uint64_t number) {
        Granule*& known = table_[number];
        return *(known ? known : known = &all_.emplace_back());
    }
    const Granule* find(std::uint64_t number) const {
        const auto known = table_.find(number);
        return known == table_.end() ? nullptr : known->second;
    }
    std::size_t size() const { return all_.size(); }
    void clear() {
        table_.clear();
        all_.clear();
    }

private:
    tsl::robin_map<std::uint64_t, Granule*, model::Scatter> table_;
    std::deque<Granule> all_;
};

struct TracedMemory {
    /// Every access begins and ends at a multiple of this.
    std::uint64_t granule = 0;
    bool is_written = false;
    bool is_opaque = false;
    /// The replay's order of its accesses may not be the device's.
    bool has_conflict = false;
    Granules granules;
    boost::icl::interval_set<std::uint64_t> written;
};

/// Whether the kernel never uses these bytes of the value that the site loads.
bool is_unused(const Site& site, std::uint64_t first, std::uint64_t count) {
    return first + count <= site.used_bytes.size() &&
           std::ranges::count(std::span{site.used_bytes}.subspan(first, count), 1) == 0;
}

/// Replays the accesses, one group after another and one stretch between barriers after another.
class Replay {
public:
    Replay(const twin::Plan& plan, const Launch& launch, const Slices& slices)
        : plan_{plan}, launch_{launch}, slices_{slices}, races_{plan, slices.group_size} {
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

    Verdict run() {
        bool is_whole = slices_.is_complete;
        for (std::size_t first = 0; first < slices_.of_item.size(); first += slices_.group_size) {
            if (granules() > most_granules) {
                // From here on, what earlier groups wrote is unknown.
                for (TracedMemory& memory : memories_) memory.granules.clear();
                is_whole = knows_all_writes_ = false;
            }
            replay_group(first);
        }
        // A read that races with the write has a finding already.
        std::erase_if(faults_, [&](const TracedFault& fault) {
            return fault.kind == TracedFault::Kind::uninitialized &&
                   memories_[memory_of_[fault.object]].has_conflict;
        });
        if (slices_.is_complete && knows_all_writes_) hand_over_writes();
        return {std::move(faults_), is_whole};
    }

private:
    std::size_t granules() const {
        std::size_t sum = 0;
        for (const TracedMemory& memory : memories_) sum += memory.granules.size();
        return sum;
    }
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
        memory.is_opaque |= site.kind == Kind::opaque_write ||
                            (site.kind == Kind::copy_to && record.value > most_copied_elements);
    }

    void replay_group(std::size_t first) {
        for (std::uint32_t object = 0; object < memories_.size(); ++object) {
            if (plan_.objects[object].is_local()) memories_[object].granules.clear();
        }
        staged_.clear();
        held_.clear();
        last_values_.clear();
        group_ = {};
        const auto items = std::span{slices_.of_item}.subspan(first, slices_.group_size);
        std::vector<Records> left(items.begin(), items.end());
        // Beyond a barrier that a cut slice has not reached, writes would be missing.
        for (bool all_arrive = true; all_arrive;) {
            const Records leader = left.front();
            bool any_acquired = false;
            for (std::size_t index = 0; index < left.size(); ++index) {
                const auto barrier = std::ranges::find(
                    left[index], Kind::barrier, [&](const TraceRecord& one) { return site_of(one).kind; });
                any_acquired |= replay_stretch(first + index, {left[index].begin(), barrier});
                all_arrive = all_arrive && barrier != left[index].end();
                if (barrier != left[index].end()) left[index] = {barrier + 1, left[index].end()};
            }
            group_.has_acquired = any_acquired;
            if (all_arrive) pass_barrier(first, leader.first(leader.size() - left.front().size()));
        }
    }

    Touch touch_of(const TraceRecord& record, std::uint32_t item) const {
        return {&record, item,
                plan_.objects[record.object].is_local() ? group_.local_epoch : group_.global_epoch,
                group_.waits, group_.has_acquired};
    }

    /// Returns whether the work-item may have acquired something by the end.
    bool replay_stretch(std::uint32_t item, Records records) {
        bool has_acquired = group_.has_acquired;
        for (const TraceRecord& record : records) {
            const Site& site = site_of(record);
            if (site.kind < Kind::copy_from && is_followed(record)) {
                Touch touch = touch_of(record, item);
                touch.has_acquired = has_acquired;
                touch.stores_back = stores_back(touch);
                replay(touch, begin_of(record));
            } else if (site.kind == Kind::passing) {
                for (Undefined value : held_.pass(item, record.site - 1)) {
                    value.is_computed |= site.use == Use::used;
                    if (is_fault(value, false))
                        add(TracedFault::Kind::uninitialized, value.load, nullptr, value.at);
                }
            }
            has_acquired |= site.may_acquire;
        }
        return has_acquired;
    }

    /// Whether it stores what its work-item last saw there. It has to be given each access, in order.
    bool stores_back(const Touch& touch) {
        const TraceRecord& record = *touch.record;
        const Site& site = site_of(record);
        if (site.kind == Kind::update && site.may_store_back && record.value == 1) return true;
        const std::tuple place{touch.item, record.object, record.offset};
        if (!site.writes()) {
            if (site.has_value) last_values_[place] = &record;
            return false;
        }
        const auto load = last_values_.extract(place);
        return load && site.kind == Kind::write && site.may_store_back &&
               load.mapped()->value == record.value && site_of(*load.mapped()).bytes == site.bytes;
    }

    /// `stretch` is the first work-item's, up to and with the barrier.
    void pass_barrier(std::uint32_t item, Records stretch) {
        const TraceRecord& barrier = stretch.back();
        for (const TraceRecord& record : stretch) {
            const Site& site = site_of(record);
            if (!site.is_copy() || !is_followed(record) || record.value > most_copied_elements) continue;
            Touch touch = touch_of(record, item);
            touch.epoch = races_.begin_copy(site.event, touch.epoch);
            const std::uint64_t stride = std::uint64_t{site.bytes} * (site.is_strided ? barrier.value : 1);
            for (std::uint64_t index = 0; index < record.value; ++index)
                replay(touch, begin_of(record) + index * stride);
        }
        group_.local_epoch += barrier.offset & 1;
        group_.global_epoch += barrier.offset >> 1 & 1;
        if (!site_of(barrier).awaits_copies) return;
        races_.await(site_of(barrier).event);
        ++group_.waits;
    }

    void replay(const Touch& touch, std::uint64_t begin) {
        const Site& site = site_of(*touch.record);
        TracedMemory& memory = memories_[memory_of_[touch.record->object]];
        const Argument* argument = argument_of(touch.record->object);
        // After an acquisition, it may read what a group outside the sample wrote.
        const bool knows_contents = knows_all_writes_ && !memory.is_opaque &&
                                    (!argument || (argument->written && !touch.has_acquired));
        const bool may_be_used = site.use != Use::unknown || !site.holders.empty();
        if (site.reads() && may_be_used && knows_contents) follow_load(touch, begin, memory);
        if (!memory.is_written) return;

        Undefined content;
        if (site.writes() && !staged_.empty()) {
            if (auto node = staged_.extract({touch.item, touch.record->site - 1})) content = node.mapped();
        }
        for (std::uint64_t at = begin; at < begin + site.bytes; at += memory.granule) {
            if (is_unused(site, at - begin, memory.granule)) continue;
            Granule& granule = memory.granules[at / memory.granule];
            granule.is_written |= site.writes();
            if (site.writes()) granule.content = content;
            const Conflict conflict = races_.add(touch, granule.history);
            if (!conflict.other) continue;
            memory.has_conflict = true;
            if (conflict.is_excused) continue;
            add(conflict.is_in_group ? TracedFault::Kind::race_in_group
                                     : TracedFault::Kind::race_across_groups,
                touch, conflict.other, at);
        }
        if (site.writes() && argument && argument->writes)
            memory.written += boost::icl::interval<std::uint64_t>::right_open(begin, begin + site.bytes);
    }

    /// Reports an undefined value where it matters, and otherwise follows it into local memory.
    void follow_load(const Touch& touch, std::uint64_t begin, const TracedMemory& memory) {
        const Site& site = site_of(*touch.record);
        std::optional<Undefined> value = undefined_in(touch, begin, memory);
        if (!value) return;
        held_.add(touch.item, site, *value);
        value->is_computed |= site.use == Use::used || site.use == Use::staged_result;
        if (site.use < Use::copied) {
            if (site.staged_at) staged_.try_emplace({touch.item, *site.staged_at}, *value);
            return;
        }
        if (is_fault(*value, site.is_partly_used) && !is_overwritten(touch))
            add(TracedFault::Kind::uninitialized, value->load, nullptr, value->at);
    }

    /// Copying a buffer's padding is no use of it. An input that is all padding is a fault, though.
    bool is_fault(const Undefined& value, bool is_partly_used) const {
        const bool may_be_padding = argument_of(value.load.record->object) && !value.is_computed;
        return !(may_be_padding || is_partly_used) || is_blank_input(value.load.record->object);
    }

    bool is_blank_input(std::uint32_t object) const {
        const Argument* argument = argument_of(object);
        return argument && argument->written && !memories_[memory_of_[object]].is_written &&
               !argument->written->may_cover(0, argument->written->size, false);
    }

    /// Whether the work-item may go on to replace the value that it has loaded.
    bool is_overwritten(const Touch& load) const {
        const std::vector<std::uint32_t>& sites = site_of(*load.record).overwritten_at;
        const Records all = slices_.of_item[load.item];
        return !sites.empty() &&
               (slices_.is_cut(load.item) ||
                std::ranges::any_of(all.subspan(load.record - all.data()), [&](const TraceRecord& later) {
                    return std::ranges::count(sites, later.site - 1) > 0;
                }));
    }

    std::optional<Undefined> undefined_in(const Touch& touch, std::uint64_t begin,
                                          const TracedMemory& memory) const {
        const Site& site = site_of(*touch.record);
        const Argument* argument = argument_of(touch.record->object);
        std::optional<Undefined> found;
        for (std::uint64_t at = begin; at < begin + site.bytes; at += memory.granule) {
            const Granule* granule = memory.granules.find(at / memory.granule);
            const bool is_written = (granule && granule->is_written) ||
                                    (argument && argument->written &&
                                     argument->written->may_cover(at, at + memory.granule, site.is_scalar));
            if (!is_written) {
                found = Undefined{touch, begin};
            } else if (granule && granule->content.load) {
                found = granule->content;
            } else if (!site.is_scalar) {
                // A vector or a struct may have parts that are padding, or are never used.
                return std::nullopt;
            }
        }
        return found;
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
            return TracedFault::Party{one.record->site - 1, slices_.global_id(one.item)};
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
    Races races_;
    struct Group {
        std::uint32_t local_epoch = 0;
        std::uint32_t global_epoch = 0;
        std::uint32_t waits = 0;
        bool has_acquired = false;
    } group_;
    /// By work-item, and the site that is going to store it.
    std::map<std::pair<std::uint32_t, std::uint32_t>, Undefined> staged_;
    HeldValues held_;
    /// The loads whose values may be stored back, by work-item, object and offset.
    std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, const TraceRecord*> last_values_;
    std::set<std::tuple<bool, std::uint32_t, std::uint32_t, std::uint32_t>> seen_;
    std::vector<TracedFault> faults_;
};

}  // namespace

Verdict judge_trace(const twin::Plan& plan, const Launch& launch, Records trace) {
    const Slices slices{plan, launch, trace};
    // Nothing else can be trusted after it.
    if (const auto divergence = find_divergence(plan, slices)) return {{*divergence}};
    Verdict verdict = Replay{plan, launch, slices}.run();
    for (const Records slice : slices.of_item)
        verdict.longest_slice = std::max<std::uint64_t>(verdict.longest_slice, slice.size());
    return verdict;
}

}  // namespace cleat::kernels
