#pragma once

#include <map>
#include <tuple>

#include "check/rules/lifetimes/unmatched_retain.hpp"
#include "check/rules/rule.hpp"

namespace cleat::rules {

/// leak: what is still held at exit, and what is piling up in a process that may never get there.
class Leaks : public Rule {
public:
    using Rule::Rule;

    void on(const Created& e) {
        const Object& object = e.object;
        Pile& pile = pile_of(object.created);
        if (was_overwritten(object)) ++pile.overwritten;
        ++pile.live;
        pile.bytes += object.bytes;
        if (pile.live > pile.peak && !pile.finding) reached_new_peak(pile, object);
        if (pile.finding) restate(pile);
    }

    void on(const EventOverwritten& e) { ++pile_of(e.event.created).overwritten; }

    void on(const LastRelease& e) {
        // An object that was revived through a query has left its pile already.
        if (e.again) return;
        const Object& object = e.object;
        Pile& pile = pile_of(object.created);
        --pile.live;
        pile.bytes -= object.bytes;
        if (was_overwritten(object)) {
            --pile.overwritten;
            if (!pile.keeps_copies) notice_copies(pile);
        }
        if (pile.finding) restate(pile);
    }

    /// A pile that stands as a finding has to be counted as it grows, in case the process is killed.
    SkipUntil may_skip(const Repeat& repeat) {
        return SkipUntil::only_if(!pile_of(repeat.caller.site).finding);
    }

    void on(const Exiting& e) {
        std::map<std::tuple<SiteId, SiteId, const char*>, Group> groups;
        model_.objects.for_each([&](const Object& object) {
            if (object.origin != Object::Origin::created || object.references <= 0 ||
                left_to_callback(object))
                return;
            const Tally retain = unmatched_retain(object, findings_.journal());
            Group& group = groups[{object.created, retain.site, object.noun.data()}];
            group.objects.push_back(&object);
            group.bytes += object.bytes;
            group.overwritten += was_overwritten(object) ? 1 : 0;
            group.extra_retains += retain.times;
        });

        for (auto& [key, group] : groups) {
            const Object& first = **std::ranges::min_element(group.objects, {}, &Object::serial);
            // A callback that has yet to run may release one of these, and one that is running a whole job.
            constexpr std::uint64_t largest_job = 8;
            if (holds_data(first) && group.objects.size() <= model_.open_callbacks) continue;
            if (group.objects.size() <= largest_job * model_.running_callbacks) continue;

            Draft draft{group.fault(), {}, std::string{first.noun}};
            if (e.is_abrupt && (draft.fault == Fault::leak_kept || draft.fault == Fault::leak_retained_once))
                continue;
            if (e.is_abrupt && draft.fault != Fault::leak_overwritten)
                draft.fault = Fault::leak_at_abrupt_exit;
            Findings::add_history(draft, first);
            const SiteId retain = std::get<1>(key);
            const auto headline = std::ranges::find_if(draft.parts, [&](const Part& part) {
                return retain != 0 ? part.role == Role::retained && part.site == retain
                                   : part.role == Role::created;
            });
            if (headline == draft.parts.end()) {
                draft.parts.insert(draft.parts.begin(), {Role::retained, retain, {}, 0, first.serial});
            } else {
                std::rotate(draft.parts.begin(), headline, headline + 1);
            }
            findings_.report(draft, group.objects.size(), group.bytes);
        }
    }

private:
    // A pile counts as growing if its events overwrite each other, or if it reaches new heights for a while.
    static constexpr std::uint64_t least_pile = 64;
    static constexpr std::uint32_t least_spells = 8;
    static constexpr Time spell_ns = 100'000'000;

    static bool holds_data(const Object& object) {
        return object.type == Type::event || object.type == Type::memory || object.type == Type::allocation;
    }

    /// Leaked objects with one creation site and one cause.
    struct Group {
        std::vector<const Object*> objects;
        std::uint64_t bytes = 0;
        std::uint64_t overwritten = 0;
        std::uint64_t extra_retains = 0;

        /// Whether the site makes the same thing again and again, as opposed to filling a cache or a pool.
        bool repeats() {
            constexpr std::size_t largest_pool = 16;
            const auto description = [](const Object* object) {
                return std::tuple{object->identity, object->creator};
            };
            std::ranges::sort(objects, {}, description);
            for (auto first = objects.begin(); first != objects.end();) {
                const auto equal =
                    std::ranges::equal_range(first, objects.end(), description(*first), {}, description);
                const bool work_between = std::ranges::any_of(equal, [&](const Object* object) {
                    return object->commands_before != (*first)->commands_before;
                });
                const bool never_pooled = (*first)->type == Type::sampler || (*first)->type == Type::program;
                if (work_between || equal.size() > (never_pooled ? 1 : largest_pool)) return true;
                first = equal.end();
            }
            return false;
        }

        Fault fault() {
            const bool serious = holds_data(*objects.front()) || extra_retains > 1 || repeats();
            if (extra_retains > 0) return serious ? Fault::leak_retained : Fault::leak_retained_once;
            if (2 * overwritten >= objects.size()) return Fault::leak_overwritten;
            return serious ? Fault::leak : Fault::leak_kept;
        }
    };

    static bool was_overwritten(const Object& object) {
        return object.type == Type::event && static_cast<const Event&>(object).overwritten;
    }

    /// Whether a callback that has yet to run is known to hold the object's last reference, or may.
    static bool left_to_callback(const Object& object) {
        if (object.type == Type::event) return static_cast<const Event&>(object).callbacks > 0;
        return object.type == Type::allocation && static_cast<const Allocation&>(object).freed_by_callback;
    }

    /// The live objects of one creation site.
    struct Pile {
        std::uint64_t live = 0;
        std::uint64_t bytes = 0;
        std::uint64_t overwritten = 0;
        bool keeps_copies = false;  ///< An overwritten one has been released after all.
        bool seems_lost = false;    ///< The finding says that nothing can be holding them.
        std::uint64_t peak = 0;
        std::uint32_t spells_of_growth = 0;
        Time last_spell = 0;
        RetractableFinding finding;
    };

    Pile& pile_of(SiteId site) {
        if (site != recent_site_ || !recent_pile_) recent_pile_ = &piles_[recent_site_ = site];
        return *recent_pile_;
    }

    [[gnu::cold]] void reached_new_peak(Pile& pile, const Object& object) {
        pile.peak = pile.live;
        if (const Time now = host_.now(); now - pile.last_spell >= spell_ns) {
            pile.last_spell = now;
            ++pile.spells_of_growth;
        }
        const bool grows =
            holds_data(object) && pile.live >= least_pile && pile.spells_of_growth >= least_spells;
        pile.seems_lost = pile.overwritten >= least_pile && !pile.keeps_copies;
        if (grows || pile.seems_lost) {
            Draft draft{Fault::leak_growing, {Findings::creation(object)}, std::string{object.noun}};
            draft.numbers = {pile.seems_lost ? 1 : 0};
            draft.holds = Holds::if_cut_short;
            pile.finding = findings_.report(draft);
        }
    }

    /// The program takes its events into one variable, and stores them elsewhere.
    [[gnu::cold]] static void notice_copies(Pile& pile) {
        pile.keeps_copies = true;
        if (std::exchange(pile.seems_lost, false)) std::exchange(pile.finding, {}).restate(0, 0);
    }

    static void restate(const Pile& pile) {
        // A pile that has shrunk much was not forgotten.
        const bool stands = pile.live >= least_pile && 2 * pile.live > pile.peak;
        pile.finding.restate(stands ? pile.live : 0, pile.bytes);
    }

    tsl::robin_map<SiteId, Pile, Scatter> piles_;
    SiteId recent_site_ = 0;
    Pile* recent_pile_ = nullptr;
};

}  // namespace cleat::rules
