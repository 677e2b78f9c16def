// What cleat asks of the driver, as the layer counts it.
#include "layer_rig.hpp"

using LayerTraffic = LayerRig;

TEST_F(LayerTraffic, ALaunchMakesNoEventAndSetsOnlyChangedArguments) {
    const auto data = filled(0);
    fault_layer::inject({});
    for (int launch = 0; launch < 200; ++launch) first.run(add, n, data, launch / 100);
    EXPECT_EQ(fault_layer::events_made(), 0);
    EXPECT_EQ(fault_layer::calls_to("clSetKernelArg"), 3);
    EXPECT_EQ(fault_layer::calls_to("clFlush"), 3);
    EXPECT_EQ(contents(data), ints(n, 100));
}

TEST_F(LayerTraffic, ALoopOverAnotherQueuesUploadSoonStopsMakingEvents) {
    const auto table = second.upload(counting(n));
    const auto result = filled(0);
    for (int launch = 0; launch < 20; ++launch) first.run(scale, n, table, result, 1);
    fault_layer::inject({});
    for (int launch = 0; launch < 200; ++launch) first.run(scale, n, table, result, 2);
    EXPECT_EQ(fault_layer::events_made(), 0);
    EXPECT_EQ(contents(result).at(3), 6);
}

TEST_F(LayerTraffic, LongLoopsHoldABoundedNumberOfReferences) {
    const cleat::queue bounded{ctx, {.backlog = 32}};
    const auto data = filled(0);
    const long before = fault_layer::live_references();
    for (int round = 0; round < 1000; ++round) {
        bounded.run(add, n, data, 1);
        bounded.write(bounded.alloc<int>(1), ints{round});
    }
    EXPECT_LT(fault_layer::most_live_references(), before + 40);
    EXPECT_EQ(contents(data), ints(n, 1000));
}

TEST_F(LayerTraffic, ADroppedQueueIsReleasedWhenItsWorkEnds) {
    const long before = fault_layer::live_references();
    cleat::queue{ctx}.run(add, n, cleat::buffer<int>{ctx, n}, 1);
    EXPECT_TRUE(eventually([&] { return fault_layer::live_references() == before; }));
}

TEST_F(LayerTraffic, ReleasesWaitWhileAFollowedUserEventIsUnset) {
    const auto raw = cleat::adopt(clCreateUserEvent(ctx.native(), nullptr));
    const cleat::event followed{ctx, cleat::retain(raw.get())};
    cleat::buffer<int>{ctx, n}.reset();
    EXPECT_EQ(fault_layer::calls_to("clReleaseMemObject"), 0);
    clSetUserEventStatus(raw.get(), CL_COMPLETE);
    followed.wait();
    EXPECT_EQ(fault_layer::calls_to("clReleaseMemObject"), 1);
}

TEST_F(LayerTraffic, ADriverThatSpinsIsOnlyAskedToWaitForEndedWork) {
    fault_layer::inject({.platform_name = "NVIDIA CUDA"});
    const cleat::context polled = make_context();
    const cleat::queue queue{polled};
    driver_stall stall{polled, queue};
    const cleat::event done = queue.mark();
    EXPECT_TRUE(stays_pending(done));
    EXPECT_EQ(fault_layer::calls_to("clWaitForEvents"), 0);
    EXPECT_LT(fault_layer::calls_to("clGetEventInfo"), 1000) << "cleat check would call that a busy wait";
    stall.release();
    done.wait();
    EXPECT_GT(fault_layer::calls_to("clWaitForEvents"), 0);
}

TEST_F(LayerTraffic, AWaitJoinsTheProducerOnlyOnTwoCoresOfADriverThatLetsItWork) {
    const auto waits_on = [](const char* platform) {
        fault_layer::inject({.platform_name = platform});
        const cleat::context named = make_context();
        const cleat::queue producer{named}, consumer{named};
        const cleat::buffer<int> data{named, n}, copy{named, n};
        producer.fill(data, 7);
        const cleat::event copied = consumer.copy(data, copy);
        fault_layer::inject({});
        copied.wait();
        const long waits = fault_layer::calls_to("clWaitForEvents");
        EXPECT_EQ(consumer.download(copy).get(), ints(n, 7));
        return waits;
    };
    if (ctx.device().type() != cleat::device_type::cpu) GTEST_SKIP() << "only Intel's CPU driver does that";
    const bool has_two_cores = ctx.device().info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) == 2;
    EXPECT_EQ(waits_on("Intel(R) OpenCL"), has_two_cores ? 2 : 1);
    EXPECT_EQ(waits_on("another"), 1);
}

TEST_F(LayerTraffic, OfTwoCpuDriversTheOneWithSeveralCoresForItCopies) {
    if (!ctx.device().info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY))
        GTEST_SKIP() << "its buffers are not mapped";
    constexpr std::size_t count = 1 << 18;
    fault_layer::inject({.platform_name = "Portable Computing Language"});
    const cleat::context one_core = make_context();
    fault_layer::inject({.platform_name = "another"});
    const cleat::context several_cores = make_context();

    const auto reads_and_writes = [&](const cleat::context& source, const cleat::context& target) {
        const cleat::buffer<int> from{source, count}, to{target, count};
        const cleat::queue queue{target};
        cleat::queue{source}.fill(from, 7);
        fault_layer::inject({});
        queue.copy(from, to).wait();
        const std::pair calls{fault_layer::calls_to("clEnqueueReadBuffer"),
                              fault_layer::calls_to("clEnqueueWriteBuffer")};
        EXPECT_EQ(queue.download(to).get(), ints(count, 7));
        return calls;
    };
    EXPECT_EQ(reads_and_writes(several_cores, one_core), std::pair(1L, 0L));
    EXPECT_EQ(reads_and_writes(one_core, several_cores), std::pair(0L, 1L));
}

TEST_F(LayerTraffic, ACopyBetweenContextsThatIsBrokenOffLeavesNoStaleBytesToRead) {
    constexpr std::size_t count = 1 << 20;
    const cleat::context other = make_context();
    const cleat::queue queue{ctx};
    const cleat::buffer<int> source{other, 3 * count}, whole{ctx, count}, larger{ctx, 2 * count};
    cleat::queue{other}.fill(source, 7);

    const cleat::gate spoil = queue.hold();
    const cleat::event filled = queue.fill(whole, 1);
    spoil.cancel();
    EXPECT_ERROR(filled.wait(), cancelled, "gate");
    fault_layer::inject({.failing_function = "clEnqueueReadBuffer", .failing_call = 1});
    EXPECT_THROW(queue.copy(source, 0, whole, 0, count).wait(), cleat::error);
    fault_layer::inject({});
    EXPECT_THROW(queue.download(whole).get(), cleat::error) << "a map has made the spoilt bytes good";

    queue.fill(larger, 1);
    fault_layer::inject({.failing_function = "clEnqueueReadBuffer", .failing_call = 2});
    EXPECT_THROW(queue.copy(source, 0, larger, 0, count).wait(), cleat::error);
    fault_layer::inject({});
    EXPECT_THROW(queue.download(larger).get(), cleat::error) << "only its first piece has been written";
}

TEST_F(LayerTraffic, ADriverThatHangsInHugeFillsGetsThemInPieces) {
    constexpr std::size_t count = (std::size_t{1} << 30) / sizeof(cl_int16) + 2;
    if (ctx.device().info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) < count * sizeof(cl_int16)) {
        GTEST_SKIP() << "it takes a gigabyte";
    }
    fault_layer::inject({.platform_name = "NVIDIA CUDA", .fills_only_the_end = true});
    const cleat::context split = make_context();
    const cleat::queue queue{split};
    const cleat::buffer<cl_int16> data{split, count};
    queue.fill(data, cl_int16{{7}}, 1, count - 1);
    EXPECT_EQ(fault_layer::calls_to("clEnqueueFillBuffer"), 2);
    for (const std::size_t index : {count - 2, count - 1}) {
        std::array<cl_int16, 1> element{};
        queue.read(data, element, index);
        EXPECT_EQ(element[0].s[0], 7) << index;
    }
}

TEST_F(LayerTraffic, ADriverThatShouldStartUnflushedStillGetsItsFlush) {
    fault_layer::inject({.platform_name = "NVIDIA CUDA"});
    const cleat::context polled = make_context();
    const cleat::queue queue{polled};
    const auto raw = cleat::adopt(clCreateUserEvent(polled.native(), nullptr));
    cl_event unset = raw.get();
    ASSERT_EQ(clEnqueueBarrierWithWaitList(queue.native(), 1, &unset, nullptr), CL_SUCCESS);
    fault_layer::inject({});
    const cleat::event done = queue.mark().then([] {});
    EXPECT_TRUE(eventually([] { return fault_layer::calls_to("clFlush") > 0; }));
    clSetUserEventStatus(unset, CL_COMPLETE);
    done.wait();
}
