// What batches do on real devices when nothing fails.
#include "../support/latch.hpp"
#include "churn.hpp"
#include "devices.hpp"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <ranges>
#include <sstream>
#include <thread>

namespace {

// Braces must not turn a handle into one of another type.
template <class Target, class Source>
concept made_from = requires(Source source) { Target{source}; };
static_assert(made_from<cleat::event, cleat::batch>);
static_assert(!made_from<cleat::batch, cleat::event>);
static_assert(!made_from<cleat::per_device<int>, cleat::per_device<float>>);

TEST_F(Devices, DeliverInOrderWithProgressAndStatistics) {
    std::vector<std::size_t> reported;
    const auto note = [&](const cleat::progress& so_far) {
        EXPECT_EQ(so_far.total, 100U);
        EXPECT_EQ(so_far.delivered, results.size());
        reported.push_back(so_far.delivered);
    };
    const cleat::batch all = devices.for_each(numbers(100), work, keep, {.on_progress = note});
    all.wait();
    EXPECT_EQ(results, squares(100));
    EXPECT_EQ(reported.size(), 100U);
    EXPECT_TRUE(all.undone().empty());

    std::size_t completed = 0;
    for (const cleat::device_statistics& each : all.statistics()) {
        EXPECT_EQ(each.wasted, 0U);
        EXPECT_EQ(each.busy.count() > 0, each.completed > 0);
        completed += each.completed;
    }
    EXPECT_EQ(completed, 100U);
}

TEST_F(Devices, DeliverAsResultsComeWhileOneDeviceIsBlocked) {
    cleat::test::latch later_result{1};
    const auto first_waits = [&](const cleat::worker& on, int number) {
        if (number == 0) later_result.wait();
        return square_on(on, number);
    };
    const auto keep_job = [&](int number, int result) {
        EXPECT_EQ(result, number * number);
        if (results.empty()) later_result.count_down();
        results.push_back(result);
    };
    devices.for_each(numbers(20), first_waits, keep_job, {.in_order = false}).wait();
    EXPECT_NE(results.front(), 0);
    std::sort(results.begin(), results.end());
    EXPECT_EQ(results, squares(20));
}

TEST_F(Devices, ReadOnlyAsFarAheadAsAllowed) {
    std::atomic<int> delivered = 0;
    int read = 0;
    const auto source = [&]() -> std::optional<int> {
        EXPECT_LT(read - delivered, 3);
        return read < 50 ? std::optional{read++} : std::nullopt;
    };
    devices.for_each(source, work, [&](int /*result*/) { ++delivered; }, {.max_in_flight = 3}).wait();
    EXPECT_EQ(delivered, 50);
}

TEST_F(Devices, DeliverWhileTheSourceIsWaiting) {
    cleat::test::latch first_result{1};
    auto source = [&, asked = false]() mutable -> std::optional<int> {
        if (!std::exchange(asked, true)) return 7;
        first_result.wait();
        return std::nullopt;
    };
    const auto release = [&](int result) {
        keep(result);
        first_result.count_down();
    };
    devices.for_each(source, work, release).wait();
    EXPECT_EQ(results, std::vector{49});
}

TEST_F(Devices, TakeEveryKindOfSource) {
    std::istringstream text{"2 3"};
    const int array[] = {4, 5};
    devices.for_each(std::views::istream<int>(text), work, keep).wait();
    devices.for_each(array, work, keep).wait();
    devices.for_each(std::views::iota(6, 8), work, keep).wait();
    devices.for_each(std::vector<int>{}, work, keep).wait();
    EXPECT_EQ(results, (std::vector{4, 9, 16, 25, 36, 49}));
}

TEST_F(Devices, TakeEveryKindOfJob) {
    using box = std::unique_ptr<int>;
    std::vector<box> boxes;
    boxes.push_back(std::make_unique<int>(3));
    const auto blocking = [&](const cleat::worker& on, const box& job) {
        return std::make_unique<int>(square_on(on, *job).get());
    };
    devices.for_each(std::move(boxes), blocking, [&](box result) { keep(*result); }).wait();

    const auto coroutine = [&](const cleat::worker& on, const int& job) -> cleat::future<int> {
        co_return co_await square_on(on, co_await square_on(on, job)) + job;
    };
    devices.for_each(std::vector{2}, coroutine, keep).wait();

    std::vector<int> copied(1);
    const auto without_result = [&](const cleat::worker& on, int job) {
        on.queue().read(on.queue().upload(std::vector{job}), cleat::borrow_until_done(copied));
    };
    devices.for_each(std::vector{5}, without_result, [&](int job) { keep(job + copied[0]); }).wait();
    EXPECT_EQ(results, (std::vector{9, 18, 10}));
}

TEST_F(Devices, SplitARangeIntoPiecesOfWholeGrains) {
    std::vector<int> values = numbers(1003);
    const auto in_place = [&](const cleat::worker& on, cleat::interval piece) {
        EXPECT_EQ(piece.begin % 50, 0U);
        EXPECT_LE(piece.size(), 100U);
        const auto part = cleat::borrow_until_done(std::span{values}.subspan(piece.begin, piece.size()));
        const auto data = on.queue().upload(part);
        on.queue().run(square[on], cleat::range{.global = part.size(), .local = 1}, data);
        return on.queue().read(data, part);
    };
    devices.split({values.size(), 50, 120}, in_place).wait();
    EXPECT_EQ(values, squares(1003));
    devices.split(0, [](const cleat::worker& /*on*/, cleat::interval /*piece*/) { FAIL(); }).wait();
}

TEST_F(Devices, RunEverLargerLaunchesOfOneKernelBackToBack) {
    const cleat::scheduler one{{cleat::best_device()}};
    const churn compute{one, 8000, 8};
    std::vector<cleat::interval> pieces;
    for (std::size_t size = 8; size <= 400; size += 8) pieces.push_back({size, 2 * size});
    const auto check = [&](cleat::interval piece, const std::vector<cl_uint>& values) {
        keep(values.back() == compute.expected(piece.end - 1));
    };
    one.for_each(pieces, compute, check).wait();
    EXPECT_EQ(results, std::vector(pieces.size(), 1));
}

TEST_F(Devices, PrepareOnceForEachDevice) {
    std::atomic<std::size_t> made = 0;
    const auto contexts = devices.prepare([&](const cleat::context& ctx) {
        ++made;
        return ctx.native();
    });
    const auto compare = [&](const cleat::worker& on, int /*job*/) {
        EXPECT_EQ(contexts[on], on.context().native());
        EXPECT_EQ(on.context().device(), two_or_more()[on.index()]);
    };
    devices.for_each(numbers(20), compare).wait();
    EXPECT_EQ(made, two_or_more().size());
}

TEST_F(Devices, RunBatchesOfSeveralThreadsAtOnce) {
    std::vector<int> others;
    std::jthread other{
        [&] { devices.for_each(numbers(40), work, [&](int x) { others.push_back(x); }).wait(); }};
    devices.for_each(numbers(40), work, keep).wait();
    other.join();
    EXPECT_EQ(results, squares(40));
    EXPECT_EQ(others, squares(40));
}

TEST_F(Devices, OvertakeAStuckJobAndDeliverItOnce) {
    cleat::gate stuck;
    cleat::test::latch second_device_began{1};
    const auto sticks_once = [&](const cleat::worker& on, int number) {
        if (on.index() == 1) {
            stuck = on.queue().hold();
            second_device_began.count_down();
        }
        if (number == 0) second_device_began.wait();
        return square_on(on, number);
    };
    const cleat::batch all = devices.for_each(numbers(10), sticks_once, keep, {.overtake = true});
    all.wait();
    stuck.open();
    devices.reset();
    EXPECT_EQ(results, squares(10));
    EXPECT_EQ(all.statistics()[1].completed, 0U);
    EXPECT_EQ(all.statistics()[1].wasted, 1U);
}

TEST_F(Devices, LetGoOfTheFunctionsBeforeTheEndAndMayBeOwnedByThem) {
    const auto token = std::make_shared<int>();
    cleat::test::latch handed_over{1};
    const cleat::batch all = devices.for_each(
        numbers(5), work, [&, token, owner = devices](int result) { handed_over.wait(), keep(result); });
    devices.reset();
    handed_over.count_down();
    all.wait();
    EXPECT_EQ(results, squares(5));
    EXPECT_EQ(token.use_count(), 1);
}

}  // namespace
