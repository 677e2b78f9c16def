// Rules whose triggers a real driver cannot be made to give quickly, or for certain.
#include <gmock/gmock.h>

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
    run(120'000, [&] { checker.flush(site, work); });
    EXPECT_THAT(findings(), ElementsAre(is(Fault::unfinished_backlog)));
    EXPECT_TRUE(asked_for_probe);
}

TEST_F(Backlog, DeviceKeepsUpUnobserved) {
    run(120'000, [&] {
        checker.flush(site, work);
        work.finished_on_device = work.order.chain().last;
    });
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Backlog, BoundedBatch) {
    run(50'000, [] {});
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Backlog, StagedBehindAUserEvent) {
    const std::array user_event{user_event().handle};
    enqueue(site, {.queue = work.handle, .wait_list = user_event});
    run(120'000, [] {});
    EXPECT_THAT(findings(), IsEmpty());
}

class SharedKernel : public testing::Test, protected Rig {
protected:
    Kernel& kernel = create<Kernel>();
    Thread other{2};
};

TEST_F(SharedKernel, TwoThreadsSetArgumentsAtOnce) {
    checker.arguments.begin_exclusive_call(caller(), kernel);
    checker.arguments.begin_exclusive_call({other, caller().site}, kernel);
    EXPECT_THAT(findings(), ElementsAre(is(Fault::arguments_set_at_once)));
}

TEST_F(SharedKernel, LaunchWhileAnotherThreadSets) {
    checker.arguments.begin_exclusive_call({other, caller().site}, kernel);
    enqueue(caller(), {.kind = Request::Kind::launch, .queue = queue().handle, .kernel = kernel.handle});
    EXPECT_THAT(findings(), ElementsAre(is(Fault::arguments_set_at_once)));
}

TEST_F(SharedKernel, TwoThreadsLaunchAtOnce) {
    const Request request{.kind = Request::Kind::launch, .queue = queue().handle, .kernel = kernel.handle};
    Command open{request};
    Caller first{other, caller().site};
    checker.prepare(first, open);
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
    rig.checker.handles.use<Queue>(caller, queue.handle);
    rig.checker.handles.use<Memory>(caller, buffer.handle);
    EXPECT_THAT(rig.findings(), ElementsAre(is(Fault::wrong_platform_handle)));
    EXPECT_EQ(caller.refusal, 0);
}

TEST(Handles, OnlySoManyDeadOnesAreKept) {
    Rig rig;
    Caller caller = rig.caller();
    for (int i = 0; i < 5000; ++i) rig.checker.release(caller, rig.buffer(64).handle, Type::memory);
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
        if (cancelled) rig.checker.set_user_event(rig.caller(), rig.user_event(), -1);
        EXPECT_EQ(rig.checker.polled(rig.caller(), *event, -5), -5);
        EXPECT_EQ(rig.findings().size(), cancelled ? 0 : 1);
    }
}

class HeldCallback : public testing::Test, protected Rig {
protected:
    void pass_grace() {
        host.time += rules::Flushes::grace_ns;
        checker.flushes.expire();
    }

    Queue& work = queue();
    Caller site = caller();
    const Handle variable = nullptr;
    const Request request{.queue = work.handle, .event_variable = &variable};
    Ref<rules::Observer> observer = checker.observe(caller(), *enqueue(site, request));
};

TEST_F(HeldCallback, IsLetGoWhenTheGraceRunsOutAndNotHeldAgainAtThatSite) {
    EXPECT_TRUE(observer->held);
    pass_grace();
    EXPECT_FALSE(observer->held);
    EXPECT_THAT(findings(), ElementsAre(is(Fault::unflushed_callback)));
    EXPECT_FALSE(checker.observe(caller(), *enqueue(site, request))->held);
}

TEST_F(HeldCallback, GetsMoreTimeDuringABuildAndWhileTheQueueIsFed) {
    checker.flushes.build_started();
    pass_grace();
    checker.flushes.build_ended();
    enqueue(site, request);
    pass_grace();
    EXPECT_TRUE(observer->held);
    checker.flush(site, work);
    EXPECT_FALSE(observer->held);
    pass_grace();
    EXPECT_THAT(findings(), IsEmpty());
}

}  // namespace
}  // namespace cleat::test
