#include "rig.hpp"

// So that the tests link with a loader of that version.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

using Interop = Rig;

namespace {

auto raw_fill(const cleat::buffer<int>& data, int value) {
    return [data, value](cl_command_queue queue, cl_event* slot) {
        return clEnqueueFillBuffer(queue, data.native(), &value, sizeof value, 0, data.size() * sizeof value,
                                   0, nullptr, slot);
    };
}

}  // namespace

TEST_F(Interop, WorksInsideAProgramOfOpenclHpp) {
    const cl::Context their_context{ctx.native(), true};
    const cl::CommandQueue their_queue{their_context};
    const cl::Buffer their_buffer{their_context, CL_MEM_READ_WRITE, n * sizeof(int)};
    const cl::Kernel their_kernel{cl::Program{program.native(), true}, "add"};
    cl::Event their_fill;
    cl::CommandQueue their_other_queue{their_context};
    their_other_queue.enqueueFillBuffer(their_buffer, 4, 0, n * sizeof(int), nullptr, &their_fill);

    const cleat::queue queue{ctx, cleat::retain(their_queue())};
    const cleat::buffer<int> data{ctx, cleat::retain(their_buffer())};
    const cleat::kernel<inout<int>, int> kernel{ctx, cleat::retain(their_kernel())};
    const cleat::event filled_outside{ctx, cleat::retain(their_fill())};
    filled_outside.wait();
    const cleat::event ours = queue.after(filled_outside).submit(kernel, n, data, 1);

    ints result(n);
    const std::vector waits{cl::Event{ours.native(), true}};
    their_other_queue.enqueueReadBuffer(their_buffer, CL_TRUE, 0, n * sizeof(int), result.data(), &waits);
    EXPECT_EQ(result, ints(n, 5));
}

TEST_F(Interop, AllWrappersOfOneAllocationShareItsOrder) {
    const auto whole = filled(0, 2 * n);
    const auto high = whole.slice(n, n);
    const cleat::buffer<int> again{ctx, cleat::retain(high.native())};
    const cleat::gate go = first.hold();
    first.fill(whole, 3);
    const auto result = second.download(again);
    go.open();
    EXPECT_EQ(result.get(), ints(n, 3));
}

TEST_F(Interop, ImagesAndSamplersComeBack) {
    const cleat::image picture{ctx, {CL_RGBA, CL_FLOAT}, {4, 2}};
    const cleat::image again{ctx, cleat::retain(picture.native())};
    EXPECT_EQ(again.size(), (cleat::extent{4, 2}));
    EXPECT_EQ(again.bytes_per_pixel(), 16U);
    const cleat::sampler nearest{ctx};
    EXPECT_EQ((cleat::sampler{ctx, cleat::retain(nearest.native())}.native()), nearest.native());
}

TEST_F(Interop, UnfitRawObjectsAreRefused) {
    const cleat::context elsewhere{ctx.device()};
    const auto three = filled(0, 3);
    EXPECT_ERROR((cleat::buffer<int>{elsewhere, cleat::retain(three.native())}), invalid_argument,
                 "another context");
    EXPECT_ERROR((cleat::queue{elsewhere, cleat::retain(first.native())}), invalid_argument,
                 "another context");
    EXPECT_ERROR((cleat::buffer<double>{ctx, cleat::retain(three.native())}), invalid_argument,
                 "whole number");
    EXPECT_ERROR((cleat::image{ctx, cleat::retain(three.native())}), invalid_argument, "not a plain");
    EXPECT_ERROR((cleat::buffer<int>{ctx, cleat::adopt(cl_mem{})}), invalid_argument, "null");
}

TEST_F(Interop, AnOutOfOrderQueueKeepsOrder) {
    constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (!(ctx.device().info<cl_command_queue_properties>(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) &
          out_of_order)) {
        GTEST_SKIP() << "the device has no out-of-order queues";
    }
    const cl::CommandQueue theirs{cl::Context{ctx.native(), true}, out_of_order};
    const cleat::queue queue{ctx, cleat::retain(theirs())};
    const auto data = queue.upload(ints(n, 0));
    for (int launch = 0; launch < 100; ++launch) queue.run(add, n, data, 1);
    EXPECT_EQ(contents(data), ints(n, 100));
}

TEST_F(Interop, AForeignCallTakesPartInTheOrder) {
    const auto data = filled(1);
    driver_stall stall{ctx, first};
    const auto before = first.download(data);
    EXPECT_TRUE(stays_pending(second.foreign({cleat::writes(data)}, raw_fill(data, 2))));
    stall.release();
    EXPECT_EQ(contents(data), ints(n, 2));
    EXPECT_EQ(before.get(), ints(n, 1));
}

TEST_F(Interop, AForeignCallBehindAGateIsMadeLaterOrNever) {
    const auto data = filled(1);
    int calls = 0;
    const auto counted = [&](cl_command_queue queue, cl_event* slot) {
        return raw_fill(data, ++calls)(queue, slot);
    };
    cleat::gate go = first.hold();
    const cleat::event never = first.foreign({cleat::writes(data)}, counted);
    go.cancel();
    EXPECT_ERROR(never.wait(), cancelled, "gate");

    go = first.hold();
    first.foreign({cleat::writes(data)}, counted);
    first.run(add, n, data, 10);
    EXPECT_EQ(calls, 0);
    go.open();
    EXPECT_EQ(contents(data), ints(n, 11));
}

TEST_F(Interop, AFailedForeignCallThrowsAndSpoilsItsOutput) {
    const auto data = filled(1);
    const auto failing = [&](cl_command_queue queue, cl_event* slot) {
        raw_fill(data, 2)(queue, slot);
        return CL_INVALID_VALUE;
    };
    EXPECT_ERROR(first.foreign({cleat::writes(data)}, failing), driver,
                 "the foreign call gave CL_INVALID_VALUE");
    EXPECT_ERROR(contents(data), driver, "the foreign call");
    EXPECT_ERROR(first.foreign({}, [&](cl_command_queue, cl_event*) { first.finish(); }), deadlock,
                 "could never end");
    second.fill(data, 3);
    EXPECT_EQ(contents(data), ints(n, 3));
}

TEST_F(Interop, AUserEventHoldsCommandsAndMayFailThemOrStayUnset) {
    const auto data = filled(1);
    const cl::Context theirs{ctx.native(), true};
    cl::UserEvent good{theirs};
    cl::UserEvent bad{theirs};
    cl::UserEvent forgotten{theirs};
    const auto behind = [&](const cl::UserEvent& raw) {
        return first.after(cleat::event{ctx, cleat::retain(raw())}).download(data);
    };
    const auto passes = behind(good);
    const auto fails = behind(bad);
    const auto never = behind(forgotten);
    EXPECT_TRUE(stays_pending(passes));
    good.setStatus(CL_COMPLETE);
    EXPECT_EQ(passes.get(), ints(n, 1));
    bad.setStatus(-77);
    EXPECT_ERROR(fails.get(), driver, "an outside event failed");
    ctx.reset();
    EXPECT_ERROR(never.get(), cancelled, "context was destroyed");
    // NVIDIA's clReleaseContext never returns if a user event was left unset.
    forgotten.setStatus(CL_COMPLETE);
}
