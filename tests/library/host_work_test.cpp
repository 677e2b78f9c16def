// Work of the host that takes part in the order: steps, promises, futures as sources, and scopes.
#include "rig.hpp"

using cleat::reads;
using cleat::updates;
using cleat::writes;

class HostWork : public Rig {
public:
    cleat::buffer<int> data = filled(1);
};

TEST_F(HostWork, AStepRunsBetweenTheCommandsThatShareItsData) {
    const auto sums = first.alloc<int>(n);
    const cleat::gate go = first.hold();
    first.run(add, n, data, 1);
    const cleat::event step = second.run_on_host(
        [](std::span<const int> from, std::span<int> to, std::span<const float> none) {
            std::partial_sum(from.begin(), from.end(), to.begin());
            EXPECT_TRUE(none.empty());
        },
        reads(data), writes(sums), reads(first.alloc<float>(0)));
    first.fill(data, 0);
    first.run(add, n, sums, -2);
    EXPECT_TRUE(stays_pending(step));
    go.open();
    ints expected = counting(n);
    for (int& one : expected) one *= 2;
    EXPECT_EQ(contents(sums), expected);
}

TEST_F(HostWork, AStepThatThrowsSpoilsOnlyWhatItWrites) {
    const auto output = filled(0);
    first.run_on_host([](std::span<const int>, std::span<int>) { throw std::domain_error{"no"}; },
                      reads(data), writes(output));
    EXPECT_THROW(contents(output), std::domain_error);
    EXPECT_EQ(contents(data), ints(n, 1));
}

TEST_F(HostWork, AStepIsRefusedOverlappingArgumentsAndWaitsOnItself) {
    EXPECT_ERROR(first.run_on_host([](auto, auto) {}, reads(data), writes(data.slice(0, n / 2))),
                 invalid_argument, "overlaps");
    const cleat::promise<> given{ctx};
    const cleat::event step = first.after(given.get_future()).run_on_host([&] { first.finish(); });
    given.set_value();
    EXPECT_ERROR(step.wait(), deadlock, "host step");
}

TEST_F(HostWork, AContextEndsItsRunningStepAndCancelsTheHeldOne) {
    std::atomic<int> calls = 0;
    const auto count = [&](std::span<int>) {
        std::this_thread::sleep_for(20ms);
        ++calls;
    };
    first.run_on_host(count, updates(data));
    const cleat::gate go = first.hold();
    first.run_on_host(count, updates(data));
    ctx.reset();
    EXPECT_EQ(calls, 1);
}

TEST_F(HostWork, AFutureIsWrittenInItsPlaceInTheOrder) {
    const cleat::promise<ints> frame{ctx};
    const auto before = second.download(data);
    first.write(data, frame.get_future());
    second.run(add, n, data, 1);
    const auto copy = first.upload(second.download(data), n);
    frame.set_value(counting(n));
    EXPECT_EQ(before.get(), ints(n, 1));
    EXPECT_EQ(contents(copy), counting(n, 1));
    EXPECT_ERROR(frame.set_value({}), invalid_argument, "already");
}

TEST_F(HostWork, AFutureThatFailsOrHasAnotherSizeFailsTheReaders) {
    const cleat::promise<ints> short_one{ctx};
    first.write(data, short_one.get_future());
    short_one.set_value(ints(3));
    EXPECT_ERROR(contents(data), invalid_argument, "gave 3 elements");
    const cleat::promise<ints> failing{ctx};
    first.write(data, failing.get_future());
    failing.set_exception(std::make_exception_ptr(std::domain_error{"no frame"}));
    EXPECT_THROW(contents(data), std::domain_error);
    first.write(data, cleat::promise<ints>{ctx}.get_future());
    EXPECT_ERROR(contents(data), cancelled, "promise was dropped");
}

TEST_F(HostWork, UploadOfANamedVectorDoesNotWaitForTheQueue) {
    for (const std::size_t count : {n, large}) {
        ints values = counting(count);
        const cleat::gate go = first.hold();
        const auto uploaded = first.upload(values);
        std::ranges::fill(values, 0);
        go.open();
        EXPECT_EQ(contents(uploaded), counting(count));
    }
}

TEST_F(HostWork, AScopeWaitsForCommandsAndForWhatItsContinuationsStart) {
    ints direct(n), nested(n);
    cleat::scope([&] {
        first.run(add, n, data, 1);
        first.read(data, cleat::borrow_until_done(direct)).then([&] {
            std::this_thread::sleep_for(20ms);
            second.mark().then([&] { second.read(data, cleat::borrow_until_done(nested)); });
        });
    });
    EXPECT_EQ(direct, ints(n, 2));
    EXPECT_EQ(nested, ints(n, 2));
}

TEST_F(HostWork, AScopeThrowsItsErrorsAndCancelsWhatIsHeld) {
    EXPECT_THROW(cleat::scope([&] { first.mark().then([] { throw std::domain_error{"no"}; }); }),
                 std::domain_error);
    ints borrowed(n);
    const cleat::gate go = first.hold();
    EXPECT_THROW(cleat::scope([&] {
                     first.read(data, cleat::borrow_until_done(borrowed));
                     throw std::domain_error{"early"};
                 }),
                 std::domain_error);
    go.open();
    first.finish();
    EXPECT_EQ(borrowed, ints(n));
    EXPECT_ERROR(first.mark().then([] { cleat::scope([] {}); }).wait(), deadlock, "inside a continuation");
}

TEST_F(HostWork, WhenAllValuesGivesThemInOrder) {
    first.write(data, counting(n));
    const auto [part, element] =
        when_all_values(first.download(data, 5, 3), second.download_element(data, 9)).get();
    EXPECT_EQ(part, counting(3, 5));
    EXPECT_EQ(element, 9);
    EXPECT_ERROR(first.download_element(data, n), invalid_argument, "out of range");
    EXPECT_TRUE(when_all_values(std::vector<cleat::future<int>>{}).get().empty());
}

TEST_F(HostWork, AStopEndsAWaitAndNotTheWork) {
    driver_stall stall{ctx, first};
    const cleat::event filled_later = first.fill(data, 3);
    std::jthread waiter{[&](const std::stop_token& stop) {
        EXPECT_FALSE(filled_later.wait(stop));
        EXPECT_FALSE(filled_later.wait_for(1h, stop));
    }};
    EXPECT_TRUE(stays_pending(filled_later));
    waiter = {};
    stall.release();
    EXPECT_TRUE(filled_later.wait(std::stop_source{}.get_token()));
    EXPECT_EQ(contents(data), ints(n, 3));
}

TEST_F(HostWork, WhenAnyLeavesNothingWithALongLivedEvent) {
    const cleat::promise<> stop{ctx};
    std::vector<std::weak_ptr<cleat::detail::event_state>> results;
    for (int round = 0; round < 200; ++round) {
        const auto result = when_any(stop.get_future(), first.mark());
        EXPECT_EQ(result.get(), 1U);
        results.emplace_back(state_of(result));
    }
    EXPECT_LE(std::ranges::count_if(results, [](const auto& one) { return !one.expired(); }), 4);
}

TEST_F(HostWork, AContextFinishesWhatWaitsOnlyForSteps) {
    const auto slowly_double = [](std::span<int> all) {
        std::this_thread::sleep_for(20ms);
        for (int& one : all) one *= 2;
    };
    first.run_on_host(slowly_double, updates(data));
    second.run(add, n, data, 1);
    first.run_on_host(slowly_double, updates(data));
    const auto result = second.download(data);
    const cleat::gate go = first.hold();
    const cleat::event held = first.fill(data, 0);
    ctx.reset();
    EXPECT_EQ(result.get(), ints(n, 6));
    EXPECT_ERROR(held.wait(), cancelled, "context was destroyed");
}

TEST_F(HostWork, AStepMayEndItsContextAsExitDoes) {
    const cleat::gate go = first.hold();
    std::atomic<bool> closed = false;
    first.run_on_host(
        [&](std::span<int>) {
            ctx.reset();
            closed = true;
        },
        updates(data));
    const cleat::event later = first.fill(data, 0);
    go.open();
    EXPECT_TRUE(eventually([&] { return closed.load(); }));
    EXPECT_ERROR(later.wait(), cancelled, "context was destroyed");
}

TEST_F(HostWork, AContinuationMayWaitForValuesAndForAWriteOfAFuture) {
    const auto sum = first.mark().then([&] {
        const auto copy = second.upload(first.download(data), n);
        const auto [one, other] =
            when_all_values(first.download_element(data, 0), second.download_element(copy, 0)).get();
        return one + other + when_all_values(std::vector{first.download_element(copy, 1)}).get()[0];
    });
    EXPECT_EQ(sum.get(), 3);
}

TEST_F(HostWork, AScopeWaitsForWhatItsStepsStart) {
    ints borrowed(n);
    const auto other = filled(2);
    cleat::scope([&] {
        first.run_on_host([&] {
            second.mark().then([&] {
                std::this_thread::sleep_for(20ms);
                second.read(other, cleat::borrow_until_done(borrowed));
            });
        });
    });
    EXPECT_EQ(borrowed, ints(n, 2));
}

TEST_F(HostWork, AScopeThatThrowsWaitsForNoGateOrPromise) {
    const auto fill_after = [](cleat::event ready, cleat::queue queue,
                               cleat::buffer<int> into) -> cleat::event {
        co_await ready;
        co_await queue.fill(into, 0);
    };
    const cleat::promise<ints> frame{ctx};
    const cleat::gate go = second.hold();
    std::vector<cleat::event> ended;
    EXPECT_THROW(cleat::scope([&] {
                     const cleat::event slow = first.mark().then([] { std::this_thread::sleep_for(20ms); });
                     ended = {first.write(data, frame.get_future()),
                              when_all(slow, frame.get_future()).then([] { ADD_FAILURE(); }),
                              go.opened().always([](const cleat::event& opened) { opened.wait(); }),
                              fill_after(go.opened(), first, data), fill_after(slow, second, data)};
                     throw std::domain_error{"early"};
                 }),
                 std::domain_error);
    go.open();
    frame.set_value(ints(n));
    for (const cleat::event& work : ended) EXPECT_ERROR(work.wait(), cancelled, "scope was left");
}
