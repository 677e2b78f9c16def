#include "process_exit.hpp"

#include <unistd.h>
#include <cstdio>

namespace cleat::detail {
namespace {

using namespace std::chrono_literals;

struct known_context {
    std::weak_ptr<engine> core;
    /// They outlast the engine when a continuation closes the context.
    std::weak_ptr<worker_pool> workers;
    /// A forked child has none of the threads.
    pid_t process;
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
        std::erase_if(found, [](const known_context& one) { return one.process != getpid(); });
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

/// A thread's own objects go before all static ones and atexit() functions, whenever those were made.
struct exit_watch {
    exit_watch() = default;
    exit_watch(const exit_watch&) = delete;
    exit_watch& operator=(const exit_watch&) = delete;

    ~exit_watch() {
        if (callback_scope::is_active()) return;
        // Continuations give more commands, but so may a thread that will never stop.
        constexpr int most_rounds = 8;
        const auto deadline = clock::now() + 1min;
        for (int round = 0; round < most_rounds && finish_round(deadline);) ++round;
    }
};

/// Static objects are made on the main thread.
[[maybe_unused]] const bool main_thread_is_watched = [] {
    thread_local const exit_watch watch;
    return true;
}();

}  // namespace

void finish_at_exit(const std::shared_ptr<engine>& core) {
    known_contexts& known = known_contexts::instance();
    const std::lock_guard lock{known.mutex};
    std::erase_if(known.all, [](const known_context& one) { return one.workers.expired(); });
    known.all.push_back({core, core->dispatcher->workers().weak_from_this(), getpid()});
}

}  // namespace cleat::detail
