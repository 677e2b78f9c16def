#include "transit_lock.hpp"

#include "runtime/states.hpp"

namespace cleat::detail {
namespace {

struct transit_lock_state {
    std::mutex mutex;
    std::vector<std::function<void()>> put_off;
    std::vector<std::shared_ptr<const void>> to_release;

    /// Never destroyed, since arrays and contexts may be static objects.
    static transit_lock_state& instance() {
        static auto* const only = new transit_lock_state;
        return *only;
    }
};

constinit thread_local int transit_depth = 0;

}  // namespace

transit_lock::transit_lock(site where) {
    if (transit_depth == 0) {
        transit_lock_state::instance().mutex.lock();
        completion_tracker::defers_backlog = true;
    } else if (in_foreign_call()) {
        throw error(errc::deadlock, "a held foreign call cannot use an array, or copy between contexts",
                    where);
    }
    ++transit_depth;
}

transit_lock::~transit_lock() {
    transit_lock_state& state = transit_lock_state::instance();
    while (transit_depth == 1 && !state.put_off.empty()) {
        for (const auto& task : std::exchange(state.put_off, {})) task();
    }
    if (--transit_depth > 0) return;
    completion_tracker::defers_backlog = false;
    const auto released = std::exchange(state.to_release, {});
    state.mutex.unlock();
}

bool transit_lock::is_held() noexcept { return transit_depth > 0; }

void transit_lock::release_later(std::shared_ptr<const void> object) {
    assert(is_held());
    transit_lock_state::instance().to_release.push_back(std::move(object));
}

void transit_lock::when_safe(std::function<void()> task) {
    if (is_held()) return transit_lock_state::instance().put_off.push_back(std::move(task));
    const transit_lock lock;
    task();
}

}  // namespace cleat::detail
