#include "rig.hpp"

#include <array>

using Buffers = Rig;

TEST_F(Buffers, RoundTripInEveryFormOfHostMemory) {
    const auto data = first.upload(counting(n));
    EXPECT_EQ(contents(data), counting(n));

    const int lent[] = {-1, -2};
    EXPECT_TRUE(first.write(data, lent, 1).ready());
    const ints borrowed{-3};
    first.write(data, cleat::borrow_until_done(borrowed), 3).wait();

    std::array<int, 5> head{};
    second.read(data, head);
    EXPECT_EQ(head, (std::array{0, -1, -2, -3, 4}));
    second.read(data, cleat::borrow_until_done(std::span{head}.first(2)), n - 2).wait();
    EXPECT_EQ(head, (std::array{1022, 1023, -2, -3, 4}));
}

TEST_F(Buffers, CopyAndFillParts) {
    const auto source = first.upload(counting(6));
    const auto target = filled(9, 6);
    first.copy(source, 1, target, 3, 2);
    first.fill(target, 7, 0, 2);
    EXPECT_EQ(contents(target), (ints{7, 7, 9, 1, 2, 9}));
    first.copy(source, 0, source, 3, 3);
    first.copy(source, target);
    EXPECT_EQ(contents(target), (ints{0, 1, 2, 0, 1, 2}));
}

TEST_F(Buffers, FillWithAnElementOfAnySize) {
    using triple = std::array<int, 3>;
    const cleat::buffer<triple> data{ctx, 5};
    first.fill(data, {1, 2, 3});
    EXPECT_EQ(first.download(data).get(), std::vector(5, triple{1, 2, 3}));
}

TEST_F(Buffers, Rectangles) {
    const auto grid = first.upload(counting(24));  // 4 x 3 x 2
    ints part(4);
    first.read(grid, part, {.origin = {1, 1, 1}, .size = {2, 2}, .row_pitch = 4, .slice_pitch = 12});
    EXPECT_EQ(part, (ints{17, 18, 21, 22}));

    const auto target = filled(0, 9);
    first.write(target, ints{7, 8}, {.origin = {0, 1}, .size = {1, 2}, .row_pitch = 3});
    second.copy(grid, {.origin = {2, 0}, .size = {2, 2}, .row_pitch = 4}, target,
                {.origin = {1, 1}, .size = {2, 2}, .row_pitch = 3});
    EXPECT_EQ(contents(target), (ints{0, 0, 0, 7, 2, 3, 8, 6, 7}));
}

TEST_F(Buffers, SlicesShareTheParentsMemoryAndOutliveIt) {
    auto whole = filled(0, 4 * n);
    const auto half = whole.slice(2 * n, 2 * n);
    const auto quarter = half.slice(n, n);
    second.run(add, n, quarter, 5);
    const ints all = contents(whole);
    EXPECT_EQ(all[3 * n - 1], 0);
    EXPECT_EQ(all[3 * n], 5);
    whole.reset();
    EXPECT_EQ(contents(quarter), ints(n, 5));
}

TEST_F(Buffers, OverlappingSlicesMayBeDroppedInAnyOrder) {
    const auto whole = filled(0, 3 * n);
    auto older = whole.slice(0, 2 * n);
    const auto newer = whole.slice(n, 2 * n);
    first.run(add, 2 * n, older, 1);
    second.submit(add, 2 * n, newer, 2).wait();
    older.reset();
    const ints all = contents(whole);
    EXPECT_EQ((ints{all[0], all[n], all[2 * n]}), (ints{1, 3, 2}));
}

TEST_F(Buffers, MapsAreOrderedLikeCommands) {
    const auto data = filled(1);
    second.run(add, n, data, 1);
    for (int& value : first.map(data)) value *= 10;
    second.run(add, n, data, 1);
    const auto view = first.map_read(data);
    EXPECT_EQ(ints(view.begin(), view.end()), ints(n, 21));
}

TEST_F(Buffers, AMappedBufferIsRefusedToCommandsThatConflict) {
    const auto data = filled(1, 2 * n);
    const auto copy = filled(0, 2 * n);
    auto reading = first.map_read(data);
    second.copy(data, copy).wait();
    EXPECT_ERROR(second.run(add, n, data.slice(n, n), 1), invalid_argument, "still mapped");
    reading.reset();

    auto writing = first.map(data);
    EXPECT_ERROR(second.copy(data, copy), invalid_argument, "still mapped");
    writing.reset();
    second.run(add, 2 * n, data, 1);
    EXPECT_EQ(contents(data), ints(2 * n, 2));
}

TEST_F(Buffers, ZeroLengthWorkSucceedsAndDoesNothing) {
    const auto none = first.upload(ints{});
    const auto data = filled(3);
    EXPECT_EQ(contents(none), ints{});
    EXPECT_EQ(first.map(none).size(), 0U);
    EXPECT_EQ(data.slice(7, 0).size(), 0U);
    first.fill(none, 1).wait();
    first.copy(none, none).wait();
    first.copy(data, n, data, n, 0).wait();
    first.write(data, ints{}, cleat::rect{.size = {0, 3}}).wait();
    first.run(add, 0, none, 1);
    first.submit(add, {n, 0}, data, 1).wait();
    EXPECT_EQ(contents(data), ints(n, 3));
}

TEST_F(Buffers, MistakesAreNamedAndLeaveTheQueueUsable) {
    const auto data = filled(3);
    const auto other = filled(0, 8);
    const cleat::context elsewhere = make_context();
    ints two(2);
    EXPECT_ERROR(first.read(data, two, n - 1), invalid_argument,
                 "2 elements at offset 1023 are out of range");
    EXPECT_ERROR(first.write(data, two, SIZE_MAX), invalid_argument, "out of range");
    EXPECT_ERROR(first.fill(data, 0, 1, SIZE_MAX), invalid_argument, "out of range");
    EXPECT_ERROR(first.copy(data, other), invalid_argument, "1024 elements to one of 8");
    EXPECT_ERROR(first.copy(data, 0, data, 1, 2), invalid_argument, "overlap");
    EXPECT_ERROR(first.read(other, two, {.origin = {0, 1}, .size = {1, 2}, .row_pitch = 4}), invalid_argument,
                 "out of range");
    EXPECT_ERROR(first.read(other, two, {.size = {1, 2}, .row_pitch = SIZE_MAX}), invalid_argument,
                 "out of range");
    EXPECT_ERROR(first.read(other, two, {.origin = {3}, .size = {2, 1}, .row_pitch = 4}), invalid_argument,
                 "row_pitch");
    EXPECT_ERROR(first.read(other, two, cleat::rect{.size = {3, 1}}), invalid_argument, "host data 2");
    EXPECT_ERROR(data.slice(1, 2), invalid_argument, "multiple of");
    EXPECT_ERROR(data.slice(0, n + 1), invalid_argument, "out of range");
    EXPECT_ERROR(first.alloc<int>(SIZE_MAX / 2), invalid_argument, "device's limit");
    EXPECT_ERROR(first.fill(cleat::buffer<int>{}, 0), invalid_argument, "empty handle");
    EXPECT_ERROR(first.fill(cleat::buffer<int>{elsewhere, 4}, 0), invalid_argument, "another context");
    EXPECT_ERROR(cleat::queue{}.fill(data, 0), invalid_argument, "the queue is an empty handle");
    EXPECT_ERROR(first.copy(data, other), invalid_argument, "buffer_test.cpp:" + std::to_string(__LINE__));
    EXPECT_EQ(contents(data), ints(n, 3));
}

TEST_F(Buffers, TransfersAndLaunchesHaveTimesOnAProfilingQueue) {
    const cleat::queue timed{ctx, {.profiling = true}};
    const auto data = filled(0);
    const cleat::profile fill = timed.fill(data, 1).profile();
    const cleat::profile launch = timed.submit(add, n, data, 1).profile();
    EXPECT_LE(fill.started, fill.ended);
    EXPECT_LE(fill.ended, launch.ended);
    EXPECT_GE(launch.duration(), 0ns);
    EXPECT_ERROR(first.fill(data, 1).profile(), invalid_argument, ".profiling = true");
}
