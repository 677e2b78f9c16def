#include "rig.hpp"

using Continuations = Rig;

namespace {

cleat::future<int> sum_after_rounds(Rig& rig, cleat::buffer<int> data, int rounds) {
    for (int round = 0; round < rounds; ++round) co_await rig.first.submit(rig.add, Rig::n, data, 1);
    const ints values = co_await rig.second.download(data);
    co_return std::accumulate(values.begin(), values.end(), 0);
}

cleat::event await_event(cleat::event awaited) { co_await awaited; }

cleat::event count_down(const cleat::queue& queue, int& left) {
    const cleat::event step = queue.mark();
    return --left == 0 ? step : step.then([&] { return count_down(queue, left); });
}

const cleat::executor dropping_executor = [](const std::function<void()>& /*task*/) {};

}  // namespace

TEST_F(Continuations, CapturesMayHaveAnySizeAndAlignment) {
    struct alignas(256) strict {
        int value = 1;
    };
    const cleat::event start = first.mark();
    const auto aligned = start.then([kept = strict{}] { return reinterpret_cast<std::uintptr_t>(&kept); });
    const auto big = start.then([kept = std::array<int, 100>{2}] { return kept.front() + kept.back(); });
    EXPECT_EQ(aligned.get() % alignof(strict), 0U);
    EXPECT_EQ(big.get(), 2);
}

TEST_F(Continuations, EachRunsOnceWithNoFlushOrWait) {
    constexpr int launches = 500;
    const auto data = filled(0);
    ints order;
    std::atomic<int> ran = 0;
    for (int launch = 0; launch < launches; ++launch) {
        first.submit(add, n, data, 1).then([&, launch] {
            order.push_back(launch);
            ++ran;
        });
    }
    ASSERT_TRUE(eventually([&] { return ran == launches; }));
    ctx.reset();
    std::sort(order.begin(), order.end());
    EXPECT_EQ(order, counting(launches));
}

TEST_F(Continuations, NeverRunInline) {
    const cleat::event ended = first.mark();
    ended.wait();
    EXPECT_NE(ended.then([] { return std::this_thread::get_id(); }).get(), std::this_thread::get_id());
}

TEST_F(Continuations, CarryValuesAndEnqueueMoreWork) {
    const auto result = first.download(filled(2))
                            .then([&](ints values) {
                                const auto data = second.upload(std::move(values));
                                second.run(add, n, data, 1);
                                return second.download(data);
                            })
                            .then([](const ints& values) { return std::make_unique<int>(values.at(0)); });
    EXPECT_EQ(*result.get(), 3);
    EXPECT_ERROR(result.get(), invalid_argument, "already been taken");
}

TEST_F(Continuations, AnErrorSkipsThenAndReachesAlways) {
    bool skipped = true;
    const auto failed =
        first.mark().then([] { throw std::domain_error{"mine"}; }).then([&] { skipped = false; });
    const auto seen = failed.always([](const cleat::event& ended) -> std::string {
        try {
            ended.wait();
        } catch (const std::domain_error& problem) {
            return problem.what();
        }
        return "";
    });
    EXPECT_EQ(seen.get(), "mine");
    EXPECT_TRUE(skipped);
}

TEST_F(Continuations, AnUnobservedExceptionGoesToTheHandler) {
    first.mark().then([] { throw std::domain_error{"nobody looks"}; });
    ASSERT_TRUE(eventually([&] { return errors.size() == 1; }));
    EXPECT_TRUE(throws([&] { throw cleat::error{errors.take().at(0)}; }, errc::exception, "nobody looks"));
}

TEST_F(Continuations, WhenAllAndWhenAny) {
    const auto data = filled(1);
    const cleat::gate go = first.hold();
    const auto slow = first.download(data);
    const auto quick = second.download(data);
    const cleat::event both = cleat::when_all(slow, quick);
    EXPECT_EQ(cleat::when_any(slow, quick).get(), 1U);
    EXPECT_TRUE(stays_pending(both));
    go.open();
    both.wait();
    EXPECT_EQ(slow.get(), quick.get());

    const cleat::event dropped = first.hold().opened();
    EXPECT_ERROR(cleat::when_all(both, dropped).wait(), cancelled, "gate");
    EXPECT_ERROR(cleat::when_any(dropped, both).get(), cancelled, "gate");
    EXPECT_TRUE(cleat::when_all(std::vector<cleat::event>{}).ready());
    EXPECT_ERROR(cleat::when_any(std::vector<cleat::event>{}), deadlock, "no events");
    EXPECT_ERROR(cleat::when_all(both, cleat::event{}), invalid_argument, "empty handle");
}

TEST_F(Continuations, LongChainsNeedNoDeepStack) {
    const cleat::gate go = first.hold();
    cleat::event all = go.opened();
    for (int link = 0; link < 50'000; ++link) all = cleat::when_all(all);
    go.open();
    EXPECT_TRUE(all.ready());

    int left = 300;
    count_down(first, left).wait();
    EXPECT_EQ(left, 0);
}

TEST_F(Continuations, Coroutines) {
    EXPECT_EQ(sum_after_rounds(*this, filled(0), 20).get(), 20 * static_cast<int>(n));

    const cleat::gate go = first.hold();
    const cleat::event waiting = await_event(first.mark());
    go.cancel();
    EXPECT_ERROR(waiting.wait(), cancelled, "gate");
}

TEST_F(Continuations, GoToTheUsersExecutor) {
    std::function<void()> inbox;
    cleat::test::latch delivered{1};
    const cleat::executor mine = [&](std::function<void()> task) {
        inbox = std::move(task);
        delivered.count_down();
    };
    const auto result = first.download(filled(4)).via(mine).then(
        [](const ints& values) { return std::pair{values.at(0), std::this_thread::get_id()}; });
    delivered.wait();
    EXPECT_FALSE(result.ready());
    inbox();
    inbox();
    EXPECT_EQ(result.get(), std::pair(4, std::this_thread::get_id()));

    EXPECT_ERROR(first.mark().via(dropping_executor).then([] {}).wait(), cancelled, "executor dropped");
    EXPECT_ERROR(await_event(first.mark().via(dropping_executor)).wait(), cancelled, "executor dropped");
}

TEST_F(Continuations, MayWaitForTheDevice) {
    const auto data = filled(0);
    const auto result = first.mark().then([&] {
        cleat::when_all(first.submit(add, n, data, 1), second.submit(add, n, data, 1)).wait();
        return contents(data);
    });
    EXPECT_EQ(result.get(), ints(n, 2));
}

TEST_F(Continuations, AWaitForALaterContinuationIsAnError) {
    const auto data = filled(1);
    const auto inside = first.mark().then([&] {
        const cleat::event later = first.mark().then([] {});
        EXPECT_ERROR(later.wait(), deadlock, "could never end");
        EXPECT_ERROR(cleat::when_all(later, first.mark()).wait(), deadlock, "could never end");
        EXPECT_ERROR(await_event(later).wait(), deadlock, "could never end");
        EXPECT_EQ(cleat::when_any(later, first.mark()).get(), 1U);

        // The read must be withdrawn, since its target is about to go.
        ints target(n);
        EXPECT_ERROR(second.after(later).read(data, target), deadlock, "could never end");
        return later;
    });
    inside.wait();
    second.finish();
}
