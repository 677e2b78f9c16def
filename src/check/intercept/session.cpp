#include "check/intercept/session.hpp"

namespace cleat::intercept {

model::SiteId Session::new_site(Entrance entrance) {
    const Stack stack = unlocked([&] { return unwind(entrance.frame); });
    const model::SiteId site = process().sites.intern(entrance.call, {stack.data(), stack.size()});
    state_.stacks.add(entrance, stack, site);
    return site;
}

void Session::announce_flushes() {
    Process& own = process();
    own.flushes_announced = own.checker.flush_count();
    if (own.held_waits > 0 || own.courier.has_parked()) own.progress.notify_all();
}

void Session::sleep_until(model::Time time) {
    if (process().flushes_announced != checker().flush_count()) announce_flushes();
    process().progress.wait_until(lock_,
                                  std::chrono::steady_clock::time_point{std::chrono::nanoseconds{time}});
}

}  // namespace cleat::intercept
