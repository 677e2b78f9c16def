// Devices that fail. model_test.cpp loses them at random.
#include "three_devices.hpp"

namespace {

class LayerLoss : public UnderLayer, public testing::WithParamInterface<bool> {
public:
    void lose(const station& victim) {
        victim.queue.finish();
        traffic_layer::inject({.lost = victim.ctx.native(), .refuses_commands = GetParam()});
    }

    /// The loss itself is its context's to report.
    void TearDown() override {
        for (const cleat::error& problem : close_all())
            EXPECT_EQ(problem.kind(), errc::driver) << problem.what();
        UnderLayer::TearDown();
    }
};

TEST_P(LayerLoss, WhatIsValidElsewhereStaysUsable) {
    const numbers data{counting(n)}, copy{n};
    a.increase(data.slice(0, 3 * row), 1);
    b.queue.prefetch(data.slice(0, row));
    data.slice(0, 2 * row).write_back().wait();
    a.queue.prefetch(data);
    lose(a);

    const std::string message =
        "elements 256 to 383 of the array are lost: they were only on " + a.ctx.device().name();
    EXPECT_ERROR(contents(data), data_lost, message);
    EXPECT_ERROR(b.queue.submit(b.offset, each_of(n), data, copy, 0).wait(), data_lost, message);
    EXPECT_ERROR(c.queue.download(copy).get(), data_lost, message);

    c.increase(data.slice(0, 2 * row), 1);
    EXPECT_EQ(contents(data.slice(0, 2 * row)), counting(2 * row, 2));
    b.queue.fill(data.slice(2 * row, row), 0);
    b.assign(data, copy);
    EXPECT_EQ(contents(copy).back(), static_cast<int>(n) - 1);
}

TEST_P(LayerLoss, TheEndOfALostContextLeavesNoStaleBytes) {
    const numbers data{counting(n)};
    a.increase(data, 1);
    lose(a);
    a.ctx.reset();
    EXPECT_ERROR(contents(data), data_lost, "are lost");
}

TEST_P(LayerLoss, ACopyFromALostContextFails) {
    const auto source = a.queue.upload(counting(n)), target = b.queue.upload(ints(n));
    lose(a);
    EXPECT_ERROR(b.queue.copy(source, target).wait(), driver, "");
}

INSTANTIATE_TEST_SUITE_P(Layer, LayerLoss, testing::Bool());

using LayerMoves = UnderLayer;

TEST_F(LayerMoves, OneThatFailsLateIsMadeAgainForTheNextReader) {
    for (const traffic_layer::faults fault :
         {traffic_layer::faults{.failing_reads = 1}, {.failing_writes = 1}}) {
        const numbers data{n}, copy{n};
        const cleat::gate go = a.queue.hold();
        a.queue.fill(data, 1);
        const cleat::event first = b.queue.submit(b.offset, each_of(n), data, copy, 0);
        traffic_layer::inject(fault);
        go.open();
        EXPECT_ERROR(first.wait(), driver, "CL_INVALID_OPERATION");
        b.assign(data, copy);
        EXPECT_EQ(contents(copy), ints(n, 1));
    }
}

TEST_F(LayerMoves, OneThatFailedLateIsNoSourceForAnotherSlice) {
    const numbers data{n}, copy{n};
    const cleat::gate go = a.queue.hold();
    a.queue.fill(data, 1);
    const cleat::event first = b.queue.submit(b.offset, each_of(n), data, copy, 0);
    traffic_layer::inject({.failing_writes = 1});
    go.open();
    EXPECT_ERROR(first.wait(), driver, "CL_INVALID_OPERATION");
    b.assign(data.slice(1, row), copy.slice(0, row));
    EXPECT_EQ(contents(copy.slice(0, row)), ints(row, 1));
}

TEST_F(LayerMoves, OneThatFailsLateOnItsWayBackAfterAnEvictionIsMadeAgain) {
    constexpr std::size_t slides = 8;
    const numbers long_row{n + slides}, copy{1};
    const cleat::gate go = a.queue.hold();
    for (std::size_t step = 0; step < slides; ++step) a.increase(long_row.slice(step, n), 1);
    ASSERT_GT(long_row.statistics().evictions, 0U);
    const cleat::event first = a.queue.submit(a.offset, each_of(1), long_row.slice(0, 1), copy, 0);
    traffic_layer::inject({.failing_writes = 1});
    go.open();
    EXPECT_ERROR(first.wait(), driver, "CL_INVALID_OPERATION");
    a.assign(long_row.slice(0, 1), copy);
    EXPECT_EQ(contents(copy), ints{1});
}

TEST_F(LayerMoves, AWriteBackThatFailsAfterACommandDoesNotRefuseIt) {
    constexpr std::size_t slides = 8;
    const numbers long_row{n + slides};
    traffic_layer::inject({.failing_reads = 1});
    for (std::size_t step = 0; step < slides; ++step) a.increase(long_row.slice(step, n), 1);
    EXPECT_GT(long_row.statistics().evictions, 0U);
    EXPECT_EQ(contents(long_row.slice(0, slides)), counting(slides, 1));
}

TEST_F(LayerMoves, OneThatIsRefusedChangesNothing) {
    const numbers data{counting(n)};
    a.increase(data, 1);
    traffic_layer::inject({.failing_reads = 1, .failing_writes = 1});
    EXPECT_ERROR(b.increase(data, 1), driver, "clEnqueueReadBuffer");
    data.write_back().wait();
    EXPECT_ERROR(b.increase(data, 1), driver, "clEnqueueWriteBuffer");
    b.increase(data, 1);
    EXPECT_EQ(contents(data), counting(n, 2));
}

TEST_F(LayerMoves, ADeviceThatRunsOutWithinItsBudgetEvicts) {
    const numbers first{counting(n)}, second{counting(2 * n)};
    a.increase(first, 1);
    traffic_layer::inject({.failing_allocations = 2});
    a.increase(second, 1);
    EXPECT_EQ(first.statistics().evictions, 1U);
    traffic_layer::inject({.failing_allocations = 1});
    const cleat::buffer<int> plain{a.ctx, n};
    EXPECT_EQ(second.statistics().evictions, 1U);

    traffic_layer::inject({.failing_allocations = 100});
    EXPECT_ERROR(a.increase(first, 1), out_of_memory, "");
    EXPECT_EQ(contents(first), counting(n, 1));
    EXPECT_EQ(contents(second), counting(2 * n, 1));
}

}  // namespace
