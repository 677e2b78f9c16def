#include "rig.hpp"
#include "runtime/devices/quirks.hpp"

using Order = Rig;

TEST_F(Order, AReaderWaitsForAWriterOfAnotherQueue) {
    const auto data = filled(0);
    driver_stall stall{ctx, first};
    first.run(add, n, data, 5);
    const auto result = second.download(data);
    EXPECT_TRUE(stays_pending(result));
    stall.release();
    EXPECT_EQ(result.get(), ints(n, 5));
}

TEST_F(Order, AWriterWaitsForReadersAndWritersOfOtherQueues) {
    const auto read = filled(1);
    const auto written = filled(1);
    const cleat::queue third{ctx};
    driver_stall stall{ctx, first};
    const auto before = first.download(read);
    first.fill(written, 2);
    EXPECT_TRUE(stays_pending(second.fill(read, 3)));
    EXPECT_TRUE(stays_pending(third.fill(written, 4)));
    stall.release();
    EXPECT_EQ(before.get(), ints(n, 1));
    EXPECT_EQ(contents(written), ints(n, 4));
}

TEST_F(Order, AWaitReachesThroughAThirdQueue) {
    const cleat::queue third{ctx};
    const auto source = filled(1);
    const auto target = filled(0);
    first.run(add, n, source, 1);
    second.run(scale, n, source, target, 3);
    EXPECT_EQ(third.download(target).get(), ints(n, 6));
}

TEST_F(Order, ReadersAndDisjointSlicesDoNotWaitForEachOther) {
    const auto shared = filled(7);
    const auto whole = filled(0, 2 * n);
    const auto low = whole.slice(0, n);
    const auto high = whole.slice(n, n);
    driver_stall stall{ctx, first};
    first.copy(shared, low);
    EXPECT_TRUE(second.copy(shared, high).wait_for(patience));

    const auto both = second.download(whole);
    EXPECT_TRUE(stays_pending(both));
    stall.release();
    EXPECT_EQ(both.get(), ints(2 * n, 7));
}

TEST_F(Order, WhereTheDriverWouldAbortOnlyLaunchesOverOneGridOverlap) {
    if (!cleat::detail::quirks::aborts_on_overlapping_launches(ctx.device()))
        GTEST_SKIP() << "this driver does not abort on overlapping launches";
    const std::array data{filled(0), filled(0), filled(0), filled(0)};
    const cleat::queue third{ctx};
    const cleat::queue fourth{ctx};
    const auto same_add = program.kernel<inout<int>, int>("add");
    driver_stall stall{ctx, first};
    first.run(add, n / 2, data[0], 1);
    EXPECT_TRUE(second.submit(add, n / 2, data[1], 1).wait_for(patience));
    EXPECT_TRUE(second.submit(scale, n, data[1], data[2], 2).wait_for(patience));

    second.run(same_add, n, data[1], 1);
    EXPECT_TRUE(stays_pending(second.mark()));
    EXPECT_TRUE(stays_pending(third.submit(add, n, data[2], 1))) << "it would still overlap the first";
    fourth.run(add, cleat::range{.global = n / 2, .offset = n / 2}, data[3], 1);
    EXPECT_TRUE(stays_pending(fourth.mark()));
    stall.release();
    EXPECT_EQ(contents(data[1]).front(), 2);
    EXPECT_EQ(contents(data[2]).front(), 3);
    EXPECT_EQ(contents(data[3]).back(), 1);
}

TEST_F(Order, TheConsumerOfAnUploadDoesNotWaitForALaterUpload) {
    const auto early = first.upload(counting(n));
    driver_stall stall{ctx, first};
    const auto late = first.upload(counting(n));
    EXPECT_TRUE(second.download(early).wait_for(patience));
    stall.release();
    EXPECT_EQ(contents(late), counting(n));
}

TEST_F(Order, TheConsumerOfALaunchDoesNotInheritALaterOutsideWait) {
    const cleat::queue third{ctx};
    const auto quick = filled(0);
    const auto slow = filled(0);
    first.run(add, n, quick, 1);
    driver_stall stall{ctx, third};
    third.fill(slow, 1);
    const auto delayed = first.download(slow);
    EXPECT_TRUE(second.download(quick).wait_for(patience));
    stall.release();
    EXPECT_EQ(delayed.get(), ints(n, 1));
}

TEST_F(Order, AfterOrdersUnrelatedCommandsAlsoAcrossContexts) {
    const cleat::context elsewhere{ctx.device()};
    const cleat::queue far{elsewhere};
    const auto near_data = filled(0);
    const auto far_data = far.alloc<int>(n);
    driver_stall stall{ctx, first};
    const cleat::event awaited = first.mark();
    const cleat::event near_fill = second.after(awaited).fill(near_data, 1);
    const cleat::event far_fill = far.after(awaited).fill(far_data, 2);
    EXPECT_TRUE(stays_pending(cleat::when_any(near_fill, far_fill)));
    stall.release();
    EXPECT_EQ(far.download(far_data).get(), ints(n, 2));
    EXPECT_EQ(contents(near_data), ints(n, 1));
}

TEST_F(Order, EverythingCanBeResetWhileCommandsArePending) {
    auto source = first.upload(counting(n));
    const auto target = filled(0);
    cleat::event last;
    for (int round = 0; round < 50; ++round) last = first.submit(add, n, source, 1);
    first.run(scale, n, source, target, 1);
    last.reset();
    source.reset();
    add.reset();
    scale.reset();
    program.reset();
    first.reset();
    EXPECT_EQ(second.download(target).get(), counting(n, 50));
}

TEST_F(Order, PollingAloneMakesProgress) {
    const auto data = filled(0);
    const cleat::event done = first.submit(add, n, data, 1);
    EXPECT_TRUE(eventually([&] { return done.ready(); }));
}

TEST_F(Order, AFullBacklogMakesTheCallerSleep) {
    constexpr int launches = 100;
    const cleat::queue bounded{ctx, {.backlog = 16}};
    const auto data = filled(0);
    driver_stall stall{ctx, bounded};
    std::atomic<int> given = 0;
    std::thread producer{[&] {
        for (; given < launches; ++given) bounded.run(add, n, data, 1);
    }};
    EXPECT_TRUE(eventually([&] { return given >= 15; }));
    std::this_thread::sleep_for(30ms);
    EXPECT_LE(given, 16);
    stall.release();
    producer.join();
    EXPECT_EQ(contents(data), ints(n, launches));
}
