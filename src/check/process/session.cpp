#include "check/process/session.hpp"

#include "check/process/debugger.hpp"

namespace cleat::intercept {

model::SiteId Session::new_site(Entrance entrance) {
    const Stack stack = unlocked([&] { return unwind(entrance.frame); });
    const model::SiteId site = process().sites.intern(entrance.call, {stack.data(), stack.size()});
    state_.stacks.add(entrance, stack, site);
    return site;
}

model::SiteId Session::with_python_lines(model::SiteId native, Entrance entrance) {
    const auto lines = unlocked([&] {
        const Setting outside{inside_checker, false};
        return python::current_stack(static_cast<const void* const*>(entrance.frame)[-1]);
    });
    return lines.empty() || native == 0 ? native : process().sites.with_script(native, lines);
}

void Session::take_break() {
    state_.must_break = false;
    stop_in_debugger();
}

void Session::announce_flushes() {
    Process& own = process();
    own.flushes_announced = own.checker.flush_count();
    if (own.held_waits > 0 || own.delayed_callbacks.has_parked()) own.progress.notify_all();
}

void Session::sleep_until(model::Time time) {
    if (process().flushes_announced != checker().flush_count()) announce_flushes();
    process().progress.wait_until(lock_,
                                  std::chrono::steady_clock::time_point{std::chrono::nanoseconds{time}});
}

}  // namespace cleat::intercept
