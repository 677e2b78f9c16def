#include "operating_system.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#pragma weak clCreateProgramWithIL

namespace cleat::detail::operating_system {
namespace {

constinit std::atomic<void (*)()> at_exit = nullptr;

/// A thread's own objects go before all static ones and atexit() functions, whenever those were made.
struct exit_watch {
    exit_watch() = default;
    exit_watch(const exit_watch&) = delete;
    exit_watch& operator=(const exit_watch&) = delete;

    ~exit_watch() {
        if (const auto finish = at_exit.load()) finish();
    }
};

/// Static objects are made on the main thread.
[[maybe_unused]] const bool main_thread_is_watched = [] {
    thread_local const exit_watch watch;
    return true;
}();

}  // namespace

std::string default_cache_directory() {
    if (const char* chosen = std::getenv("CLEAT_CACHE_DIR")) return chosen;
    if (const char* base = std::getenv("XDG_CACHE_HOME"); base && *base) return std::string(base) + "/cleat";
    if (const char* home = std::getenv("HOME"); home && *home) return std::string(home) + "/.cache/cleat";
    return "";
}

std::uint64_t process_id() { return getpid(); }

void call_at_exit(void (*finish)()) { at_exit = finish; }

bool other_threads_are_gone() noexcept { return false; }

create_with_il loaders_create_with_il() { return clCreateProgramWithIL; }

}  // namespace cleat::detail::operating_system
