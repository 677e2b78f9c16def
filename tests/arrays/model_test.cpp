#include "random_uses.hpp"

namespace {

constexpr std::size_t steps = 120;

TEST(RandomUses, GiveWhatASequentialModelGives) {
    random_uses::coverage reached;
    for (unsigned seed = 1; seed <= seed_count(10) && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        random_uses program{seed, reached};
        for (std::size_t step = 0; step < steps; ++step) program.take_step();
        program.finish();
    }
    EXPECT_GT(reached.right_reads, reached.cancelled_reads);
    EXPECT_GT(reached.cancelled_reads, 0U);
    EXPECT_GT(reached.evictions, 0U);
}

TEST(LayerRandomUses, NeverGiveStaleBytesWhenADeviceIsLost) {
    random_uses::coverage reached;
    for (unsigned seed = 1; seed <= seed_count(12) && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        random_uses program{seed, reached, seed % 3};
        const std::size_t fatal_step = program.below(steps);
        for (std::size_t step = 0; step < steps; ++step) {
            if (step == fatal_step) program.lose_victim();
            program.take_step();
        }
        program.finish();
        traffic_layer::inject({});
    }
    EXPECT_GT(reached.right_reads, reached.lost_reads);
    EXPECT_GT(reached.lost_reads, 0U);
}

}  // namespace
