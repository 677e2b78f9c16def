// Large transfers, whichever route the device gives them.
#include "rig.hpp"
#include "runtime/devices/driver.hpp"
#include "runtime/devices/quirks.hpp"

class Transfers : public Rig {
public:
    bool shares_memory() const { return ctx.device().info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY); }

    cleat::host_array<int> counting_array(int start = 0) const {
        cleat::host_array<int> values{ctx, large};
        std::iota(values.begin(), values.end(), start);
        return values;
    }

    static ints as_vector(const cleat::host_array<int>& values) { return {values.begin(), values.end()}; }
};

TEST_F(Transfers, HostArraysMakeTheRoundTripAndAreReused) {
    for (int round = 0; round < 10; ++round) {
        const auto data = first.upload(counting_array(round));
        second.run(add, large, data, 1);
        EXPECT_EQ(as_vector(first.download(data, cleat::host_array<int>{ctx, large}).get()),
                  counting(large, round + 1));
    }
    EXPECT_LE(ctx.statistics().host.created, 4U);
    EXPECT_EQ(ctx.statistics().host.created + ctx.statistics().host.reused, 20U);
}

TEST_F(Transfers, AHostArrayIsNotReusedWhileACommandNeedsIt) {
    const auto target = filled(0, large);
    const auto result = filled(0, large);
    driver_stall stall{ctx, first};
    first.write(target, counting_array(1));
    auto uploaded = first.upload(counting_array(2));
    first.copy(uploaded, result);
    stall.release();
    uploaded.reset();
    const auto later = counting_array(3);
    EXPECT_EQ(contents(target), counting(large, 1));
    EXPECT_EQ(contents(result), counting(large, 2));
}

TEST_F(Transfers, HostArraysCanBeEmptyMovedFromAndOutliveTheContext) {
    EXPECT_TRUE(
        first.download(first.upload(cleat::host_array<int>{ctx, 0}), cleat::host_array<int>{}).get().empty());
    EXPECT_ERROR(first.download(filled(0), counting_array()), invalid_argument,
                 "of 1024 elements into 65536");
    EXPECT_ERROR((cleat::host_array<int>{ctx, SIZE_MAX / 2}), invalid_argument, "over the device's limit");

    auto source = counting_array();
    const auto moved = std::move(source);
    EXPECT_TRUE(source.empty());  // NOLINT(bugprone-use-after-move)
    ctx.reset();
    EXPECT_EQ(as_vector(moved), counting(large));
}

TEST_F(Transfers, OrdinaryMemoryIsStagedOnlyForADeviceWithItsOwn) {
    // Not a whole number of the pieces that threads copy.
    const std::size_t count = 10 * large + 3;
    const auto data = first.alloc<int>(count);
    first.write(data, counting(count)).wait();
    EXPECT_EQ(ctx.statistics().host.created, 0U) << "one transfer does not repay pinning";

    ints values = counting(count, 1);
    for (int round = 0; round < 2; ++round) {
        first.write(data, values);
        values = first.download(data, ints(count)).get();
        first.write(data, std::exchange(values, ints(count)));
        first.read(data, values);
    }
    EXPECT_TRUE(values == counting(count, 1));
    EXPECT_EQ(ctx.statistics().host.reused > 0, !shares_memory());
}

TEST_F(Transfers, BorrowedMemoryIsUsedAtTheCommandsTurn) {
    const auto source = first.upload(counting(large));
    const auto target = filled(0, large);
    ints relay(large);
    for (int round = 0; round < 3; ++round) {
        first.run(add, large, source, 1);
        first.read(source, cleat::borrow_until_done(relay));
        first.write(target, cleat::borrow_until_done(relay));
    }
    EXPECT_EQ(contents(target), counting(large, 3));
}

TEST_F(Transfers, ADeviceThatSharesMemoryTakesAHostArrayWithNoCopy) {
    if (!shares_memory()) GTEST_SKIP() << "the device has memory of its own";
    if (!cleat::detail::takes_destructor_callbacks(cleat::buffer<int>{ctx, 1}.native()))
        GTEST_SKIP() << "the driver refuses destructor callbacks, so the array is copied";
    auto values = counting_array();
    const void* const address = values.data();
    auto data = first.upload(std::move(values));
    EXPECT_EQ(first.map_read(data).data(), address);

    const cleat::buffer<int> theirs{ctx, cleat::retain(data.native())};
    data.reset();
    first.finish();
    const auto later = counting_array(1);
    EXPECT_EQ(contents(theirs), counting(large));
}

TEST_F(Transfers, OnOneQueueAnUploadOvertakesAKernel) {
    const bool has_spare_cores = cleat::detail::quirks::copies_on_one_core(ctx.device()) &&
                                 ctx.device().info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) >= 8;
    if (shares_memory() && !has_spare_cores) GTEST_SKIP() << "the device has nothing to copy with meanwhile";
    auto values = counting_array();
    cleat::host_array<int> room{ctx, large};
    driver_stall stall{ctx, first};
    const auto data = first.upload(std::move(values));
    const auto result = second.download(data, std::move(room));
    EXPECT_TRUE(result.wait_for(patience));
    stall.release();
    EXPECT_EQ(as_vector(result.get()), counting(large));
}

TEST_F(Transfers, TheQueuesOrderStillHolds) {
    const auto data = filled(1, large);
    const auto other = filled(2, large);
    auto rooms = std::array{counting_array(), counting_array()};

    driver_stall stall{ctx, second, {cleat::updates(data)}};
    const auto waiting = first.download(data, std::move(rooms[0]));
    EXPECT_TRUE(stays_pending(first.mark()));
    first.fill(data, 4);
    const auto behind = first.download(other, std::move(rooms[1]));
    EXPECT_TRUE(stays_pending(behind));
    stall.release();
    EXPECT_EQ(as_vector(waiting.get()), ints(large, 1));
    EXPECT_EQ(as_vector(behind.get()), ints(large, 2));
}

TEST_F(Transfers, AGateHoldsAndCancelsThem) {
    const auto data = filled(1, large);
    const cleat::gate stop = first.hold();
    const auto from_array = first.upload(counting_array());
    const auto from_vector = first.upload(counting(large));
    const auto result = first.download(data);
    stop.cancel();
    EXPECT_ERROR(second.download(from_array).get(), cancelled, "gate");
    EXPECT_ERROR(second.download(from_vector).get(), cancelled, "gate");
    EXPECT_ERROR(result.get(), cancelled, "gate");
}

TEST_F(Transfers, RawCommandsFindThemInTheQueue) {
    const auto early = first.upload(counting(large));
    cl_command_queue raw = first.native();
    const auto late = first.upload(counting(large, 1));
    ints values(2 * large);
    for (const std::size_t half : {0, 1}) {
        ASSERT_EQ(clEnqueueReadBuffer(raw, (half == 0 ? early : late).native(), CL_TRUE, 0,
                                      large * sizeof(int), &values[half * large], 0, nullptr, nullptr),
                  CL_SUCCESS);
    }
    EXPECT_EQ(values[large - 1], large - 1);
    EXPECT_EQ(values.back(), large);
}
