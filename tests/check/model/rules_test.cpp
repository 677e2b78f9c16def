// Rules whose triggers a real driver cannot be made to give quickly, or for certain.
#include <CL/cl.h>
#include <gmock/gmock.h>

#include "check/findings/flush_suspicions.hpp"
#include "check/rules/rule_set.hpp"
#include "model/rig.hpp"

namespace cleat::test {
namespace {

using protocol::Fault;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

auto is(Fault fault) { return Field(&Reported::fault, fault); }

class Backlog : public testing::Test, protected Rig {
protected:
    void run(int commands, const std::function<void()>& every_thousand) {
        for (int i = 1; i <= commands; ++i) {
            enqueue(site, {.queue = work.handle});
            if (i % 1000 == 0) every_thousand();
        }
    }

    Queue& work = queue();
    Caller site = caller();
};

TEST_F(Backlog, NeverFlushed) {
    run(120'000, [&] { work.finished_on_device = work.order.chain().last; });
    EXPECT_THAT(findings(), ElementsAre(is(Fault::unflushed_backlog)));
}

TEST_F(Backlog, FlushedButFallingBehind) {
    run(120'000, [&] { checker.tracker.progress.flush(site, work); });
    EXPECT_THAT(findings(), ElementsAre(is(Fault::unfinished_backlog)));
    EXPECT_TRUE(asked_for_probe);
}

TEST_F(Backlog, DeviceKeepsUpUnobserved) {
    run(120'000, [&] {
        checker.tracker.progress.flush(site, work);
        work.finished_on_device = work.order.chain().last;
    });
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Backlog, BoundedBatch) {
    run(50'000, [] {});
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Backlog, StagedBehindAUserEvent) {
    const std::array list{user_event().handle};
    enqueue(site, {.queue = work.handle, .wait_list = list});
    run(120'000, [] {});
    EXPECT_THAT(findings(), IsEmpty());
}

class SharedKernel : public testing::Test, protected Rig {
protected:
    Kernel& kernel = create<Kernel>();
    Thread other{2};
};

TEST_F(SharedKernel, TwoThreadsSetArgumentsAtOnce) {
    checker.tracker.kernels.begin_change(caller(), kernel);
    checker.tracker.kernels.begin_change({other, caller().site}, kernel);
    EXPECT_THAT(findings(), ElementsAre(is(Fault::arguments_set_at_once)));
}

TEST_F(SharedKernel, LaunchWhileAnotherThreadSets) {
    checker.tracker.kernels.begin_change({other, caller().site}, kernel);
    enqueue(caller(), {.kind = Request::Kind::launch, .queue = queue().handle, .kernel = kernel.handle});
    EXPECT_THAT(findings(), ElementsAre(is(Fault::arguments_set_at_once)));
}

TEST_F(SharedKernel, TwoThreadsLaunchAtOnce) {
    const Request request{.kind = Request::Kind::launch, .queue = queue().handle, .kernel = kernel.handle};
    Command open{request};
    Caller first{other, caller().site};
    checker.tracker.commands.prepare(first, open);
    enqueue(caller(), request);
    EXPECT_THAT(findings(), IsEmpty());
}

TEST(Signatures, TwoPossibleReadersWithoutQualifiersAreNoRace) {
    Rig rig;
    Memory& shared = rig.buffer(64);
    auto& kernel = rig.create<Kernel>();
    kernel.arguments.push_back({.object = &shared});
    for (int i = 0; i < 2; ++i) {
        rig.enqueue(rig.caller(),
                    {.kind = Request::Kind::launch, .queue = rig.queue().handle, .kernel = kernel.handle});
    }
    EXPECT_THAT(rig.findings(), IsEmpty());

    rig.enqueue(rig.caller(),
                {.queue = rig.queue().handle, .touches = {{shared.handle, Mode::write, Touch::Unit::whole}}});
    EXPECT_THAT(rig.findings(), ElementsAre(is(Fault::race_guessed), is(Fault::race_guessed)));
}

TEST(Handles, AnotherPlatformsObjectIsReportedAndForwarded) {
    Rig rig;
    Queue& queue = rig.queue();
    Memory& buffer = rig.buffer(64);
    queue.platform = &queue;
    buffer.platform = &buffer;
    Caller caller = rig.caller();
    rig.checker.tracker.handles.use<Queue>(caller, queue.handle);
    rig.checker.tracker.handles.use<Memory>(caller, buffer.handle);
    EXPECT_THAT(rig.findings(), ElementsAre(is(Fault::wrong_platform_handle)));
    EXPECT_EQ(caller.plan.refusal, 0);
}

TEST(Handles, OnlySoManyDeadOnesAreKept) {
    Rig rig;
    Caller caller = rig.caller();
    for (int i = 0; i < 5000; ++i)
        rig.checker.tracker.lifetimes.release(caller, rig.buffer(64).handle, Type::memory);
    int kept = 0;
    rig.checker.model.objects.for_each([&](const Object&) { ++kept; });
    EXPECT_EQ(kept, 1024);
    EXPECT_THAT(rig.findings(), IsEmpty());
}

TEST(Failures, ACommandThatFailsIsReportedUnlessWorkWasCancelled) {
    for (const bool cancelled : {false, true}) {
        Rig rig;
        const Handle variable = nullptr;
        Event* event = rig.enqueue(rig.caller(), {.queue = rig.queue().handle, .event_variable = &variable});
        if (cancelled) rig.checker.tracker.progress.set_user_event(rig.caller(), rig.user_event(), -1);
        rig.checker.tracker.progress.polled(rig.caller(), *event, -5);
        EXPECT_EQ(rig.findings().size(), cancelled ? 0 : 1);
    }
}

class HeldCallback : public testing::Test, protected Rig {
protected:
    void pass_grace() {
        host.time += rules::flush_grace_ns;
        checker.tracker.progress.tick();
    }

    Queue& work = queue();
    Caller site = caller();
    const Handle variable = nullptr;
    const Request request{.queue = work.handle, .event_variable = &variable};
    Ref<Callback> callback = checker.tracker.progress.set_callback(caller(), *enqueue(site, request));
};

TEST_F(HeldCallback, IsLetGoWhenTheGraceRunsOutAndNotHeldAgainAtThatSite) {
    EXPECT_TRUE(checker.holds.holds(*callback));
    pass_grace();
    EXPECT_FALSE(checker.holds.holds(*callback));
    EXPECT_THAT(findings(), ElementsAre(is(Fault::unflushed_callback)));
    EXPECT_FALSE(
        checker.holds.holds(*checker.tracker.progress.set_callback(caller(), *enqueue(site, request))));
}

TEST_F(HeldCallback, GetsMoreTimeDuringABuildAndWhileTheQueueIsFed) {
    checker.tracker.kernels.build_begins(site, nullptr);
    pass_grace();
    checker.tracker.kernels.build_ended(site);
    enqueue(site, request);
    pass_grace();
    EXPECT_TRUE(checker.holds.holds(*callback));
    checker.tracker.progress.flush(site, work);
    EXPECT_FALSE(checker.holds.holds(*callback));
    pass_grace();
    EXPECT_THAT(findings(), IsEmpty());
}

class UnflushedPoll : public testing::Test, protected Rig {
protected:
    /// Polls for one grace, and then once more. Tells whether that poll is shown the true status.
    bool poll_through_grace(int polls, bool sleeps) {
        for (int i = 0; i < polls; ++i) {
            EXPECT_FALSE(poll());
            host.times_slept += sleeps ? 1 : 0;
        }
        host.time += rules::flush_grace_ns;
        return poll();
    }

    bool poll() {
        const Caller call{thread, polling};
        checker.tracker.progress.polled(call, *event, 0);
        return !call.plan.show_queued;
    }

    Queue& work = queue();
    const Handle variable = nullptr;
    Event* event = enqueue(caller(), {.queue = work.handle, .event_variable = &variable});
    SiteId polling = caller().site;
    Thread other{2};
};

TEST_F(UnflushedPoll, ASpinIsAnErrorThatItsOwnFlushDoesNotExcuse) {
    EXPECT_TRUE(poll_through_grace(2000, false));
    checker.tracker.progress.flush(caller(), work, true);
    EXPECT_THAT(findings(), ElementsAre(is(Fault::unflushed_poll)));
}

TEST_F(UnflushedPoll, AnotherThreadsFlushExcusesItHoweverLate) {
    poll_through_grace(2000, false);
    checker.tracker.progress.flush(caller(), work, true);
    host.time += 100 * rules::flush_grace_ns;
    checker.tracker.progress.flush({other}, work, true);
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(UnflushedPoll, CleaningUpAfterAThreadThatHasEndedExcusesNothing) {
    poll_through_grace(2000, false);
    checker.tracker.tell(rules::ThreadEnded{thread});
    checker.tracker.progress.finish({other}, &work);
    EXPECT_THAT(findings(), ElementsAre(is(Fault::unflushed_poll)));
}

TEST_F(UnflushedPoll, ALoopThatSleepsIsOnlyAGuess) {
    poll_through_grace(2000, true);
    EXPECT_THAT(findings(), ElementsAre(is(Fault::unflushed_poll_guessed)));
}

TEST_F(UnflushedPoll, ALoopThatGoesOnAfterCompletionWasNotWaiting) {
    poll_through_grace(10, true);
    poll();
    EXPECT_THAT(findings(), IsEmpty());
}

TEST(Handles, ARefusalHasTheCodeOfItsCall) {
    const std::array<std::tuple<Type, rules::HandleUse, int>, 4> cases{{
        {Type::queue, rules::HandleUse::argument, CL_INVALID_COMMAND_QUEUE},
        {Type::queue, rules::HandleUse::kernel_argument, CL_INVALID_DEVICE_QUEUE},
        {Type::event, rules::HandleUse::argument, CL_INVALID_EVENT},
        {Type::event, rules::HandleUse::wait_list, CL_INVALID_EVENT_WAIT_LIST},
    }};
    for (const auto& [type, use, code] : cases) {
        Rig rig;
        Caller caller = rig.caller();
        rig.checker.tracker.handles.use(caller, &rig, type, use);
        EXPECT_EQ(caller.plan.refusal, code);
    }
}

TEST(Handles, ASubDeviceThatIsGivenTwiceTakesTwoReleases) {
    Rig rig;
    rules::LifetimeTracker& lifetimes = rig.checker.tracker.lifetimes;
    const Handle device = rig.create<Resource>(Type::device).handle;
    EXPECT_TRUE(lifetimes.created_again(rig.caller(), device, Type::device));
    for (int i = 0; i < 2; ++i) lifetimes.release(rig.caller(), device, Type::device);
    EXPECT_THAT(rig.findings(), IsEmpty());
    EXPECT_FALSE(lifetimes.created_again(rig.caller(), device, Type::device));
}

struct SeesLaunches {
    void on(const rules::Placed& event);
};
struct SaysWhenToSkip : SeesLaunches {
    rules::SkipUntil may_skip(const rules::Repeat& repeat);
};
static_assert(!rules::keeps_launch_contract<SeesLaunches> && rules::keeps_launch_contract<SaysWhenToSkip>);

}  // namespace
}  // namespace cleat::test
