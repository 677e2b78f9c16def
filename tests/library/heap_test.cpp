// CLEAT_TEST_TEMPORARIES sets the length of the random test.
#include "rig.hpp"

#include <deque>
#include <random>

class Heaps : public Rig {
public:
    static constexpr std::size_t bytes = n * sizeof(int);

    cleat::heap_statistics heap() const { return ctx.statistics().device; }

    /// Gives the heap a block that `user` has yet to read, and returns what it will read.
    static cleat::future<ints> leave_busy_block(const cleat::queue& user, std::size_t count = n) {
        const auto data = user.alloc<int>(count);
        user.fill(data, 1);
        return user.download(data);
    }

    /// For a test whose own thread has to wait for a stalled queue.
    static std::jthread release_soon(driver_stall& stall, std::atomic<bool>& released) {
        return std::jthread{[&] {
            std::this_thread::sleep_for(30ms);
            released = true;
            stall.release();
        }};
    }
};

TEST_F(Heaps, AQueueReusesItsOwnTemporariesAtOnce) {
    const cleat::buffer<int> result{ctx, n};
    for (int round = 0; round < 100; ++round) {
        const auto temporary = first.alloc<int>(n - round);
        first.fill(temporary, round);
        first.run(scale, 64, temporary, result, 2);
    }
    EXPECT_EQ(contents(result).front(), 198);
    EXPECT_EQ(heap().created, 1U);
    EXPECT_EQ(heap().reused, 99U);
    EXPECT_EQ(heap().bytes_in_use, 0U);
    EXPECT_EQ(heap().bytes_idle, bytes);
    ctx.trim();
    EXPECT_EQ(heap().bytes_idle, 0U);
    EXPECT_EQ(heap().peak_bytes, bytes);
}

TEST_F(Heaps, AnotherQueueGetsNewMemoryUntilTheOldIsFinished) {
    const auto earlier = leave_busy_block(first);
    earlier.wait();
    const auto finished = second.alloc<int>(n);
    EXPECT_EQ(heap().created, 1U);

    const auto busy = leave_busy_block(first);
    const auto fresh = second.alloc<int>(n);
    EXPECT_EQ(heap().created, 3U);
}

TEST_F(Heaps, AtTheBudgetAnotherQueueWaitsForTheBlock) {
    reopen({.device_budget = bytes});
    driver_stall stall{ctx, first};
    const auto earlier = leave_busy_block(first);
    const auto reused = second.alloc<int>(n);
    EXPECT_TRUE(stays_pending(second.fill(reused, 2)));
    stall.release();
    EXPECT_EQ(earlier.get(), ints(n, 1));
    EXPECT_EQ(contents(reused), ints(n, 2));
    EXPECT_EQ(heap().peak_bytes, bytes);
}

TEST_F(Heaps, AtTheBudgetAnotherSizeWaitsUntilABlockCanBeFreed) {
    reopen({.device_budget = 2 * bytes});
    driver_stall stall{ctx, first};
    const auto earlier = leave_busy_block(first);
    std::atomic<bool> released = false;
    const std::jthread later = release_soon(stall, released);
    const auto larger = second.alloc<int>(2 * n);
    EXPECT_TRUE(released);
    EXPECT_EQ(heap().peak_bytes, 2 * bytes);
    EXPECT_EQ(earlier.get(), ints(n, 1));
}

TEST_F(Heaps, ABlockWithHeldUsersIsNeitherReusedNorWaitedFor) {
    reopen({.device_budget = bytes});
    const cleat::gate go = first.hold();
    const auto held = leave_busy_block(first);
    const auto other = second.alloc<int>(n);
    second.fill(other, 2).wait();
    EXPECT_EQ(heap().bytes_in_use, 2 * bytes);
    go.open();
    EXPECT_EQ(held.get(), ints(n, 1));
}

TEST_F(Heaps, SlicesAndMappingsKeepTheirBlock) {
    const auto part = filled(1, 2 * n).slice(n, n);
    const auto view = first.map_read(filled(2, 2 * n));
    filled(3, 2 * n);
    EXPECT_EQ(contents(part), ints(n, 1));
    EXPECT_EQ(view[0], 2);
    EXPECT_EQ(heap().created, 3U);
}

TEST_F(Heaps, ANewOwnerInheritsNoError) {
    cleat::gate stop = first.hold();
    first.fill(first.alloc<int>(n), 1);
    stop.cancel();
    const auto reused = first.alloc<int>(n);
    EXPECT_EQ(heap().reused, 1U);
    first.fill(reused, 2, 0, 1);
    EXPECT_EQ(contents(reused).front(), 2);
}

TEST_F(Heaps, ARawHandleIsFreeOfEarlierOwnersAndIsNotReused) {
    driver_stall stall{ctx, first};
    const auto earlier = leave_busy_block(first);
    auto reused = first.alloc<int>(n);
    std::atomic<bool> released = false;
    const std::jthread later = release_soon(stall, released);
    const cleat::buffer<int> theirs{ctx, cleat::retain(reused.native())};
    EXPECT_TRUE(released);

    first.fill(theirs, 2);
    reused.reset();
    filled(3);
    EXPECT_EQ(contents(theirs), ints(n, 2));
    EXPECT_EQ(earlier.get(), ints(n, 1));
}

TEST_F(Heaps, ARawHandleAlsoWaitsForAnEarlierOwnersLastReader) {
    const auto target = filled(0);
    auto earlier = filled(1);
    driver_stall stall{ctx, first};
    first.copy(earlier, target);
    earlier.reset();
    first.alloc<int>(n).reset();
    const auto reused = first.alloc<int>(n);
    EXPECT_EQ(heap().reused, 2U);
    std::atomic<bool> released = false;
    const std::jthread later = release_soon(stall, released);
    EXPECT_NE(reused.native(), nullptr);
    EXPECT_TRUE(released);
}

TEST_F(Heaps, ImagesAreReusedForTheSameFormatAndSize) {
    if (!ctx.device().info<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)) GTEST_SKIP() << "the device has no images";
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    for (int round = 0; round < 3; ++round) {
        const cleat::image picture = first.alloc_image(format, {8, 4});
        first.write(picture, counting(32, round));
        EXPECT_EQ(second.download<int>(picture).get(), counting(32, round));
    }
    EXPECT_EQ(heap().created, 1U);
    EXPECT_EQ(heap().bytes_idle, 8U * 4 * 4);
    EXPECT_EQ(first.alloc_image(format, {4, 8}).size(), cleat::extent(4, 8));
    EXPECT_EQ(first.alloc_image({CL_RGBA, CL_FLOAT}, {8, 4}).bytes_per_pixel(), 16U);
    EXPECT_EQ(heap().created, 3U);
    EXPECT_ERROR(first.alloc_image(format, {0, 4}), invalid_argument, "at least one pixel");
}

TEST_F(Heaps, OldBlocksGoWhenTheHeapIsNextUsed) {
    reopen({.max_idle = 1ms});
    filled(0);
    cleat::host_array<int>{ctx, n}[0] = 1;
    std::this_thread::sleep_for(25ms);
    EXPECT_EQ(heap().bytes_idle, bytes);
    const auto other = first.alloc<int>(1);
    const cleat::host_array<int> other_on_host{ctx, 1};
    EXPECT_EQ(heap().bytes_idle, 0U);
    EXPECT_EQ(ctx.statistics().host.bytes_idle, 0U);
}

TEST_F(Heaps, AfterABurstTheyShrinkToTheirBudgets) {
    reopen({.device_budget = 2 * bytes, .host_budget = 2 * bytes, .max_idle = 1h});
    {
        const std::array burst{filled(0), filled(0), filled(0), filled(0)};
        std::array<cleat::host_array<int>, 4> on_host;
        for (auto& array : on_host) array = {ctx, n};
    }
    const auto data = first.alloc<int>(n);
    const cleat::host_array<int> values{ctx, n};
    for (const cleat::heap_statistics& each : {heap(), ctx.statistics().host}) {
        EXPECT_EQ(each.peak_bytes, 4 * bytes);
        EXPECT_EQ(each.reused, 1U);
        EXPECT_EQ(each.bytes_in_use + each.bytes_idle, 2 * bytes);
    }
}

TEST_F(Heaps, TheyShrinkEvenIfNobodyWaitsForTheBurst) {
    reopen({.device_budget = 2 * bytes, .max_idle = 1h});
    {
        const std::array burst{first.alloc<int>(n), first.alloc<int>(n), first.alloc<int>(n),
                               first.alloc<int>(n)};
        for (const auto& each : burst) first.fill(each, 1);
    }
    const auto is_within_budget = [this] {
        const auto data = first.alloc<int>(n);
        return heap().bytes_in_use + heap().bytes_idle <= 2 * bytes;
    };
    for (int tries = 0; tries < 6000 && !is_within_budget(); ++tries) std::this_thread::sleep_for(10ms);
    EXPECT_TRUE(is_within_budget());
}

TEST_F(Heaps, CanBeTurnedOff) {
    const auto expect_no_reuse = [this] {
        filled(0, n - 1);
        const auto data = filled(0, n - 1);
        EXPECT_EQ(heap().reused, 0U);
        EXPECT_EQ(heap().peak_bytes, bytes - sizeof(int));
    };
    reopen({.enabled = false});
    expect_no_reuse();

    const scoped_variable off{"CLEAT_HEAP", "off"};
    reopen({});
    expect_no_reuse();
    const scoped_variable misspelt{"CLEAT_HEAP", "of"};
    EXPECT_ERROR(make_context(), invalid_argument, "CLEAT_HEAP must be 'on' or 'off'");
}

TEST_F(Heaps, TemporariesOfMixedSizesStayWithinTheBudget) {
    // The threads' own handles keep at most 4 * 2 * 16 KiB.
    constexpr std::size_t budget = 256 << 10;
    constexpr std::size_t thread_count = 4;
    const char* wanted = std::getenv("CLEAT_TEST_TEMPORARIES");
    const std::size_t rounds = (wanted ? std::stoul(wanted) : 4000) / (2 * thread_count);
    reopen({.device_budget = budget});
    const std::array queues{first, second, cleat::queue{ctx}};

    const auto work = [&](unsigned seed) {
        std::mt19937 random{seed};
        const auto any_queue = [&]() -> const cleat::queue& { return queues[random() % queues.size()]; };
        std::deque<std::pair<cleat::future<ints>, ints>> pending;
        for (std::size_t round = 1; round <= rounds && !HasFailure(); ++round) {
            // Few launch sizes, since some drivers compile a kernel for each.
            const std::size_t launched = std::size_t{32} << (2 * (random() % 4));
            const std::size_t count = launched + random() % launched;
            const int value = static_cast<int>(random() % 1000);
            const auto source = any_queue().alloc<int>(count);
            const auto target = any_queue().alloc<int>(count);
            any_queue().fill(source, value);
            any_queue().copy(source, target);
            any_queue().run(add, launched, target, 7);

            ints expected(count, value);
            std::fill_n(expected.begin(), launched, value + 7);
            pending.emplace_back(any_queue().download(target), std::move(expected));
            for (; pending.size() > (round < rounds ? 16 : 0); pending.pop_front()) {
                EXPECT_TRUE(pending.front().first.get() == pending.front().second) << "seed " << seed;
            }
        }
    };
    {
        std::vector<std::jthread> threads;
        threads.reserve(thread_count);
        for (unsigned seed = 0; seed < thread_count; ++seed) threads.emplace_back(work, seed);
    }
    EXPECT_LE(heap().peak_bytes, budget);
    EXPECT_GT(heap().peak_bytes, budget / 2);
    EXPECT_EQ(heap().bytes_in_use, 0U);
    EXPECT_EQ(heap().created + heap().reused, rounds * 2 * thread_count);
    EXPECT_GT(heap().reused, heap().created);
}
