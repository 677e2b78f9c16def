// Skipped commands reach a wait or the error handler. A cancellation by itself reaches neither.
#include "rig.hpp"

class UnheardErrors : public Rig {
public:
    cleat::buffer<int> data = filled(0);

    std::vector<cleat::error> reported() {
        ctx.reset();
        return errors.take();
    }

    void drop_a_gate() const {
        const cleat::gate dropped = first.hold();
        first.run(add, n, data, 1);
    }
};

TEST_F(UnheardErrors, LaunchesAfterADroppedGateAreReportedOnce) {
    drop_a_gate();
    const auto output = filled(0);
    for (int launch = 0; launch < 100; ++launch) first.run(scale, n, data, output, 1);
    first.finish();
    const auto heard = reported();
    ASSERT_EQ(heard.size(), 1U);
    EXPECT_ERROR(throw heard[0], cancelled, "dropped unopened");
}

TEST_F(UnheardErrors, AWaitThatThrowsMakesTheReportNeedless) {
    drop_a_gate();
    first.run(add, n, data, 1);
    EXPECT_ERROR(contents(data), cancelled, "skipped");
    EXPECT_TRUE(reported().empty());
}

TEST_F(UnheardErrors, CommandsSkippedAfterAnErrorWasHeardAreReportedAnew) {
    EXPECT_ERROR(
        first.foreign({cleat::writes(data)}, [](cl_command_queue, cl_event*) { return CL_INVALID_VALUE; }),
        driver, "foreign");
    first.run(add, n, data, 1);
    EXPECT_EQ(reported().size(), 1U);
}

TEST_F(UnheardErrors, SoAreThoseThatWereHeldBehindAnotherGate) {
    drop_a_gate();
    const cleat::gate go = second.hold();
    second.run(add, n, data, 1);
    go.open();
    EXPECT_EQ(reported().size(), 1U);
}

TEST_F(UnheardErrors, ACancellationStaysOneThroughCoroutinesAndContinuations) {
    const auto await = [](cleat::event work) -> cleat::event { co_await work; };
    const cleat::gate go = first.hold();
    const cleat::event held = first.fill(data, 1);
    second.run(add, n, data, 1);
    const cleat::event outer = await(await(held)).always([](const cleat::event& ended) { ended.wait(); });
    go.cancel();
    EXPECT_TRUE(eventually([&] { return outer.ready(); }));
    EXPECT_TRUE(reported().empty());
}

TEST_F(UnheardErrors, ARefusedTransferGivesItsVectorBack) {
    ints values(n, 4);
    {
        const auto view = first.map(data);
        EXPECT_ERROR(first.write(data, std::move(values)), invalid_argument, "still mapped");
    }
    first.write(data, std::move(values));  // NOLINT(bugprone-use-after-move): that is what is tested.
    EXPECT_EQ(contents(data), ints(n, 4));
}
