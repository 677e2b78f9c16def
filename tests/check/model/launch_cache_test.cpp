// Random programs full of launch loops must get the same verdict with and without a LaunchCache.
#include "check/repeat/launch_cache.hpp"

#include <gmock/gmock.h>

#include <deque>
#include <set>

#include "model/rig.hpp"
#include "support/choices.hpp"

namespace cleat::test {
namespace {

class LoopProgram {
public:
    LoopProgram(Choices choices, bool with_launch_cache) : choices_{std::move(choices)} {
        for (SiteId& site : sites_) site = rig_.caller().site;
        for (const bool in_order : {true, true, true, false}) queues_.push_back(rig_.queue(in_order).handle);
        const Memory& parent = rig_.buffer(64);
        buffers_ = {rig_.part(parent, {0, 32}).handle, rig_.part(parent, {16, 64}).handle};
        while (buffers_.size() < 8) buffers_.push_back(rig_.buffer(64).handle);
        while (kernels_.size() < 4) {
            auto& kernel = rig_.create<Kernel>();
            kernel.arguments = {{{Parameter::Kind::memory, Parameter::Access::writable}},
                                {{Parameter::Kind::memory, Parameter::Access::read_only}},
                                {{Parameter::Kind::value}}};
            kernels_.push_back(kernel.handle);
        }
        for (std::size_t i = 0; with_launch_cache && i < threads_.size(); ++i)
            launch_caches_.emplace_back(checker().model, checker().tracker, *checker().rules);
    }

    /// The findings, and the state that later ones would follow from.
    std::string run() {
        for (int step = 0; step < 14; ++step) {
            thread_ = below(4) == 0 ? 1 : 0;
            below(2) == 0 ? loop() : other_call();
        }
        checker().tracker.exiting(0);
        std::vector<std::string> verdict;
        for (const Reported& each : rig_.findings())
            verdict.push_back(testing::PrintToString(std::tuple{int(each.fault), each.count, each.sites}));
        verdict.push_back(testing::PrintToString(std::tuple{
            checker().model.commands, refusals_, threads_[0].launch_calls, threads_[1].launch_calls}));
        for (const Ref<Queue>& queue : checker().model.queues)
            verdict.push_back(
                testing::PrintToString(std::tuple{queue->order.chain().last, queue->order.chain().flushed}));
        std::ranges::sort(verdict);
        std::string text;
        for (const std::string& line : verdict) text += line + '\n';
        return text;
    }

    std::vector<Reported> findings() const { return rig_.findings(); }

    int noted_launches = 0;
    int interrupted_launches = 0;

private:
    rules::Checker& checker() { return rig_.checker; }
    std::size_t below(std::size_t limit) { return choices_.below(limit); }
    Handle any(const std::vector<Handle>& handles) {
        return handles.empty() ? nullptr : handles[below(handles.size())];
    }
    Caller call(std::size_t site) {
        ++threads_.at(thread_).calls;
        return {threads_.at(thread_), sites_.at(site)};
    }
    rules::LaunchCache* launch_cache() { return launch_caches_.empty() ? nullptr : &launch_caches_[thread_]; }
    bool refused(const Caller& caller) {
        refusals_ += caller.plan.refusal != 0 ? 1 : 0;
        return caller.plan.refusal != 0;
    }

    void set(std::size_t site, Handle handle, std::uint32_t index, ArgumentValue value) {
        Caller caller = call(site);
        rules::LaunchCache* notes = launch_cache();
        Kernel* kernel = notes ? notes->set_argument(caller, handle, index, value) : nullptr;
        if (notes && !kernel) kernel = notes->borrow_and_set(caller, handle, index, value);
        if (!kernel) {
            kernel = checker().tracker.handles.use<Kernel>(caller, handle);
            const Argument argument =
                kernel ? checker().tracker.kernels.from_bytes(caller, *kernel, index, value) : Argument{};
            if (refused(caller)) return;

            checker().tracker.kernels.set(caller, *kernel, index, argument);
        }
        kernel->being_set_at = 0;
    }

    Outcome outcome_for(Handle* variable) {
        if (!variable) return {};
        const bool reuses_address = released_.size() > 3 && below(2) == 0;
        events_.push_back(reuses_address ? released_.front()
                                         : reinterpret_cast<Handle>(0x10000 + (16 * events_.size())));
        if (reuses_address) released_.pop_front();
        return {events_.back(), std::exchange(*variable, events_.back())};
    }

    void enqueue(Caller caller, const Request& request, Handle* variable, const Outcome* known = nullptr) {
        Command command{request};
        checker().tracker.commands.prepare(caller, command);
        rules::CommandTracker::conclude(command);
        if (!refused(caller))
            checker().tracker.commands.commit(caller, command, known ? *known : outcome_for(variable));
    }

    void launch(std::size_t site, Handle queue, Handle kernel, Handle after, Handle* variable) {
        Caller caller = call(site);
        const Request request{.kind = Request::Kind::launch,
                              .queue = queue,
                              .kernel = kernel,
                              .wait_list = {&after, after ? 1U : 0U},
                              .event_variable = variable};
        const bool interrupted = below(40) == 0;
        rules::LaunchCache* notes = launch_cache();
        if (!notes || !(notes->begin_launch(caller, request) || notes->borrow_and_begin(caller, request)))
            return enqueue(caller, request, variable);

        if (interrupted) checker().model.objects.find(queue);
        const Outcome outcome = outcome_for(variable);
        const auto noted = notes->end_launch(caller, request, outcome);
        if (noted == rules::LaunchCache::Noted::but_for_variable)
            checker().tracker.commands.check_variable(request, outcome);
        if (noted != rules::LaunchCache::Noted::no) {
            ++noted_launches;
            return;
        }
        ++interrupted_launches;
        notes->abandon_launch();
        enqueue(caller, request, variable, &outcome);
    }

    void release(std::size_t site, Handle handle, Type type) {
        Caller caller = call(site);
        if (handle && type == Type::event && std::ranges::count(released_, handle) == 0)
            released_.push_back(handle);
        if (!handle || (type == Type::event && launch_cache() && launch_cache()->release(caller, handle)))
            return;
        checker().tracker.lifetimes.release(caller, handle, type);
        refused(caller);
    }

    /// Mostly a queue keeps to buffers and kernels of its own.
    void loop() {
        enum Events : std::uint8_t { none, released_at_once, released_next_round, leaked };
        const std::size_t own = below(queues_.size());
        const auto pick = [&](const std::vector<Handle>& all, std::size_t usual) {
            return below(8) == 0 ? any(all) : all[usual];
        };
        std::array buffers{pick(buffers_, 2 * own), pick(buffers_, (2 * own) + 1)};
        const std::array kernels{pick(kernels_, own), pick(kernels_, own)};
        const std::array queues{queues_[own], pick(queues_, own)};
        const auto events = static_cast<Events>(below(4));
        const std::size_t first_site = 3 * below(3);
        const bool swaps = below(2) == 0;
        const bool chained = below(3) == 0;
        const bool leaks_contexts = below(16) == 0;
        const bool fills = below(8) == 0;
        const bool sets = below(6) != 0;
        Handle& variable = variables_.at(below(variables_.size()));
        for (std::size_t round = below(40); round > 0; --round) {
            const std::size_t half = round % 2;
            if (swaps) std::swap(buffers[0], buffers[1]);
            for (std::uint32_t index = 0; sets && index < 2; ++index)
                set(first_site, kernels.at(half), index, {address_of(buffers.at(index)), true});
            set(first_site, kernels.at(half), 2, {round});
            const Handle previous = variable;
            launch(first_site + 1 + half, queues.at(half), kernels.at(half), chained ? previous : nullptr,
                   events == none ? nullptr : &variable);
            if (leaks_contexts && round % 10 == 9) leak_context();
            if (fills && round % 5 == 4) {
                fill(call(13), queues_[(own + 1) % queues_.size()], nullptr);
                release(14, variables_[0], Type::event);
            }
            if (events == released_at_once) release(9, variable, Type::event);
            if (events == released_next_round) release(9, previous, Type::event);
        }
        if (below(3) == 0) set(10, kernels[0], 2, {below(2)});
    }

    void other_call() {
        Caller caller = call(10 + below(4));
        const Handle event = below(2) == 0 && !events_.empty() ? events_.back() : any(events_);
        const Handle queue = any(queues_);
        switch (below(12)) {
            case 0: return release(14, any(buffers_), Type::memory);
            case 1: return release(14, event, Type::event);
            case 2: return hold(caller, queue);
            case 3:
                if (!gates_.empty())
                    checker().tracker.progress.set_user_event(
                        caller, *checker().model.objects.find_as<Event>(any(gates_)), 0);
                return;
            case 4:
                if (const auto* known = checker().tracker.handles.use<Event>(caller, event))
                    wait(caller, known->queue(), known->position);
                return;
            case 5:
            case 6:
                if (auto* known = checker().tracker.handles.use<Queue>(caller, queue)) {
                    checker().tracker.progress.finish(caller, known);
                    wait(caller, known, known->order.tail());
                }
                return;
            case 7: return below(3) == 0 ? release(14, any(kernels_), Type::kernel) : void();
            default: return fill(caller, queue, below(2) == 0 ? event : nullptr);
        }
    }

    void leak_context() {
        const auto context = make<Resource>(Type::context);
        context->handle = reinterpret_cast<Handle>(0x4000 + (16 * ++leaked_));
        checker().tracker.lifetimes.created(call(12), context);
    }

    void wait(const Caller& caller, Queue* queue, const Position& position) {
        checker().tracker.progress.flush(caller, *queue);
        if (!position.blocked()) checker().tracker.progress.synchronize(caller.thread, position, caller.site);
    }

    void hold(const Caller& caller, Handle queue) {
        const auto user_event = make<Event>();
        user_event->handle = gates_.emplace_back(reinterpret_cast<Handle>(0x8000 + (16 * gates_.size())));
        checker().tracker.lifetimes.user_event_created(caller, user_event);
        enqueue(caller,
                {.kind = Request::Kind::barrier, .queue = queue, .wait_list = {&user_event->handle, 1}},
                nullptr);
    }

    void fill(const Caller& caller, Handle queue, Handle after) {
        Handle* variable = below(2) == 0 ? variables_.data() : nullptr;
        Request request{.queue = queue, .wait_list = {&after, after ? 1U : 0U}, .event_variable = variable};
        request.touches.push_back(
            {any(buffers_), below(2) == 0 ? Mode::write : Mode::read, Touch::Unit::whole});
        enqueue(caller, request, variable);
    }

    Choices choices_;
    Rig rig_;
    std::deque<rules::LaunchCache> launch_caches_;
    std::array<Thread, 2> threads_{Thread{1}, Thread{2}};
    std::size_t thread_ = 0;
    std::array<SiteId, 15> sites_{};
    std::array<Handle, 2> variables_{};
    std::vector<Handle> queues_, buffers_, kernels_, events_, gates_;
    std::deque<Handle> released_;
    int refusals_ = 0;
    std::size_t leaked_ = 0;
};

TEST(LaunchCache, ChangesNoVerdict) {
    int noted = 0;
    int interrupted = 0;
    std::set<protocol::Fault> faults;
    for_random_choices(1000, 1200, [&](const Choices& choices) {
        LoopProgram in_full{choices, false};
        LoopProgram in_short{choices, true};
        RC_ASSERT(in_short.run() == in_full.run());
        noted += in_short.noted_launches;
        interrupted += in_short.interrupted_launches;
        for (const Reported& finding : in_full.findings()) faults.insert(finding.fault);
    });
    // Or the programs would prove little.
    EXPECT_GT(noted, 20'000);
    EXPECT_GT(interrupted, 300);
    using enum protocol::Fault;
    EXPECT_THAT(faults, testing::IsSupersetOf({race_guessed, use_after_release, release_after_release,
                                               leak_overwritten, released_kernel_arg,
                                               release_before_user_event, unfinished_at_exit}));
}

}  // namespace
}  // namespace cleat::test
