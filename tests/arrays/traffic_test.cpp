// The bytes that move, as the array counts them and as the driver sees them.
#include "three_devices.hpp"

namespace {

template <class Base>
class WithStencil : public Base {
public:
    using Base::a, Base::b, Base::c, Base::row;
    static constexpr std::size_t band = 4 * row, size = (3 * band) + (2 * row),
                                 halo_bytes = row * sizeof(int);

    numbers from{counting(size)}, to{counting(size)};
    ints expected = counting(size);

    void step() {
        std::size_t first = 0;
        for (const station* one : {&a, &b, &c}) {
            one->queue.run(one->sum_neighbours, each_of(band), from.slice(first, band + (2 * row)),
                           to.slice(first + row, band), row);
            first += band;
        }
        std::swap(from, to);
        const ints old = expected;
        for (std::size_t i = row; i < size - row; ++i)
            expected[i] = (old[i - row] + old[i] + old[i + row]) % 1009;
    }
};

using Traffic = WithStencil<ThreeDevices>;

TEST_F(Traffic, NoneForARepeatedRead) {
    const numbers data{counting(n)}, result{n};
    for (int round = 0; round < 3; ++round) {
        a.assign(data, result);
        b.assign(data, result);
        b.assign(data.slice(row, row), result.slice(0, row));
        EXPECT_EQ(contents(data), counting(n));
        EXPECT_EQ(moved(data), (moves{2 * bytes, 0, 0}));
    }
    a.increase(data, 1);
    for (int round = 0; round < 3; ++round) {
        for (const station* one : {&a, &b, &c}) one->assign(data, result);
        EXPECT_EQ(c.queue.download(data).get(), counting(n, 1));
        EXPECT_EQ(moved(data), (moves{4 * bytes, bytes, 0}));
    }
}

TEST_F(Traffic, NoneForAnOutArgumentOrForZeros) {
    const numbers zeros{n}, result{counting(n)};
    for (const station* one : {&a, &b, &c}) one->assign(zeros, result, 1);
    a.queue.fill(result, 2);
    EXPECT_EQ(moved(zeros), moves{});
    EXPECT_EQ(moved(result), moves{});
}

TEST_F(Traffic, OnlyWhatIsMissing) {
    const numbers data{counting(n)}, result{n};
    a.assign(data, result);
    b.increase(data.slice(5, 3), 1);
    data.write(ints(2), 100);
    a.assign(data, result);
    EXPECT_EQ(moved(data), (moves{bytes + ((3 + 3 + 2) * sizeof(int)), 3 * sizeof(int), 0}));
    EXPECT_EQ(contents(result), contents(data));
}

TEST_F(Traffic, AnUnalignedSliceStaysOnItsDevice) {
    const numbers data{counting(n)};
    a.queue.prefetch(data);
    a.increase(data.slice(1, 10), 1);
    a.increase(data, 1);
    EXPECT_EQ(moved(data), (moves{bytes, 0, 20 * sizeof(int)}));
    EXPECT_EQ(contents(data.slice(0, 2)), (ints{1, 3}));
}

TEST_F(Traffic, OnlyTheHalosInAStencilsStep) {
    for (int warm = 0; warm < 2; ++warm) step();
    for (int round = 0; round < 6; ++round) {
        const numbers read = from, written = to;
        const moves read_before = moved(read), written_before = moved(written);
        step();
        // Two borders, each crossed in both directions.
        EXPECT_EQ(moved(read), (moves{read_before[0] + (4 * halo_bytes), read_before[1] + (4 * halo_bytes),
                                      read_before[2]}));
        EXPECT_EQ(moved(written), written_before);
    }
    EXPECT_EQ(contents(from), expected);
    // Each device keeps only its band of each array.
    EXPECT_LT(b.ctx.statistics().device.bytes_in_use, size * sizeof(int));
}

using LayerTraffic = WithStencil<UnderLayer>;

TEST_F(LayerTraffic, TheDriverSeesOnlyTheHalos) {
    const auto finish = [&] {
        for (const station* one : {&a, &b, &c}) one->queue.finish();
        return traffic_layer::take_traffic();
    };
    for (int warm = 0; warm < 2; ++warm) step();
    finish();
    for (int round = 0; round < 10; ++round) step();
    EXPECT_EQ(finish(), (traffic_layer::traffic{.read = 40 * halo_bytes, .written = 40 * halo_bytes}));

    b.assign(from, to);
    finish();
    b.assign(from, to);
    EXPECT_EQ(finish(), traffic_layer::traffic{});
}

class Eviction : public ThreeDevices {
public:
    static constexpr std::size_t tile = std::size_t{32} << 10, tile_bytes = tile * sizeof(int), tiles = 16;

    station small{0, errors, 4 * tile_bytes};
    const numbers data{counting(tiles * tile)};

    numbers part(std::size_t index) const { return data.slice(index * tile, tile); }
    std::size_t peak() const { return small.ctx.statistics().device.peak_bytes; }
};

TEST_F(Eviction, AnArrayMayBeLargerThanTheBudget) {
    for (int round = 0; round < 3; ++round) {
        for (std::size_t index = 0; index < tiles; ++index) small.increase(part(index), 1);
    }
    EXPECT_EQ(data.statistics().evictions, (3 * tiles) - 4);
    EXPECT_EQ(moved(data), (moves{3 * tiles * tile_bytes, ((3 * tiles) - 4) * tile_bytes, 0}));
    EXPECT_EQ(contents(data), counting(tiles * tile, 3));
    EXPECT_EQ(peak(), 4 * tile_bytes);
}

TEST_F(Eviction, WritesBackOnlyWhatExistsNowhereElse) {
    small.increase(part(0), 1);
    small.increase(part(1), 1);
    b.queue.prefetch(part(0));
    data.write(ints(tile - 5), tile);
    for (std::size_t index = 2; index < tiles; ++index) small.queue.prefetch(part(index));
    EXPECT_EQ(data.statistics().bytes_to_host, tile_bytes + (5 * sizeof(int)));
    EXPECT_EQ(contents(data.slice((2 * tile) - 5, 5)), counting(5, (2 * tile) - 4));
}

TEST_F(Eviction, TakesTheLeastRecentlyUsed) {
    for (std::size_t index = 1; index < tiles; ++index) {
        small.queue.prefetch(part(0));
        small.queue.prefetch(part(index));
    }
    EXPECT_EQ(data.statistics().bytes_to_devices, tiles * tile_bytes);
}

TEST_F(Eviction, KeepsToTheBudgetWhileCommandsWaitForAnotherDevice) {
    for (std::size_t index = 0; index < tiles; ++index) {
        b.increase(part(index), 1);
        small.increase(part(index), 1);
    }
    EXPECT_EQ(contents(data), counting(tiles * tile, 2));
    EXPECT_EQ(peak(), 4 * tile_bytes);
}

TEST_F(Eviction, LeavesNoTrailBehindASlidingWindow) {
    constexpr std::size_t window = 4 * n, slides = 40;
    const numbers long_row{window + slides};
    for (std::size_t step = 0; step < slides; ++step) a.increase(long_row.slice(step, window), 1);
    a.queue.finish();
    const ints sums = contents(long_row);
    for (std::size_t index = 0; index < slides; ++index) EXPECT_EQ(sums[index], index + 1);
    EXPECT_EQ(sums[n], slides);
    EXPECT_GE(long_row.statistics().evictions, slides - 5);
}

TEST_F(ThreeDevices, AReadPassesAGateOnOtherElementsAfterManySmallReads) {
    const numbers data{counting(32 * row)};
    a.increase(data, 1);
    a.increase(data.slice(0, row), 1);
    for (std::size_t index = 1; index <= 20; ++index) contents(data.slice(index * row, 8));
    cleat::gate gate = a.queue.hold();
    a.increase(data.slice(0, row), 1);
    EXPECT_EQ(contents(data.slice(30 * row, row)), counting(row, (30 * row) + 1));
    gate.open();
}

TEST_F(Eviction, MakesRoomForBuffers) {
    for (std::size_t index = 0; index < 4; ++index) small.increase(part(index), 1);
    const auto large = small.queue.alloc<int>(3 * tile);
    EXPECT_EQ(data.statistics().evictions, 3U);
    EXPECT_EQ(peak(), 4 * tile_bytes);
    EXPECT_EQ(contents(data.slice(0, 4 * tile)), counting(4 * tile, 1));
}

TEST_F(Eviction, NeverWaitsForAGateNorRefusesACommand) {
    const cleat::gate go = small.queue.hold();
    for (std::size_t index = 0; index < tiles; ++index) small.increase(part(index), 1);
    go.open();
    small.increase(data, 1);
    EXPECT_EQ(contents(data), counting(tiles * tile, 2));
}

}  // namespace
