// In a stream of short launches, events may share the driver's. Whether they do depends on the machine's
// pace, so the rule is tested on its own, and the promises on whatever happens.
#include "runtime/order/event_batching.hpp"
#include "rig.hpp"

using Streams = Rig;

TEST(StreamRule, OnlyLaunchesThatHaveProvedShortShareEvents) {
    cleat::detail::event_batching stream;
    for (int round = 0; round < 10; ++round) stream.note_round(1, 10us, false);
    EXPECT_FALSE(stream.flowing()) << "one launch at a time is no stream";
    for (int round = 0; round < 3; ++round) stream.note_round(20, 200us, true);
    ASSERT_TRUE(stream.flowing());

    EXPECT_FALSE(stream.is_known_short({1, 64}, 100));
    EXPECT_FALSE(stream.is_known_short({1, 64}, 101));
    stream.judge_up_to(100);
    EXPECT_TRUE(stream.is_known_short({1, 64}, 102));
    EXPECT_FALSE(stream.is_known_short({1, 4096}, 103));
    EXPECT_FALSE(stream.is_known_short({2, 64}, 104));

    stream.note_round(20, 20ms, true);
    EXPECT_FALSE(stream.flowing());
    EXPECT_FALSE(stream.is_known_short({1, 64}, 105));
}

TEST(StreamRule, AProofOutlastsAPauseAndOneLateRoundButNotSlowWork) {
    cleat::detail::event_batching stream;
    for (int round = 0; round < 3; ++round) stream.note_round(100, 200us, true);
    stream.is_known_short({1, 64}, 100);
    stream.is_known_short({2, 64}, 200);
    stream.judge_up_to(100);
    const auto resumes = [&](std::uint64_t kernel, std::uint64_t watched) {
        stream.resume_for({kernel, 64}, watched);
        return stream.flowing();
    };

    stream.note_gathered(4);
    EXPECT_FALSE(resumes(1, 4)) << "a few launches may be waiting for each other";
    EXPECT_TRUE(resumes(1, 8));

    stream.note_round(1, 1ms, true);
    stream.judge_up_to(200);
    EXPECT_FALSE(resumes(2, 8)) << "it was on trial in the slow round";
    EXPECT_TRUE(resumes(1, 8));

    for (int round = 0; round < 4; ++round) stream.note_round(1, 1ms, true);
    EXPECT_FALSE(resumes(1, 8));
}

TEST(StreamRule, AGroupEndsByItsSizeOrItsAge) {
    cleat::detail::event_batching stream;
    const auto start = cleat::detail::clock::now();
    EXPECT_FALSE(stream.ends_group(0, start));
    EXPECT_FALSE(stream.ends_group(62, start + 100us));
    EXPECT_TRUE(stream.ends_group(63, start + 100us));
    EXPECT_FALSE(stream.ends_group(0, start + 1ms));
    EXPECT_TRUE(stream.ends_group(1, start + 2ms));
    EXPECT_TRUE(stream.is_being_fed(start + 2ms + 10us));
    EXPECT_FALSE(stream.is_being_fed(start + 3ms));
}

TEST_F(Streams, EveryEventEndsOnceAndHasARawHandle) {
    constexpr int launches = 3000;
    const auto data = filled(0);
    std::vector<int> calls(launches);
    std::vector<cleat::event> launched;
    std::vector<cleat::event> answered;
    for (int& count : calls) {
        launched.push_back(first.submit(add, 64, data, 1));
        answered.push_back(launched.back().then([&count] { ++count; }));
        if (launched.size() % 500 == 0) {
            EXPECT_NE(launched.back().native(), nullptr);
        }
    }
    // The last ones must not wait for what comes after them.
    driver_stall stall{ctx, first};
    EXPECT_TRUE(cleat::when_all(answered).wait_for(patience));
    stall.release();

    EXPECT_EQ(calls, ints(launches, 1));
    EXPECT_EQ(contents(data).front(), launches);
    for (const cleat::event& each : launched) ASSERT_NE(each.native(), nullptr);
}
