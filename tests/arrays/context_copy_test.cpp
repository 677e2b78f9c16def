#include "three_devices.hpp"

namespace {

class ContextCopies : public ThreeDevices {
public:
    /// One for each route: small, mapped, and in several pieces.
    static constexpr std::array<std::size_t, 3> sizes{n, 64 * n, (1100 * n) + 3};

    static cleat::buffer<int> filled(const station& on, std::size_t count, int value) {
        const auto data = on.queue.alloc<int>(count);
        on.queue.fill(data, value);
        return data;
    }
};

TEST_F(ContextCopies, FollowTheDatasOrderOnAnyQueue) {
    for (const std::size_t size : sizes) {
        for (const station* giver : {&a, &b, &c}) {
            const auto source = a.queue.upload(counting(size));
            const auto target = filled(b, size, -1);
            const auto before = b.queue.download(target);
            giver->other_queue.copy(source, target);
            a.queue.fill(source, 0);
            EXPECT_TRUE(b.queue.download(target).get() == counting(size));
            EXPECT_TRUE(before.get() == ints(size, -1));
        }
    }
}

TEST_F(ContextCopies, TakeOffsetsAndSlices) {
    for (const std::size_t size : sizes) {
        const auto source = a.queue.upload(counting(size));
        const auto target = filled(b, size, -1);
        c.queue.copy(source.slice(row, size - row), 2, target, 1, size - row - 3);
        ints expected(size, -1);
        std::iota(&expected[1], &expected[size - row - 2], row + 2);
        EXPECT_TRUE(b.queue.download(target).get() == expected);
    }
}

// The source is too small a part of its buffer to be mapped, so the target is.
TEST_F(ContextCopies, FillAWholeBufferFromAPartOfALargerOne) {
    const std::size_t size = sizes[1];
    const auto source = a.queue.upload(counting(3 * size)), target = filled(b, size, -1);
    const auto before = b.queue.download(target);
    c.queue.copy(source, 5, target, 0, size);
    a.queue.fill(source, 0);
    EXPECT_TRUE(b.queue.download(target).get() == counting(size, 5));
    EXPECT_TRUE(before.get() == ints(size, -1));

    const cleat::gate spoil = a.queue.hold();
    a.queue.fill(source, 1, 0, 1);
    spoil.cancel();
    EXPECT_ERROR(c.queue.copy(source, 0, target, 0, size).wait(), cancelled, "gate");
    EXPECT_ERROR(b.queue.download_element(target, size - 1).get(), cancelled, "gate");
    c.queue.copy(source, 1, target, 0, size);
    EXPECT_TRUE(b.queue.download(target).get() == ints(size));
}

TEST_F(ContextCopies, BlockNoThread) {
    for (const std::size_t size : sizes) {
        const auto source = filled(a, size, 1), target = filled(b, size, 0);
        const cleat::gate go = a.queue.hold();
        a.queue.fill(source, 2);
        const cleat::event copied = b.queue.copy(source, target);
        const cleat::event all = b.queue.mark();
        EXPECT_TRUE(stays_pending(all));
        go.open();
        copied.wait();
        EXPECT_TRUE(b.other_queue.download(target).get() == ints(size, 2));
    }
}

TEST_F(ContextCopies, LeaveTheSourceFreeWhileTheTargetWaitsForAGate) {
    for (const std::size_t size : sizes) {
        const auto source = filled(a, 3 * size, 1), target = filled(b, size, 0);
        const cleat::gate go = b.queue.hold();
        b.queue.fill(target, 2);
        b.other_queue.copy(source, 0, target, 0, size);
        a.queue.fill(source, 3);
        EXPECT_TRUE(a.queue.mark().wait_for(patience));
        go.open();
        EXPECT_TRUE(b.queue.download(target).get() == ints(size, 1));
    }
}

TEST_F(ContextCopies, KeepToARawBuffersHostAccess) {
    const auto raw = [](const station& on, std::size_t count, cl_mem_flags flags) {
        return cleat::buffer<int>{
            on.ctx,
            cleat::adopt(clCreateBuffer(on.ctx.native(), flags, count * sizeof(int), nullptr, nullptr))};
    };
    for (const std::size_t size : sizes) {
        const auto source = filled(a, 3 * size, 1), target = filled(b, size, 0);
        EXPECT_ERROR(c.queue.copy(raw(a, size, CL_MEM_HOST_NO_ACCESS), target), invalid_argument,
                     "the source has CL_MEM_HOST_NO_ACCESS");
        EXPECT_ERROR(c.queue.copy(source, 0, raw(b, size, CL_MEM_HOST_READ_ONLY), 0, size), invalid_argument,
                     "the target has");
        EXPECT_TRUE(b.queue.download(target).get() == ints(size, 0));

        const auto write_only = raw(b, size, CL_MEM_HOST_WRITE_ONLY);
        c.queue.copy(source, 0, write_only, 0, size);
        b.queue.copy(write_only, target);
        EXPECT_TRUE(b.queue.download(target).get() == ints(size, 1));
    }
}

TEST_F(ContextCopies, GoBackAndForth) {
    const auto left = a.queue.upload(counting(sizes[1])), right = filled(b, sizes[1], 0);
    for (int round = 0; round < 50; ++round) {
        a.queue.copy(left, right);
        b.queue.run(b.add, each_of(sizes[1]), right, 1);
        a.queue.copy(right, left);
    }
    EXPECT_TRUE(a.queue.download(left).get() == counting(sizes[1], 50));
}

TEST_F(ContextCopies, AreCancelledWithTheirQueueOrTheirSource) {
    for (const std::size_t size : sizes) {
        const auto source = filled(a, size, 1), target = filled(b, size, 0);
        const cleat::gate stop = c.queue.hold();
        const cleat::event copied = c.queue.copy(source, target);
        stop.cancel();
        EXPECT_ERROR(copied.wait(), cancelled, "gate");
        EXPECT_ERROR(b.queue.download_element(target, 0).get(), cancelled, "gate");
        c.queue.copy(source, target).wait();

        const cleat::gate spoil = a.queue.hold();
        a.queue.fill(source, 2, 0, 1);
        const cleat::event again = c.queue.copy(source, target);
        spoil.cancel();
        EXPECT_ERROR(again.wait(), cancelled, "gate");
        EXPECT_ERROR(b.queue.download_element(target, size - 1).get(), cancelled, "gate");
    }
}

TEST_F(ContextCopies, ComeAfterWhatAContinuationGives) {
    const auto source = filled(a, sizes[1], 1), target = filled(b, sizes[1], 0);
    const cleat::promise<> start{c.ctx};
    b.queue.after(start.get_future().then([&] { a.queue.fill(source, 2); })).copy(source, target);
    start.set_value();
    EXPECT_EQ(b.queue.download_element(target, 0).get(), 2);
}

TEST_F(ContextCopies, EndBeforeTheirSourcesContextDoes) {
    std::vector<cleat::buffer<int>> targets;
    for (const std::size_t size : sizes)
        b.queue.copy(a.queue.upload(counting(size)), targets.emplace_back(filled(b, size, 0)));
    const auto source = filled(a, n, 0);
    a.ctx.reset();
    for (const auto& target : targets) EXPECT_TRUE(b.queue.download(target).get() == counting(target.size()));
    EXPECT_ERROR(b.queue.copy(source, targets[0]), closed, "");
}

TEST_F(ContextCopies, TakeRectanglesAndImages) {
    const auto source = a.queue.upload(counting(16)), target = filled(b, 6, -1);
    c.queue.copy(source, {.origin = {1, 2}, .size = {2, 2}, .row_pitch = 4}, target,
                 {.origin = {1, 0}, .size = {2, 2}, .row_pitch = 3});
    EXPECT_EQ(b.queue.download(target).get(), (ints{-1, 9, 10, -1, 13, 14}));

    const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
    const cleat::image first{b.ctx, format, {2, 2}}, second{c.ctx, format, {2, 2}};
    const auto back = filled(a, 16, 0);
    a.queue.copy(source, first);
    a.queue.copy(first, second);
    a.queue.copy(second, back);
    EXPECT_EQ(a.queue.download(back).get(), counting(16));
}

TEST_F(ContextCopies, RefuseMistakes) {
    const auto source = filled(a, n, 1), target = filled(b, n, 0);
    EXPECT_ERROR(b.queue.copy(source, 1, target, 0, n), invalid_argument, "out of range");
    EXPECT_ERROR(b.queue.copy(source, filled(a, n, 0)), invalid_argument, "another context");
    for (const auto& [side, mapped] : {std::pair{&a, source}, {&b, target}}) {
        const auto open = side->queue.map(mapped);
        EXPECT_ERROR(b.queue.copy(source, target), invalid_argument, "still mapped");
    }
    EXPECT_EQ(b.queue.download(target).get(), ints(n));
}

}  // namespace
