// The heaps as the driver sees them, and a driver that runs out of memory.
#include "layer_rig.hpp"

class LayerMemory : public LayerRig {
public:
    static constexpr std::size_t bytes = n * sizeof(int);

    /// Leaves room for three blocks of n, and fills it with idle ones.
    void limit_and_crowd(bool lazily) const {
        fault_layer::inject({.memory_limit = 3 * bytes, .allocates_lazily = lazily});
        const std::array crowd{filled(0), filled(0), filled(0)};
    }
};

TEST_F(LayerMemory, TheDriverSeesNoMoreThanTheBudget) {
    reopen({.device_budget = 8 * bytes});
    for (std::size_t round = 0; round < 200; ++round) {
        const cleat::queue& user = round % 3 == 0 ? first : second;
        user.fill(user.alloc<int>(n * (1 + round % 5)), 0);
    }
    EXPECT_LE(fault_layer::most_buffer_bytes(), 8 * bytes);
    EXPECT_EQ(fault_layer::most_buffer_bytes(), ctx.statistics().device.peak_bytes);
}

TEST_F(LayerMemory, BlocksThatNobodyWaitsForStillComeFree) {
    first.run(add, n, first.alloc<int>(n), 1);
    std::vector<cleat::buffer<int>> kept;
    EXPECT_TRUE(eventually([&] {
        kept.push_back(second.alloc<int>(n));
        return ctx.statistics().device.reused > 0;
    }));
}

TEST_F(LayerMemory, AFailedCreationTrimsAndRetries) {
    limit_and_crowd(false);
    EXPECT_EQ(contents(filled(1, 2 * n)), ints(2 * n, 1));
    const cleat::buffer<int> own{ctx, 2 * n};
    EXPECT_ERROR(first.alloc<int>(2 * n), out_of_memory, "out of memory on " + ctx.device().name());
    EXPECT_ERROR(first.alloc<int>(100 * n), out_of_memory, "out of memory");
    EXPECT_EQ(ctx.statistics().device.bytes_in_use, 0U);
    EXPECT_EQ(ctx.statistics().device.peak_bytes, 3 * bytes) << "memory that was refused does not count";
    EXPECT_EQ(contents(filled(2)), ints(n, 2));
}

TEST_F(LayerMemory, AFailedEnqueueTrimsAndRetries) {
    limit_and_crowd(true);
    const auto fits = filled(1, 2 * n);
    EXPECT_ERROR(filled(2, 2 * n), out_of_memory,
                 "clEnqueueFillBuffer gave CL_MEM_OBJECT_ALLOCATION_FAILURE");
    EXPECT_EQ(contents(fits), ints(2 * n, 1));
}

TEST_F(LayerMemory, SoDoesOneThatWasHeld) {
    limit_and_crowd(true);
    const auto data = first.alloc<int>(2 * n);
    cleat::gate go = first.hold();
    first.fill(data, 1);
    go.open();
    EXPECT_EQ(contents(data), ints(2 * n, 1));

    go = first.hold();
    const cleat::event too_much = first.fill(first.alloc<int>(2 * n), 1);
    go.open();
    EXPECT_ERROR(too_much.wait(), out_of_memory, "out of memory");
}

TEST_F(LayerMemory, PinnedMemoryIsNotStagedAndStagingKeepsToItsBudget) {
    fault_layer::inject({.separate_memory = true});
    reopen({.host_budget = 4 * large * sizeof(int)});
    const auto data = filled(0, large);
    const cleat::host_array<int> pinned{ctx, large};
    for (int round = 0; round < 4; ++round) first.write(data, std::span{pinned}.subspan(1));
    EXPECT_EQ(ctx.statistics().host.created, 1U);

    const cleat::gate go = first.hold();
    for (int round = 0; round < 10; ++round) first.write(data, ints(large, round));
    go.open();
    EXPECT_EQ(contents(data), ints(large, 9));
    EXPECT_EQ(ctx.statistics().host.peak_bytes, 4 * large * sizeof(int));
}
