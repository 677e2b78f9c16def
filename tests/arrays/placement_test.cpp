// The scheduler with jobs that say what they use. tests/scheduler has its decisions on a virtual clock.
#include "three_devices.hpp"

namespace {

class Placement : public testing::Test {
public:
    static constexpr std::size_t tile = 256, tiles = 12;
    using adder = cleat::kernel<inout<int>, int>;

    error_log errors;
    cleat::scheduler devices{three_devices(),
                             {.context = {.on_error = errors.handler(), .cache_directory = ""}}};
    const numbers data{counting(tiles * tile)};

    numbers part(std::size_t index) const { return data.slice(index * tile, tile); }

    /// The first `broken` devices that come to build cannot.
    cleat::per_device<adder> prepare_add(std::size_t broken = 0) const {
        std::atomic<std::size_t> builds = 0;
        return devices.prepare([&](const cleat::context& ctx) {
            const cleat::program program =
                builds++ < broken ? ctx.build("kernel void add() { oops; }") : build_kernels(ctx);
            return program.kernel<inout<int>, int>("add");
        });
    }

    cleat::batch add_to(const cleat::per_device<adder>& add, const ints& indices) const {
        return devices.for_each(
            ints{indices},
            cleat::with_uses([this](int index) { return cleat::job_uses{updates(part(index))}; },
                             [this, add](const cleat::worker& on, int index) {
                                 on.queue().run(add[on], each_of(tile), part(index), 1);
                             }));
    }

    void TearDown() override {
        devices.reset();
        for (const cleat::error& problem : errors.take()) ADD_FAILURE() << "unobserved: " << problem.what();
    }
};

TEST_F(Placement, AJobGoesWhereItsDataIs) {
    std::mutex mutex;
    std::map<cl_context, numbers> by_context;
    const auto own = devices.prepare([&](const cleat::context& ctx) {
        const numbers values{std::size_t{4} << 20};
        cleat::queue{ctx}.fill(values, 1).wait();
        const std::lock_guard lock{mutex};
        return by_context[ctx.native()] = values;
    });
    for (const auto& [context, values] : by_context) {
        const auto work = [&own](const cleat::worker& on, const numbers& job) { EXPECT_EQ(own[on], job); };
        const auto uses = [](const numbers& job) { return cleat::job_uses{reads(job)}; };
        devices.for_each(std::vector{values}, cleat::with_uses(uses, work)).wait();
    }
}

TEST_F(Placement, JobsThatConflictRunInTheOrderGiven) {
    const auto set = [&](const cleat::worker& on, int job) {
        const auto append = [job](std::span<int> all) { all[0] = (all[0] * 3 + job) % 1009; };
        return on.queue().run_on_host(append, updates(data.slice(job % 2, 1)));
    };
    const auto uses = [&](int job) { return cleat::job_uses{updates(data.slice(job % 2, 1))}; };
    devices.for_each(counting(40), cleat::with_uses(uses, set), {.in_order = false, .overtake = true}).wait();
    ints expected{0, 1};
    for (int job = 0; job < 40; ++job) expected[job % 2] = (expected[job % 2] * 3 + job) % 1009;
    EXPECT_EQ(data.slice(0, 2).download().get(), expected);
}

TEST_F(Placement, PiecesOfARangeSayWhatTheyUseAndTheDataOutlivesTheScheduler) {
    const auto add = prepare_add();
    const auto slice = [&](cleat::interval piece) { return data.slice(piece.begin, piece.size()); };
    const auto uses = [&](cleat::interval piece) { return cleat::job_uses{updates(slice(piece))}; };
    const auto work = [&](const cleat::worker& on, cleat::interval piece) {
        on.queue().run(add[on], each_of(piece.size()), slice(piece), 1);
    };
    for (int round = 0; round < 3; ++round) {
        std::size_t end = 0;
        const auto deliver = [&](cleat::interval piece) {
            EXPECT_EQ(piece.begin, std::exchange(end, piece.end));
            EXPECT_EQ(piece.begin % 50, 0U);
        };
        devices.split({data.size(), 50, 120}, cleat::with_uses(uses, work), deliver).wait();
        EXPECT_EQ(end, data.size());
    }
    devices.split(0, cleat::with_uses(uses, work)).wait();
    devices.reset();
    EXPECT_EQ(data.download().get(), counting(tiles * tile, 3));
}

TEST_F(Placement, AMistakeInTheUsesFailsTheBatch) {
    const auto nothing = [](const cleat::worker&, int) {};
    const auto outside = [&](int job) { return cleat::job_uses{reads(part(job))}; };
    EXPECT_ERROR(devices.for_each(counting(tiles + 1), cleat::with_uses(outside, nothing)).wait(),
                 invalid_argument, "out of range");
    const auto empty = [](int) { return cleat::job_uses{reads(numbers{})}; };
    EXPECT_ERROR(devices.for_each(counting(1), cleat::with_uses(empty, nothing)).wait(), invalid_argument,
                 "array");
}

TEST_F(Placement, AJobThatHasUpdatedAnArrayIsNotRepeated) {
    for (const bool is_in_place : {false, true}) {
        std::atomic<int> calls = 0;
        const auto uses = [&](int) {
            return is_in_place ? cleat::job_uses{updates(data)} : cleat::job_uses{writes(data)};
        };
        const auto work = [&](const cleat::worker& on, int) {
            on.queue().fill(data, 1);
            if (++calls == 1) throw cleat::error(errc::out_of_memory, "too little");
        };
        const cleat::batch one = devices.for_each(counting(1), cleat::with_uses(uses, work));
        if (is_in_place) {
            EXPECT_ERROR(one.wait(), data_lost, "job 0 updates an array in place");
        } else {
            one.wait();
        }
        EXPECT_EQ(calls, is_in_place ? 1 : 2);
    }
}

using RefusedPlacement = Placement;

TEST_F(RefusedPlacement, ADeviceThatCannotBuildIsLeftOutAndNamed) {
    const auto add = prepare_add(1);
    ASSERT_EQ(add.left_out().size(), 1U);
    const cleat::left_out_device out = add.left_out().front();
    EXPECT_NE(out.reason.find("oops"), std::string::npos);
    const std::vector<cleat::error> told = errors.take();
    ASSERT_EQ(told.size(), 1U);
    EXPECT_TRUE(
        throws([&] { throw cleat::error{told[0]}; }, errc::build, out.device.name() + " cannot build"));

    const cleat::batch all = add_to(add, counting(tiles));
    all.wait();
    EXPECT_EQ(data.download().get(), counting(tiles * tile, 1));
    EXPECT_EQ(all.statistics()[out.index].completed, 0U);
    EXPECT_NE(all.statistics()[out.index].failure.find("oops"), std::string::npos);

    // It still gets work that needs no such value.
    const cleat::batch other = devices.for_each(counting(9), [](const cleat::worker&, int) {});
    other.wait();
    EXPECT_EQ(other.statistics()[out.index].failure, "");
}

}  // namespace
