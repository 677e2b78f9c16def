#pragma once

#include <unordered_map>

#include "check/record/census_keeper.hpp"
#include "check/rules/lifetimes/unmatched_retain.hpp"
#include "check/rules/rule.hpp"

namespace cleat::rules {

/// growth: takes a census of each site's live objects, which the command judges.
///
/// A site's work is the commands of the thread that uses it, so that other threads' bursts do not bend its
/// course. Once a second thread has used it, its work is the commands of all.
class Growth : public Rule {
public:
    using Rule::Rule;

    void on(const Enqueued& e) {
        // With the launch cache, one launch stands for many.
        const std::uint64_t commands = model_.commands - std::exchange(commands_, model_.commands);
        commands_of(e.caller.thread.id) += commands;
        protocol::Header& header = findings_.journal().header();
        header.commands.store(commands_, std::memory_order_relaxed);

        using enum Request::Kind;
        const Request& request = e.command.request;
        const bool runs_kernel = request.kind == launch || request.kind == native || request.kind == recorded;
        if (runs_kernel) header.kernel_ran.store(1, std::memory_order_relaxed);
        if (runs_kernel || std::ranges::any_of(e.command.accesses, is_download)) ++results_;
    }
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const Created& e) {
        Population& site = population_of(e.object.created);
        ++site.live[Census::objects];
        site.live[Census::bytes] += e.object.bytes;
        if (!site.keeper && !begin_census(site, e)) return;
        const CensusKeeper::Moment moment{work_since_last(site, e), model_.commands, results_};
        site.keeper->created(site.live, moment, [&] { return host_.now(); });
        if (site.retained && site.live[Census::objects] >= site.examine_at) examine_retained(site);
        // No set-up piles up events.
        if (e.object.type == Type::event) ++results_;
    }

    void on(const Retained& e) {
        Population& site = population_of(e.object.created);
        if (!site.keeper || site.retained) return;
        site.retained = e.object.handle;
        site.examine_at =
            site.live[Census::objects] + (site.live[Census::objects] / 4) + heights_before_census;
    }

    void on(const LastRelease& e) {
        if (e.again) return;
        Population& site = population_of(e.object.created);
        if (site.retained == e.object.handle) site.retained = nullptr;
        --site.live[Census::objects];
        site.live[Census::bytes] -= e.object.bytes;
        if (site.keeper) site.keeper->released(site.live);
    }

    void on(const ThreadEnded& e) {
        thread_commands_.erase(e.thread.id);
        recent_commands_ = nullptr;
    }

private:
    using Census = protocol::Census;

    /// Most sites never reach this many new heights, and need no record.
    static constexpr std::uint32_t heights_before_census = 4;
    static constexpr Time tick_ns = 1'000'000;

    struct Population {
        CensusKeeper::Levels live{};
        CensusKeeper::Levels peak{};
        std::uint32_t heights = 0;
        ThreadId sole_thread = 0;
        std::uint64_t commands = 0;         ///< The process's, at the latest creation.
        std::uint64_t thread_commands = 0;  ///< Those of `sole_thread`.
        Time ticked = 0;
        std::optional<CensusKeeper> keeper;
        /// A sample of those that were retained. If it outlives a rise to `examine_at`, it is one that stays.
        Handle retained = nullptr;
        std::uint64_t examine_at = 0;
    };

    static bool is_download(const Access& access) { return !access.object && access.mode == Mode::write; }

    Population& population_of(SiteId site) {
        if (site != recent_site_ || !recent_population_) recent_population_ = &sites_[recent_site_ = site];
        return *recent_population_;
    }

    std::uint64_t& commands_of(ThreadId thread) {
        if (thread != recent_thread_ || !recent_commands_)
            recent_commands_ = &thread_commands_[recent_thread_ = thread];
        return *recent_commands_;
    }

    bool begin_census(Population& site, const Created& e) {
        const auto& [objects, bytes] = site.live;
        if (objects <= site.peak[Census::objects] && bytes <= site.peak[Census::bytes]) return false;
        site.peak = {std::max(objects, site.peak[Census::objects]),
                     std::max(bytes, site.peak[Census::bytes])};
        protocol::Writer& journal = findings_.journal();
        // Findings need the room more.
        if (++site.heights < heights_before_census || journal.header().used > journal.capacity() / 4 * 3)
            return false;
        const protocol::Id noun = journal.text(e.object.noun);
        const protocol::Id id = journal.append<Census>({}, [&](Census& record) {
            record.site = e.object.created;
            record.noun = noun;
        });
        if (id == 0) return false;
        site.keeper.emplace(journal.at<Census>(id));
        site.sole_thread = e.caller.thread.id;
        site.commands = model_.commands;
        site.thread_commands = commands_of(site.sole_thread);
        return true;
    }

    [[gnu::cold]] void examine_retained(Population& site) {
        const Object* object = model_.objects.find(std::exchange(site.retained, nullptr));
        if (object && site.keeper) site.keeper->kept_by(unmatched_retain(*object, findings_.journal()).site);
    }

    std::uint64_t work_since_last(Population& site, const Created& e) {
        std::uint64_t work = model_.commands - std::exchange(site.commands, model_.commands);
        if (site.sole_thread != e.caller.thread.id) site.sole_thread = 0;
        if (site.sole_thread != 0) {
            const std::uint64_t own = commands_of(site.sole_thread);
            work = own - std::exchange(site.thread_commands, own);
        }
        if (e.object.type == Type::event && static_cast<const Event&>(e.object).queue()) return work;
        // A program can make objects for ever, and enqueue nothing.
        const Time now = host_.now();
        if (work == 0 && now - site.ticked >= tick_ns) work = 1;
        if (work > 0) site.ticked = now;
        return work;
    }

    std::unordered_map<SiteId, Population> sites_;
    SiteId recent_site_ = 0;
    Population* recent_population_ = nullptr;
    std::unordered_map<ThreadId, std::uint64_t> thread_commands_;
    ThreadId recent_thread_ = 0;
    std::uint64_t* recent_commands_ = nullptr;
    std::uint64_t commands_ = 0;
    std::uint64_t results_ = 0;
};

}  // namespace cleat::rules
