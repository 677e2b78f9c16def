#include "check/process/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "check/process/allocator.hpp"
#include "check/process/python.hpp"
#include "check/process/session.hpp"
#include "check/process/standalone.hpp"
#include "platform/modules.hpp"
#include "platform/page_watch.hpp"
#include "protocol/options.hpp"

namespace cleat::intercept {
namespace {

constinit std::atomic<Process*> the_process = nullptr;
constinit std::mutex creation_mutex;
constinit bool forked_from_checked_process = false;
constinit pthread_key_t thread_key{};

protocol::Options read_options() {
    auto options = protocol::Options::parse(std::getenv(protocol::options_variable) ?: "");
    // The library has a second name, so that one variable is enough to deploy it.
    const std::string_view library = module_at(reinterpret_cast<const void*>(&read_options))->l_name;
    options.mend |= library.ends_with("libcleat-mend.so");
    if (!options.mend) return options;
    for (const std::string& word : options.unknown_words)
        std::fprintf(stderr, "cleat: %s has '%s', which is no option of mending\n",
                     protocol::options_variable, word.c_str());
    options.no_kernels = !options.skip_out_of_bounds;

    options.no_launch_cache = options.no_protection_keys = true;
    return options;
}

/// The launcher's settings, read before the program can clear its environment.
struct Settings {
    std::optional<protocol::MailboxAddress> mailbox =
        protocol::MailboxAddress::parse(std::getenv(protocol::mailbox_variable));
    protocol::Options options = read_options();
};

const Settings& settings() {
    static const auto* read = new Settings;
    return *read;
}

void retire_thread(void* pointer) {
    auto* state = static_cast<ThreadState*>(pointer);
    if (state != this_thread_state) return;
    const bool was_inside = std::exchange(inside_checker, true);
    page_watch::thread_ends();
    {
        const std::scoped_lock lock{state->process.mutex};
        if (state->owns_slot) state->process.free_slots.push_back(state->slot);
        if (state->launch_cache) {
            state->launch_cache->write_back();
            state->process.free_launch_caches.push_back(state->launch_cache);
        }
        state->process.checker.tracker.tell(rules::ThreadEnded{state->thread});
    }
    this_thread_state = nullptr;
    delete state;
    inside_checker = was_inside;
}

/// The parent's state is abandoned as it is: another thread may have been changing it.
void start_afresh_in_child() {
    if (the_process.exchange(nullptr)) forked_from_checked_process = true;
    new (&creation_mutex) std::mutex;
    this_thread_state = nullptr;
    model::Event::forget_spares();
    model::Clock::forget_spares();
    unwatch_all_frees();
    page_watch::forked();
}

void judge_exit(Process& process, int status, bool is_abrupt) {
    process.journal.header().exit_status = status;
    page_watch::disarm();
    if (inside_checker || called_from_signal_handler()) return;
    Session session;
    page_watch::stop();
    if (process.before_end && !has_stopped) process.before_end(session);
    // These findings have no call to stop at.
    process.checker.findings.on_certain = nullptr;
    if (has_stopped || process.checker.tracker.exiting(status, is_abrupt))
        process.journal.header().exited = 1;
}

void finish(int status, void* /*unused*/) {
    if (!is_checked_process()) return;
    Process* process = the_process;
    judge_exit(*process, status, false);
    if (!process->launched) render_without_launcher(process->journal);
}

void report_touch(std::uint32_t watch, bool written) {
    Session session;
    const Stack stack = session.unlocked([] { return unwind(nullptr); });
    const auto first = std::ranges::find(stack, true, &UnwoundFrame::interrupted);
    const std::span frames{stack.data() + (first - stack.begin()), stack.data() + stack.size()};
    model::SiteId site = session.process().sites.intern(nullptr, frames);
    // The second frame, since the first may be memcpy's.
    if (python::present() && frames.size() > 1) site = session.with_python_lines(site, frames[1].address);
    session.tracker().tell(rules::WatchedPageTouched{watch, site, written});
}

void note_gap(page_watch::Gap gap) {
    if (Process* process = the_process) {
        protocol::Header& header = process->journal.header();
        if (gap == page_watch::Gap::no_keys) header.lacked_keys = 1;
        if (gap == page_watch::Gap::no_steps) header.lacked_steps = 1;
        if (gap == page_watch::Gap::busy_page) header.left_busy_page = 1;
    }
}

[[gnu::constructor]] void on_load() {
    settings();
    python::detect();
    // A layer alone can keep neither its signal handlers nor the allocator in view.
    if (settings().mailbox && !settings().options.profile)
        page_watch::enable(report_touch, note_gap, !settings().options.no_protection_keys);
}

// Exit handlers run newest first, so one that is registered now runs after every static destructor.
[[gnu::destructor]] void on_unload() { on_exit(finish, nullptr); }

Process& process() {
    if (Process* known = the_process.load(std::memory_order_acquire)) return *known;
    const std::scoped_lock lock{creation_mutex};
    if (!the_process) {
        if (!forked_from_checked_process) {
            pthread_key_create(&thread_key, retire_thread);
            pthread_atfork(nullptr, nullptr, start_afresh_in_child);
        }
        the_process = new Process;
    }
    return *the_process;
}

}  // namespace

Process::Process()
    : pid{getpid()},
      launched{settings().mailbox.has_value()},
      journal{launched ? protocol::Writer{*settings().mailbox} : protocol::Writer{}},
      host{settings().options},
      checker{journal, host, settings().options},
      options{settings().options} {
    // Holding calls back would only puzzle a user who gets no findings.
    if (launched && !journal.is_delivered() && !options.mend) has_stopped = true;
    journal.header().mends = options.mend ? 1 : 0;
    checker.findings.on_certain = [](protocol::Fault fault) {
        if (settings().options.break_at[static_cast<std::size_t>(fault)])
            this_thread_state->must_break = true;
    };
    if (forked_from_checked_process) checker.tracker.forked();
    auto& slots = journal.header().threads;
    for (std::size_t slot = slots.size() - 1; slot > 0; --slot) free_slots.push_back(&slots[slot]);
}

const protocol::Options& given_options() { return settings().options; }

bool called_from_signal_handler() {
    return std::ranges::any_of(unwind(__builtin_dwarf_cfa()), &UnwoundFrame::interrupted);
}

bool is_checked_process() {
    const Process* process = the_process;
    return process && process->pid == getpid();
}

void judge_abrupt_exit(int status) {
    Process* process = the_process;
    if (!is_checked_process() || process->journal.header().exited != 0) return;
    process->journal.header().exit_status = status;
    // Python ends its workers this way, with all that their variables hold.
    if (status == 0 && !python::present()) judge_exit(*process, status, true);
}

void offer_launch_cache(ThreadState& state) {
    Process& owner = state.process;
    if (owner.options.no_launch_cache || python::present()) return;
    rules::Checker& checker = owner.checker;
    if (owner.free_launch_caches.empty())
        owner.free_launch_caches.push_back(
            &owner.launch_caches.emplace_back(checker.model, checker.tracker, *checker.rules));
    state.launch_cache = owner.free_launch_caches.back();
    owner.free_launch_caches.pop_back();
}

ThreadState& enrol_this_thread() {
    Process& owner = process();
    auto* state = new ThreadState{owner};
    {
        const std::scoped_lock lock{owner.mutex};
        state->thread.id = ++owner.threads_seen;
        // Threads past the last slot share the first.
        state->owns_slot = !owner.free_slots.empty();
        state->slot = state->owns_slot ? owner.free_slots.back() : owner.journal.header().threads.data();
        if (state->owns_slot) owner.free_slots.pop_back();
    }
    pthread_setspecific(thread_key, state);
    this_thread_state = state;
    return *state;
}

}  // namespace cleat::intercept
