#include "process_exit.hpp"

#include "operating_system.hpp"

#include <cstdio>

namespace cleat::detail {
namespace {

using namespace std::chrono_literals;

struct known_context {
    std::weak_ptr<engine> core;
    /// They outlast the engine when a continuation closes the context.
    std::weak_ptr<worker_pool> workers;
    /// A forked child has none of the threads.
    std::uint64_t process;
};

struct known_contexts {
    std::mutex mutex;
    std::vector<known_context> all;

    static known_contexts& instance() {
        static auto* const known = new known_contexts;
        return *known;
    }

    std::vector<known_context> of_this_process() {
        const std::lock_guard lock{mutex};
        std::vector<known_context> found = all;
        std::erase_if(found,
                      [](const known_context& one) { return one.process != operating_system::process_id(); });
        return found;
    }
};

bool is_busy(const known_context& context) {
    const auto workers = context.workers.lock();
    return workers && workers->is_busy();
}

/// Returns whether it had to wait.
bool finish_round(clock::time_point deadline) {
    std::vector<known_context> contexts = known_contexts::instance().of_this_process();
    std::erase_if(contexts, [](const known_context& context) {
        const auto core = context.core.lock();
        return core && !core->demand_all(1s);
    });
    bool waited = false;
    while (std::ranges::any_of(contexts, is_busy)) {
        if (clock::now() > deadline) {
            std::fputs("cleat: the process is ending with work that has not finished in a minute\n", stderr);
            return false;
        }
        waited = true;
        std::this_thread::sleep_for(200us);
    }
    return waited;
}

void finish_all() {
    if (callback_scope::is_active() || operating_system::other_threads_are_gone()) return;
    // Continuations give more commands, but so may a thread that will never stop.
    constexpr int most_rounds = 8;
    // Further calls at the same exit do not get another minute each.
    static const auto deadline = clock::now() + 1min;
    if (clock::now() > deadline) return;
    for (int round = 0; round < most_rounds && finish_round(deadline);) ++round;
}

}  // namespace

void finish_at_exit(const std::shared_ptr<engine>& core) {
    operating_system::call_at_exit(finish_all);
    known_contexts& known = known_contexts::instance();
    const std::lock_guard lock{known.mutex};
    std::erase_if(known.all, [](const known_context& one) { return one.workers.expired(); });
    known.all.push_back({core, core->dispatcher->workers().weak_from_this(), operating_system::process_id()});
}

}  // namespace cleat::detail
