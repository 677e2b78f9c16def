#include "rig.hpp"

using Shutdown = Rig;

TEST_F(Shutdown, FinishesSubmittedWorkAndItsContinuations) {
    const auto data = filled(0);
    for (int launch = 0; launch < 100; ++launch) first.run(add, n, data, 1);
    ints seen;
    second.download(data).then([&](ints values) { seen = std::move(values); });
    ctx.reset();
    EXPECT_EQ(seen, ints(n, 100));
}

TEST_F(Shutdown, WaitsForWorkThatWasAlreadyFlushed) {
    const auto data = filled(3);
    ints target(n);
    driver_stall stall{ctx, first};
    EXPECT_NE(first.read(data, cleat::borrow_until_done(target)).native(), nullptr);
    const std::jthread later{[&] {
        std::this_thread::sleep_for(30ms);
        stall.release();
    }};
    ctx.reset();
    EXPECT_EQ(target, ints(n, 3));
}

TEST_F(Shutdown, CancelsHeldWorkAndWakesItsWaiters) {
    const auto data = filled(0);
    const cleat::gate go = first.hold();
    first.fill(data, 1);
    const auto held = second.download(data);
    int calls = 0;
    held.always([&](const cleat::event& /*ended*/) { ++calls; });
    const std::jthread waiter{[&] { EXPECT_ERROR(held.wait(), cancelled, "context was destroyed"); }};
    ctx.reset();
    EXPECT_EQ(calls, 1);
    go.open();
}

TEST_F(Shutdown, HandlesOutliveTheContext) {
    const auto data = filled(3);
    const auto result = first.download(data);
    const auto view = second.map_read(data);
    ctx.reset();
    EXPECT_EQ(result.get(), ints(n, 3));
    EXPECT_EQ(view[0], 3);
    EXPECT_ERROR(first.run(add, n, data, 1), closed, "context has been destroyed");
    EXPECT_ERROR(first.alloc<int>(1), closed, "context has been destroyed");
}

TEST_F(Shutdown, AContinuationMayHoldTheLastHandle) {
    const cleat::gate go = first.hold();
    const auto last = first.mark().then([kept = std::move(ctx)] { return kept.device().name(); });
    go.open();
    EXPECT_FALSE(last.get().empty());
    EXPECT_ERROR(first.mark(), closed, "context has been destroyed");
}

TEST_F(Shutdown, ReportsWhatNobodyObserved) {
    const cleat::event kept = first.mark().then([] { throw std::domain_error{"unseen"}; });
    ctx.reset();
    EXPECT_EQ(errors.take().size(), 1U);
}
