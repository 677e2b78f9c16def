#include "rig.hpp"

using Gates = Rig;

TEST_F(Gates, HoldLaterCommandsButNotEarlierOnes) {
    const auto data = filled(0);
    const cleat::event earlier = first.submit(add, n, data, 1);
    const cleat::gate go = first.hold();
    const cleat::event later = first.submit(add, n, data, 1);
    earlier.wait();
    EXPECT_TRUE(stays_pending(later));
    EXPECT_ERROR(later.native(), invalid_argument, "held");
    go.open();
    go.cancel();
    EXPECT_NE(later.native(), nullptr);
    EXPECT_EQ(contents(data), ints(n, 2));
}

TEST_F(Gates, AnythingMayBeReleasedBehindOne) {
    const auto result = filled(0);
    const cleat::gate go = first.hold();
    first.run(scale, n, first.upload(counting(2 * n)).slice(n, n), result, 1);
    scale.reset();
    program.reset();
    first.reset();
    go.open();
    EXPECT_EQ(second.download(result).get(), counting(n, n));
}

TEST_F(Gates, HoldingSpreadsThroughDataOnly) {
    const auto gated = filled(0);
    const auto free = filled(1);
    const cleat::gate go = first.hold();
    first.fill(gated, 4);
    EXPECT_EQ(second.download(free).get(), ints(n, 1));
    const auto dependent = second.download(gated);
    EXPECT_TRUE(stays_pending(dependent));
    go.open();
    EXPECT_EQ(dependent.get(), ints(n, 4));
}

TEST_F(Gates, HeldCommandsDoNotCountAgainstTheBacklog) {
    const cleat::queue bounded{ctx, {.backlog = 4}};
    const auto data = filled(0);
    const cleat::gate go = bounded.hold();
    for (int launch = 0; launch < 300; ++launch) bounded.run(add, n, data, 1);
    go.open();
    EXPECT_EQ(contents(data), ints(n, 300));
}

TEST_F(Gates, CancellingFailsHeldCommandsAndReadersOfTheirOutput) {
    const auto input = filled(1);
    const auto output = filled(0);
    const auto derived = filled(0);
    const auto bystander = filled(0);
    const cleat::gate go = first.hold();
    const cleat::event held = first.submit(scale, n, input, output, 2);
    second.run(scale, n, output, derived, 2);
    second.fill(bystander, 5);
    go.cancel();
    go.open();

    EXPECT_ERROR(held.wait(), cancelled, "gate that was cancelled");
    EXPECT_ERROR(go.opened().wait(), cancelled, "gate that was cancelled");
    EXPECT_ERROR(contents(derived), cancelled, "gate");
    EXPECT_ERROR(first.map(output), cancelled, "gate");
    EXPECT_ERROR(second.after(held).mark().wait(), cancelled, "gate");
    EXPECT_EQ(contents(input), ints(n, 1));
    EXPECT_EQ(contents(bystander), ints(n, 5));

    first.fill(output, 8, 0, n - 1);
    EXPECT_ERROR(contents(output), cancelled, "gate");
    first.run(scale, n, input, output, 9);
    EXPECT_EQ(contents(output), ints(n, 9));
}

TEST_F(Gates, DroppingCancels) {
    const auto data = filled(1);
    cleat::gate go = first.hold();
    const auto result = first.download(data);
    go.reset();
    EXPECT_ERROR(result.get(), cancelled, "dropped unopened");
    EXPECT_EQ(contents(data), ints(n, 1));
}

TEST_F(Gates, ACancelledCommandFailsAtOnceBehindAnotherGate) {
    const auto data = filled(1);
    const cleat::gate outer = first.hold();
    const auto between = first.download(data);
    const cleat::gate inner = first.hold();
    const auto behind = first.download(data);
    inner.cancel();
    EXPECT_ERROR(behind.get(), cancelled, "gate");
    outer.open();
    EXPECT_EQ(between.get(), ints(n, 1));
}

TEST_F(Gates, ACancelledWriteStillKeepsLaterWritesBehindEarlierReads) {
    const cleat::queue third{ctx};
    const auto data = filled(1);
    driver_stall stall{ctx, first};
    const auto early = first.download(data);
    const cleat::gate go = second.hold();
    second.fill(data, 2);
    go.cancel();
    EXPECT_TRUE(stays_pending(third.fill(data, 3)));
    stall.release();
    EXPECT_EQ(early.get(), ints(n, 1));
}

TEST_F(Gates, AnUnmapSurvivesCancellation) {
    const auto data = filled(1);
    auto view = first.map(data);
    view[0] = 2;
    const cleat::gate go = first.hold();
    view.reset();
    go.cancel();
    EXPECT_EQ(second.download(data).get().at(0), 2);
}

TEST_F(Gates, ABlockingCallNamesItsGateAndGoesOnWaiting) {
    const cleat::context impatient = make_context({.on_error = errors.handler(), .stall_notice = 10ms});
    const cleat::queue gated{impatient};
    const cleat::queue reader{impatient};
    const auto data = gated.alloc<int>(n);
    const auto [go, line] = std::pair{gated.hold(), __LINE__};
    gated.fill(data, 6);

    ints result(n);
    std::thread blocked{[&] { reader.read(data, result); }};
    EXPECT_TRUE(eventually([&] { return errors.size() == 1; }));
    go.open();
    blocked.join();
    EXPECT_EQ(result, ints(n, 6));
    EXPECT_TRUE(throws([&] { throw cleat::error{errors.take().at(0)}; }, errc::stalled,
                       "gate_test.cpp:" + std::to_string(line)));
}
