#include "wait_graph.hpp"

#include <algorithm>
#include <map>

namespace cleat::detail {
namespace {

struct blocked_threads {
    std::mutex mutex;
    std::map<std::thread::id, event_ptr> awaited;

    /// Never destroyed, since threads may still wait at exit.
    static blocked_threads& instance() {
        static auto* const all = new blocked_threads;
        return *all;
    }

    void add_awaited_by(std::thread::id thread, std::vector<event_ptr>& events) {
        const std::lock_guard lock{mutex};
        if (const auto found = awaited.find(thread); found != awaited.end()) events.push_back(found->second);
    }
};

/// All the unfinished work that some work waits for.
class wait_graph {
public:
    explicit wait_graph(const event_ptr& root) {
        index_of(root);
        for (std::size_t index = 0; index < nodes_.size(); ++index) explore(index);
    }

    obstacles judge() {
        std::vector<std::size_t> can_end;
        for (std::size_t index = 0; index < nodes_.size(); ++index) {
            // Work that has ended during the search may have led it astray.
            if (nodes_[index].work->ended()) nodes_[index].missing = 0;
            if (nodes_[index].missing == 0) can_end.push_back(index);
        }
        while (!can_end.empty()) {
            const node& next = nodes_[can_end.back()];
            can_end.pop_back();
            for (const std::size_t waiter : next.waiters) {
                if (nodes_[waiter].missing == 0) continue;
                if (--nodes_[waiter].missing == 0) can_end.push_back(waiter);
            }
        }
        if (nodes_.front().missing == 0) return {deadlock::none, hindrance_};
        return {needs_caller_ ? deadlock::on_caller : deadlock::cycle, hindrance_};
    }

private:
    struct node {
        event_ptr work;
        /// How many more of its inputs must be able to end, for it to.
        std::size_t missing = 0;
        std::vector<std::size_t> waiters;
    };

    std::size_t index_of(const event_ptr& work) {
        const auto [entry, is_new] = indices_.try_emplace(work.get(), nodes_.size());
        if (is_new) nodes_.push_back({work});
        return entry->second;
    }

    void explore(std::size_t index) {
        if (nodes_[index].work->ended()) return;
        prerequisites needs = nodes_[index].work->needs();
        if (!hindrance_) hindrance_ = needs.hindrance;
        if (std::ranges::count(needs.threads, std::this_thread::get_id()) > 0) {
            needs_caller_ = true;
            nodes_[index].missing = SIZE_MAX;
            return;
        }
        for (const std::thread::id thread : needs.threads)
            blocked_threads::instance().add_awaited_by(thread, needs.events);
        nodes_[index].missing =
            needs.any_suffices ? std::min<std::size_t>(needs.events.size(), 1) : needs.events.size();
        for (const event_ptr& input : needs.events) {
            const std::size_t awaited = index_of(input);
            nodes_[awaited].waiters.push_back(index);
        }
    }

    std::vector<node> nodes_;
    std::unordered_map<const event_state*, std::size_t> indices_;
    std::optional<prerequisites::obstacle> hindrance_;
    bool needs_caller_ = false;
};

}  // namespace

obstacles find_obstacles(const event_ptr& work) { return wait_graph{work}.judge(); }

caller_search::caller_search() {
    // A coroutine may start several others, and only later come to await this one.
    for (event_ptr work = running_work(); work; work = work->starter()) known_[work] = true;
}

bool caller_search::leads_to_caller(const event_ptr& work) {
    // Depth first. Each step of the path has the inputs that are yet to be tried.
    std::vector<std::pair<event_ptr, std::vector<event_ptr>>> path{{nullptr, {work}}};
    while (!path.empty()) {
        if (path.back().second.empty()) {
            path.pop_back();
            continue;
        }
        const event_ptr next = std::move(path.back().second.back());
        path.back().second.pop_back();
        if (next->ended()) continue;
        const auto [entry, is_new] = known_.try_emplace(next, false);
        if (is_new) {
            prerequisites needs = next->needs();
            entry->second = needs.is_callers;
            path.emplace_back(next, std::move(needs.events));
        }
        if (!entry->second) continue;
        for (const auto& [waiter, untried] : path) known_[waiter] = true;
        return true;
    }
    return false;
}

blocked_thread::blocked_thread(event_ptr awaited) {
    blocked_threads& all = blocked_threads::instance();
    const std::lock_guard lock{all.mutex};
    all.awaited.emplace(std::this_thread::get_id(), std::move(awaited));
}

blocked_thread::~blocked_thread() {
    blocked_threads& all = blocked_threads::instance();
    const std::lock_guard lock{all.mutex};
    all.awaited.erase(std::this_thread::get_id());
}

}  // namespace cleat::detail
