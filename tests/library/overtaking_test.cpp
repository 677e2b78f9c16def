// Commands that wait for the host: behind a continuation, a coroutine or another thread's mapping.
#include "rig.hpp"

#include <future>

class Overtaking : public Rig {
public:
    cleat::buffer<int> data = filled(0);
    cleat::promise<> input{ctx};

    static cleat::event load(cleat::event ready, cleat::queue queue, cleat::buffer<int> into) {
        co_await ready;
        co_await queue.fill(into, 5);
        co_await queue.write(into, ints(n, (co_await queue.download_element(into, 0)) * 2));
    }
};

TEST_F(Overtaking, AContinuationsWriteComesBeforeTheLaunchThatWaitsForIt) {
    for (const cleat::queue& loader : {first, second}) {
        const cleat::promise<> ready{ctx};
        const cleat::event loaded = ready.get_future().then([&] { loader.write(data, ints(n, 10)); });
        first.after(loaded).run(add, n, data, 1);
        const auto result = second.download(data);
        ready.set_value();
        EXPECT_EQ(result.get(), ints(n, 11));
    }
}

TEST_F(Overtaking, ACoroutineMayAwaitItsCommands) {
    for (const cleat::queue& loader : {first, second}) {
        const cleat::promise<> ready{ctx};
        const cleat::event launch =
            first.after(load(ready.get_future(), loader, data)).submit(add, n, data, 1);
        ready.set_value();
        EXPECT_EQ(second.map_read(data)[0], 11);
        launch.wait();
    }
}

TEST_F(Overtaking, ItPassesOnlyWhatWaitsForIt) {
    const cleat::gate go = second.hold();
    second.fill(data, 3);
    const cleat::event raised = input.get_future().then([&] { first.run(add, n, data, 10); });
    const auto negated = filled(0);
    first.after(when_all(raised, first.mark()).then([] {})).run(scale, n, data, negated, -1);
    input.set_value();
    raised.wait();
    go.open();
    EXPECT_EQ(contents(negated), ints(n, -13));
}

TEST_F(Overtaking, AnUnrelatedContinuationStaysBehind) {
    first.after(input.get_future().then([] {})).run(add, n, data, 1);
    cleat::future<ints> seen;
    second.mark().then([&] { seen = second.download(data); }).wait();
    input.set_value();
    EXPECT_EQ(seen.get(), ints(n, 1));
}

TEST_F(Overtaking, EachStageOfAPipelineGetsItsOwnInputInAnyOrderOfArrival) {
    std::vector<cleat::promise<>> frames;
    std::vector<cleat::future<int>> results;
    for (int frame = 0; frame < 20; ++frame) {
        const cleat::event loaded =
            frames.emplace_back(ctx).get_future().then([&, frame] { second.fill(data, frame); });
        first.after(loaded).run(add, n, data, 100);
        results.push_back(first.download_element(data, 7));
    }
    for (std::size_t index = 0; index < frames.size(); ++index) frames[index * 7 % frames.size()].set_value();
    EXPECT_EQ(when_all_values(results).get(), counting(20, 100));
}

TEST_F(Overtaking, ACommandThatAsksToFollowTheLaunchDoes) {
    cleat::event launch;
    const cleat::event loaded = input.get_future().then([&] {
        second.after(launch).fill(data, 20);
        second.run(add, n, data, 2);
    });
    launch = first.after(loaded).submit(add, n, data, 1);
    input.set_value();
    loaded.wait();
    EXPECT_EQ(contents(data), ints(n, 22));
}

TEST_F(Overtaking, ARealCycleIsADeadlock) {
    cleat::event launch;
    const cleat::event loaded = input.get_future().then([&] { return launch; });
    launch = first.after(loaded).submit(add, n, data, 1);
    input.set_value();
    EXPECT_ERROR(first.finish(), deadlock, "cycle");
    EXPECT_ERROR(loaded.wait(), deadlock, "cycle");
    const cleat::promise<> other{ctx};
    const std::jthread later{[&] {
        std::this_thread::sleep_for(150ms);
        other.set_value();
    }};
    EXPECT_EQ(when_any(loaded, other.get_future()).get(), 1U);
}

TEST_F(Overtaking, SoIsOneBetweenTheContinuationsOfTwoContexts) {
    const cleat::context far = make_context({.on_error = [](const cleat::error&) {}});
    const cleat::promise<> far_input{far};
    cleat::event there;
    cleat::test::latch both_run{2};
    const cleat::event here = input.get_future().then([&] {
        both_run.arrive_and_wait();
        there.wait();
    });
    there = far_input.get_future().then([&] {
        both_run.arrive_and_wait();
        here.wait();
    });
    input.set_value();
    far_input.set_value();
    EXPECT_TRUE(eventually([&] { return here.ready() && there.ready(); }));
    EXPECT_ERROR(here.wait(), deadlock, "could never end");
}

TEST_F(Overtaking, AnotherThreadsWriterWaitsForAMapping) {
    for (const cleat::queue& writer : {first, second}) {
        first.fill(data, 1);
        auto view = first.map_read(data);
        const cleat::event written = std::async([&] { return writer.fill(data, 2); }).get();
        EXPECT_TRUE(stays_pending(written));
        EXPECT_EQ(ints(view.begin(), view.end()), ints(n, 1));
        EXPECT_EQ(contents(data), ints(n, 1));
        EXPECT_ERROR(written.wait(), deadlock, "let go of a mapping");
        view.reset();
        EXPECT_EQ(contents(data), ints(n, 2));
    }
}

TEST_F(Overtaking, AThreadThatTouchesAMappingIsRefusedAsItsMakerIs) {
    const auto view = std::async([&] { return first.map(data); }).get();
    view[0] = 1;
    EXPECT_ERROR(second.download(data), invalid_argument, "still mapped");
}

TEST_F(Overtaking, ACoroutineMayStartTheWriterAndAwaitItLater) {
    const auto both = [](cleat::event other, cleat::event ready, cleat::queue queue,
                         cleat::buffer<int> into) -> cleat::event {
        const cleat::event loaded = load(ready, queue, into);
        co_await other;
        co_await loaded;
    };
    const cleat::promise<> slow{ctx};
    first.after(both(slow.get_future(), input.get_future(), second, data)).run(add, n, data, 1);
    input.set_value();
    // The load's first command is given by now.
    input.get_future().then([] {}).wait();
    slow.set_value();
    EXPECT_EQ(contents(data), ints(n, 11));
}

TEST_F(Overtaking, TheLaunchMayBeGivenWhileTheContinuationGivesItsCommand) {
    // Unrelated held commands make the continuation's search last.
    const cleat::queue idle{ctx};
    const auto unrelated = filled(0);
    const cleat::event later = input.get_future().then([] {});
    for (int held = 0; held < 200; ++held) idle.after(when_all(later)).fill(unrelated, 0);
    for (int round = 0; round < 100; ++round) {
        std::atomic<bool> started = false;
        const cleat::event loaded = second.mark().then([&] {
            started = true;
            second.fill(data, round);
        });
        while (!started) std::this_thread::yield();
        first.after(loaded).run(add, n, data, 1);
        loaded.wait();
        ASSERT_EQ(first.download_element(data, 0).get(), round + 1);
    }
}
