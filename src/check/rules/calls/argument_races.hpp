#pragma once

#include <map>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// kernel-arg-race.
class ArgumentRaces : public Rule {
public:
    using Rule::Rule;

    void on(const KernelChanging& e) {
        const SiteId setter = e.kernel.being_set_at.load(std::memory_order_relaxed);
        if (setter != 0) {
            report_at_once(e.kernel, e.caller.site, {Role::conflicting, setter});
        } else if (e.kernel.launches_in_progress != 0) {
            report_at_once(e.kernel, e.caller.site, {Role::enqueued, e.kernel.launching_at});
        }
    }

    void on(const ArgumentSetting& e) {
        std::vector<Displaced>& displaced = e.kernel.notes.of<Sharing>().displaced;
        const ThreadId thread = e.caller.thread.id;
        if (!displaced.empty()) {
            std::erase_if(displaced, [&](const Displaced& old) {
                return old.index == e.index && old.by.thread == thread;
            });
        }
        const Argument& current = e.kernel.arguments[e.index];
        if (is_awaiting_launch(current, thread) && current.value != e.argument.value &&
            displaced.size() < most_displaced) {
            displaced.push_back({e.index, current.setter, current.value});
        }
    }

    void on(const Enqueuing& e) {
        const Kernel* kernel = e.command.kernel.get();
        if (!kernel) return;
        if (const SiteId setter = kernel->being_set_at.load(std::memory_order_relaxed)) {
            report_at_once(*kernel, setter, {Role::enqueued, e.caller.site});
        }
        auto& sharing = kernel->notes.of<Sharing>();
        if (!sharing.has_launched(e.caller.thread.id)) add_launcher(*kernel, sharing, e.caller.thread.id);
        if (!sharing.displaced.empty()) judge_displaced(e.caller, *kernel, sharing);
    }

    /// There is nothing to watch for while one thread alone uses the kernel.
    static bool may_skip(const RepeatedArguments& repeat) {
        const Kernel& kernel = repeat.kernel;
        const auto& sharing = kernel.notes.of<Sharing>();
        return kernel.being_set_at.load(std::memory_order_relaxed) == 0 && kernel.launches_in_progress == 0 &&
               sharing.displaced.empty() && sharing.has_launched(repeat.thread) &&
               std::ranges::none_of(kernel.arguments, [&](const Argument& each) {
                   return is_awaiting_launch(each, repeat.thread);
               });
    }
    /// Only a kernel whose arguments may be skipped gets this far.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

private:
    static constexpr std::size_t most_displaced = 64;
    static constexpr std::size_t most_launchers = 64;
    static constexpr std::size_t most_unproven = 256;

    /// A value that another thread replaced before its launch.
    struct Displaced {
        std::uint32_t index = 0;
        Argument::Setter by;
        std::uint64_t value = 0;
    };
    struct Sharing {
        bool has_launched(ThreadId thread) const {
            return std::ranges::find(launchers, thread) != launchers.end();
        }

        std::vector<Displaced> displaced;
        SmallVector<ThreadId, 2> launchers;  ///< The latest few.
    };

    /// Whether a thread other than this one has set the argument, and has yet to launch.
    static bool is_awaiting_launch(const Argument& argument, ThreadId thread) {
        return argument.setter.thread != 0 && argument.setter.thread != thread && !argument.launched;
    }

    [[gnu::cold]] void report_at_once(const Kernel& kernel, SiteId setter, const Part& other) {
        findings_.report({Fault::arguments_set_at_once,
                          {{Role::argument_set, setter}, other, Findings::creation(kernel)},
                          findings_.kernel_noun(kernel.name)});
    }

    [[gnu::cold]] void add_launcher(const Kernel& kernel, Sharing& sharing, ThreadId thread) {
        if (sharing.launchers.size() == most_launchers) sharing.launchers.erase(sharing.launchers.begin());
        sharing.launchers.push_back(thread);
        if (auto suspicion = unproven_.extract({kernel.serial, thread})) findings_.report(suspicion.mapped());
    }

    [[gnu::cold]] void judge_displaced(const Caller& caller, const Kernel& kernel, Sharing& sharing) {
        std::erase_if(sharing.displaced, [&](const Displaced& own) {
            if (own.by.thread != caller.thread.id) return false;
            const Argument& current = kernel.arguments[own.index];
            if (current.value == own.value) return true;
            Draft draft{Fault::argument_displaced,
                        {{Role::argument_set, own.by.site},
                         {Role::conflicting, current.setter.site, "on another thread"},
                         {Role::enqueued, caller.site},
                         Findings::creation(kernel)},
                        findings_.kernel_noun(kernel.name),
                        {own.index}};
            // A thread that only sets arguments is handing the kernel over.
            if (sharing.has_launched(current.setter.thread)) {
                findings_.report(draft);
            } else if (unproven_.size() < most_unproven) {
                unproven_.try_emplace({kernel.serial, current.setter.thread}, std::move(draft));
            }
            return true;
        });
    }

    /// By kernel and thread: findings that hold once that thread launches the kernel too.
    std::map<std::pair<std::uint64_t, ThreadId>, Draft> unproven_;
};

}  // namespace cleat::rules
