#include "check/process/session.hpp"

#include "platform/debugger.hpp"

namespace cleat::intercept {

model::SiteId Session::new_site(Entrance entrance) {
    const Stack stack = unlocked([&] { return unwind(entrance.frame); });
    const model::SiteId site = process().sites.intern(entrance.call, {stack.data(), stack.size()});
    state_.stacks.add(entrance, stack, site);
    return site;
}

model::SiteId Session::with_python_lines(model::SiteId native, std::uintptr_t caller) {
    const auto lines = unlocked([&] {
        const Setting outside{inside_checker, false};
        return python::current_stack(reinterpret_cast<const void*>(caller));
    });
    return lines.empty() || native == 0 ? native : process().sites.with_script(native, lines);
}

model::Cause Session::why_failed(std::int32_t code, const model::Command* command) {
    std::string message = std::exchange(state_.driver_message, {});
    // An explanation would hand stand-ins to the driver, and mending reports no failed call.
    const Explainer* explainer = process().options.mend ? nullptr : this_calls_explainer;
    model::Cause cause =
        explainer ? explainer->explain(*this, code, command, explainer->arguments) : model::Cause{};
    cause.detail = std::move(message);
    return cause;
}

void Session::take_break() {
    state_.must_break = false;
    stop_in_debugger();
}

void Session::shrink() {
    lock();
    if (!must_shrink.exchange(false)) return;
    process().journal.header().out_of_memory = 1;
    tracker().shrink();
}

void Session::announce_flushes() {
    Process& own = process();
    own.flushes_announced = known().flushes;
    if (own.sleepers > 0) own.progress.notify_all();
}

void Session::sleep_until(model::Time time) {
    if (process().flushes_announced != known().flushes) announce_flushes();
    ++process().sleepers;
    process().progress.wait_until(lock_,
                                  std::chrono::steady_clock::time_point{std::chrono::nanoseconds{time}});
    --process().sleepers;
}

}  // namespace cleat::intercept
