// What an array's users see, apart from the bytes that move.
#include <future>

#include "three_devices.hpp"

namespace {

using Arrays = ThreeDevices;

TEST_F(Arrays, StartAsZerosEverywhere) {
    const numbers data{n};
    EXPECT_EQ(contents(data), ints(n));
    a.increase(data.slice(3, 5), 1);
    ints expected(n);
    std::fill_n(&expected[3], 5, 1);
    const numbers copy{n};
    b.assign(data, copy);
    EXPECT_EQ(contents(copy), expected);
}

TEST_F(Arrays, TakeAMovedVectorAndCopyANamedOne) {
    ints values = counting(n);
    const cleat::array copied{values};
    values[0] = 7;
    const cleat::array taken{std::move(values)};
    EXPECT_EQ(contents(copied), counting(n));
    EXPECT_EQ(a.queue.download_element(taken, 0).get(), 7);
    // Not the range's constructor, nor a new array.
    EXPECT_EQ(cleat::array{taken}, taken);
}

TEST_F(Arrays, TheHostReadsAndWritesInTheOrderGiven) {
    const numbers data{counting(n)};
    const cleat::gate go = a.queue.hold();
    a.increase(data, 1);
    const auto before = data.download();
    data.write(std::array{-1, -2}, 4);
    b.increase(data.slice(5, 2), 100);
    EXPECT_TRUE(stays_pending(before));
    go.open();

    std::array<int, 5> part{};
    data.read(part, 3);
    EXPECT_EQ(part, (std::array{4, -1, 98, 107, 8}));
    EXPECT_EQ(before.get(), counting(n, 1));
}

TEST_F(Arrays, GoInEveryTransfer) {
    const numbers data{8}, other{8};
    a.queue.fill(data, 1);
    b.queue.fill(data, 2, 1, 7);
    const ints named{3, 3};
    c.queue.write(data, named, 2);
    a.queue.write(data, ints{4}, 4);
    b.queue.copy(data, other);
    c.queue.copy(other, 0, other, 6, 2);
    EXPECT_EQ(a.queue.download(other).get(), (ints{1, 2, 3, 3, 4, 2, 1, 2}));
    EXPECT_EQ(b.queue.download(other, 3, 2).get(), (ints{3, 4}));

    const auto on_a = a.queue.alloc<int>(8);
    b.queue.copy(other, on_a);
    a.queue.copy(on_a, 4, data, 0, 2);
    ints result(3);
    c.queue.read(data, result);
    EXPECT_EQ(result, (ints{4, 2, 3}));
    EXPECT_EQ(c.queue.download(data, cleat::host_array<int>{c.ctx, 8}).get()[4], 4);
}

TEST_F(Arrays, ABorrowedReadHasEndedForLaterCommands) {
    const numbers data{counting(n)};
    a.increase(data, 1);
    ints middle(n);
    const auto target = b.queue.alloc<int>(n);
    b.queue.read(data, cleat::borrow_until_done(middle));
    b.queue.write(target, cleat::borrow_until_done(middle));
    EXPECT_EQ(b.queue.download(target).get(), counting(n, 1));
}

TEST_F(Arrays, GoInHostStepsBesideBuffers) {
    const numbers data{counting(n)}, none{0};
    a.increase(data, 1);
    b.queue.run_on_host(
        [](std::span<int> some, std::span<const int> amount, std::span<int> empty) {
            for (int& value : some) value += amount[0] + static_cast<int>(empty.size());
        },
        updates(data.slice(1, 2)), reads(b.queue.upload(ints{10})), writes(none));
    EXPECT_EQ(contents(data.slice(0, 4)), (ints{1, 12, 13, 4}));
}

TEST_F(Arrays, AreWrittenFromFutures) {
    const numbers data{4};
    const cleat::promise<ints> left{a.ctx}, right{b.ctx};
    data.slice(0, 2).write(left.get_future());
    b.queue.write(data.slice(2, 2), right.get_future());
    c.increase(data, 1);
    left.set_value({1, 2});
    right.set_value({3, 4});
    EXPECT_EQ(contents(data), (ints{2, 3, 4, 5}));

    data.write(a.queue.download(a.queue.upload(ints{1})));
    EXPECT_ERROR(contents(data), invalid_argument, "gave 1 elements");
}

TEST_F(Arrays, MayBeNullOrHaveOddElements) {
    struct triple {
        int x, y, z;
    };
    const auto pick = a.ctx
                          .build(R"(typedef struct { int x, y, z; } triple;
        kernel void pick(global const triple* from, global int* to) { to[0] = from ? from[0].z : -1; })")
                          .kernel<cleat::maybe<in<triple>>, out<int>>("pick");
    std::vector<triple> values(300);
    values[128].z = 5;
    values[129].z = 6;
    const cleat::array triples{std::move(values)};
    a.queue.prefetch(triples);
    const numbers picked{5};
    a.queue.run(pick, 1, triples.slice(128, 1), picked.slice(0, 1));
    a.queue.run(pick, 1, std::optional{triples.slice(129, 1)}, picked.slice(1, 1));
    a.queue.run(pick, 1, triples.slice(1, 0), picked.slice(2, 1));
    a.queue.run(pick, 1, cleat::array<triple>{}, picked.slice(3, 1));
    a.queue.run(pick, 1, std::optional<cleat::array<triple>>{}, picked.slice(4, 1));
    EXPECT_EQ(contents(picked), (ints{5, 6, -1, -1, -1}));
}

TEST_F(Arrays, MistakesAreRefusedAndChangeNothing) {
    const numbers data{counting(n)};
    EXPECT_ERROR(data.slice(n, 1), invalid_argument, "out of range for an array of 1024");
    EXPECT_ERROR(data.slice(8, 8).slice(1, SIZE_MAX), invalid_argument, "out of range for an array of 8");
    EXPECT_ERROR(numbers{SIZE_MAX}, invalid_argument, "too large");
    EXPECT_ERROR(data.write(ints(2), n - 1), invalid_argument, "out of range");
    EXPECT_ERROR(a.queue.run(a.add, 1, numbers{}, 1), invalid_argument, "is an empty handle");
    EXPECT_ERROR(a.queue.run(a.add, 1, data.slice(0, 0), 1), invalid_argument, "has no elements");
    EXPECT_ERROR(a.queue.run(b.add, 1, data, 1), invalid_argument, "another context");
    EXPECT_ERROR(a.queue.run(a.offset, 1, a.queue.alloc<int>(1), data, SIZE_MAX), invalid_argument,
                 "range of");
    EXPECT_ERROR(a.assign(data.slice(0, 8), data.slice(4, 8)), invalid_argument, "arguments 0 and 1");
    EXPECT_ERROR(a.queue.copy(data, data), invalid_argument, "overlap");
    EXPECT_ERROR(a.queue.copy(data, numbers{3}), invalid_argument, "1024 elements to 3");
    EXPECT_ERROR(a.queue.download(data, ints(3)), invalid_argument, "1024 elements to 3");
    EXPECT_ERROR(a.queue.fill(numbers{PTRDIFF_MAX / 8}, 0), invalid_argument, "over the device's limit");
    a.queue.run(a.offset, 0, numbers{n}, data, 0);
    EXPECT_EQ(contents(data), counting(n));

    a.assign(data, data, 1);
    EXPECT_EQ(contents(data), counting(n, 1));
}

TEST_F(Arrays, OneTooLargeForTheHostCannotBeDownloadedWhole) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "the sanitizer's operator new aborts instead of throwing";
#endif
    const numbers huge{std::size_t{1} << 58};
    a.increase(huge.slice(0, n), 1);
    const char* const words = "out of host memory for 1152921504606846976 bytes";
    EXPECT_ERROR(huge.download(), out_of_memory, words);
    EXPECT_ERROR(b.queue.download(huge), out_of_memory, words);
    EXPECT_ERROR(b.queue.download(huge, 0, huge.size()), out_of_memory, words);
    EXPECT_EQ(contents(huge.slice(n - 1, 2)), (ints{1, 0}));
}

TEST_F(Arrays, ACancelledWriteSpoilsOnlyItsOwnElements) {
    const numbers data{counting(n)};
    a.increase(data, 1);
    const cleat::gate stop = a.other_queue.hold();
    a.other_queue.fill(data.slice(row, row), 0);
    b.queue.prefetch(data);
    stop.cancel();
    b.increase(data.slice(0, row), 1);
    EXPECT_EQ(contents(data.slice(0, row)), counting(row, 2));
    EXPECT_ERROR(contents(data), cancelled, "gate");
    c.queue.fill(data.slice(row, row), 0);
    EXPECT_EQ(contents(data).back(), static_cast<int>(n));
}

TEST_F(Arrays, CancellingAReaderSpoilsNothing) {
    const numbers data{counting(n)}, copy{n};
    a.increase(data, 1);
    const cleat::gate stop = b.queue.hold();
    b.assign(data, copy);
    stop.cancel();
    EXPECT_THROW(cleat::scope([&] {
                     const cleat::gate never = c.queue.hold();
                     c.assign(data, copy);
                     throw std::logic_error("leaves the scope");
                 }),
                 std::logic_error);
    for (const station* one : {&b, &c}) {
        one->assign(data, copy);
        EXPECT_EQ(contents(copy), counting(n, 1));
    }
}

TEST_F(Arrays, AHeldMoveDelaysNoOther) {
    const numbers gated{n}, free{n};
    const cleat::gate go = a.other_queue.hold();
    a.other_queue.fill(gated, 1);
    for (std::size_t index = 0; index < 100; ++index)
        b.other_queue.run(b.add, each_of(1), gated.slice(index, 1), 1);
    a.increase(free, 1);
    b.increase(free, 1);
    EXPECT_EQ(contents(free), ints(n, 2));
    go.open();
    EXPECT_EQ(contents(gated.slice(99, 2)), (ints{2, 1}));
}

TEST_F(Arrays, AReadDoesNotWaitBehindOneOfALaterCommand) {
    const numbers early{n}, late{n}, elsewhere{n};
    const cleat::gate first = a.queue.hold(), other = a.other_queue.hold();
    a.increase(early, 1);
    const cleat::gate second = a.queue.hold();
    a.increase(late, 2);
    a.other_queue.fill(elsewhere, 3);
    const auto of_elsewhere = elsewhere.download(), of_late = late.download(), of_early = early.download();
    first.open();
    ASSERT_TRUE(eventually([&] { return of_early.ready(); }));
    second.open();
    ASSERT_TRUE(eventually([&] { return of_late.ready(); }));
    other.open();
    EXPECT_EQ(of_early.get(), ints(n, 1));
    EXPECT_EQ(of_late.get(), ints(n, 2));
    EXPECT_EQ(of_elsewhere.get(), ints(n, 3));
}

TEST_F(Arrays, ALoopBehindAGateDoesNotSleep) {
    const numbers data{1};
    const cleat::gate go = a.queue.hold();
    for (int round = 0; round < 50; ++round) {
        a.increase(data, 1);
        b.increase(data, 1);
    }
    go.open();
    EXPECT_EQ(contents(data), ints{100});
}

TEST_F(Arrays, OutliveTheirContexts) {
    const numbers data{counting(n)};
    for (int round = 0; round < 20; ++round) {
        a.increase(data, 1);
        b.increase(data.slice(0, n / 2), 1);
        b.increase(data.slice(n / 2, n / 2), 1);
    }
    const cleat::gate never = b.other_queue.hold();
    b.other_queue.fill(data.slice(0, 1), 0);
    b.ctx.reset();
    a.ctx.reset();
    EXPECT_ERROR(a.increase(data, 1), closed, "");
    EXPECT_ERROR(contents(data.slice(0, 1)), cancelled, "context was destroyed");
    c.increase(data.slice(1, n - 1), 1);
    EXPECT_EQ(contents(data.slice(1, n - 1)), counting(n - 1, 42));
}

TEST_F(Arrays, StayReadableWhileTheirContextIsBeingDestroyed) {
    const numbers data{counting(n)};
    a.increase(data, 1);
    std::promise<void> may_end;
    a.other_queue.run_on_host([end = may_end.get_future().share()](std::span<int> /*unused*/) { end.wait(); },
                              writes(a.other_queue.alloc<int>(1)));
    const std::jthread destroyer{[&] { a.ctx.reset(); }};
    EXPECT_TRUE(eventually([&] { return bool{throws([&] { a.queue.finish(); }, errc::closed, "")}; }));
    EXPECT_NO_THROW(b.increase(data.slice(0, n / 2), 1));
    EXPECT_NO_THROW(EXPECT_EQ(contents(data.slice(n / 2 - 1, 2)), ints(2, n / 2 + 1)));
    may_end.set_value();
}

TEST_F(Arrays, GiveTheirMemoryBack) {
    {
        const numbers data{counting(n)};
        a.increase(data, 1);
        b.increase(data, 1);
        b.queue.finish();
    }
    EXPECT_TRUE(eventually([&] {
        const auto first = a.ctx.statistics(), second = b.ctx.statistics();
        return first.device.bytes_in_use + first.host.bytes_in_use + second.device.bytes_in_use == 0;
    }));
}

TEST_F(Arrays, AFewCurrentElementsDoNotKeepALargeCopy) {
    const numbers data{2 * n};
    for (std::size_t first = 0; first < 50; ++first) {
        cleat::host_array<int> values{a.ctx, n};
        std::ranges::fill(values, static_cast<int>(first));
        data.write(std::move(values), first);
    }
    EXPECT_EQ(a.ctx.statistics().host.bytes_in_use, bytes);
    EXPECT_EQ(contents(data.slice(0, 50)), counting(50));
}

TEST_F(Arrays, ALongLoopDoesNotRunFarAhead) {
    const numbers data{n};
    for (int round = 0; round < 100; ++round) {
        a.increase(data, 1);
        b.increase(data, 1);
    }
    EXPECT_EQ(contents(data), ints(n, 200));
    EXPECT_LT(a.ctx.statistics().host.peak_bytes, 50 * bytes);
}

TEST_F(Arrays, AContinuationCannotSlipInBeforeACommandThatWaitsForIt) {
    const numbers data{counting(n)}, unrelated{n};
    const cleat::promise<> start{a.ctx};
    const cleat::event loaded = start.get_future().then([&] {
        b.increase(unrelated, 1);
        EXPECT_ERROR(data.write(ints(n)), deadlock, "keep the order in which they are given");
        EXPECT_ERROR(a.increase(data, 1), deadlock, "keep the order");
        EXPECT_ERROR(c.queue.prefetch(data), deadlock, "keep the order");
    });
    a.queue.after(loaded).run(a.add, each_of(n), data, 1);
    start.set_value();
    EXPECT_EQ(contents(data), counting(n, 1));

    const cleat::promise<> again{a.ctx};
    const auto read = b.queue.after(again.get_future().then([&] { data.write(ints(n)); })).download(data);
    again.set_value();
    EXPECT_ERROR(read.wait(), deadlock, "keep the order");
}

TEST_F(Arrays, ThreadsShareOne) {
    const numbers data{n};
    std::vector<std::jthread> threads;
    for (const station* one : {&a, &b, &c}) {
        threads.emplace_back([&data, one] {
            for (std::size_t round = 0; round < 40; ++round)
                one->increase(data.slice(round % 2 * n / 2, n / 2), 1);
        });
    }
    threads.clear();
    EXPECT_EQ(contents(data), ints(n, 60));
}

}  // namespace
