// The part of scripts/remote-failover for arrays: a stencil on two servers, of which the second is killed.
#pragma once

#include <cleat/cleat.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>

class stencil_on_servers {
public:
    stencil_on_servers() {
        for (const cleat::device& device : cleat::all_devices()) {
            const cleat::context ctx{device, {.on_error = [](const cleat::error&) {}}};
            servers_.push_back({ctx, cleat::queue{ctx},
                                ctx.build(source).kernel<cleat::in<int>, cleat::out<int>, int>("blend")});
        }
        require(servers_.size() == 2, "two servers should be connected");
    }

    void run_while_both_live() {
        for (int warm = 0; warm < 2; ++warm) step();
        const std::uint64_t before = bytes_moved();
        for (int round = 0; round < 20; ++round) step();
        require(bytes_moved() - before == std::size_t{20} * 4 * row * sizeof(int),
                "only the halos should have moved");
        require(now_.download().get() == expected_, "the stencil should be right");

        const auto here = servers_[0].queue.upload(expected_), there = servers_[1].queue.alloc<int>(size);
        servers_[0].queue.copy(here, there);
        require(servers_[1].queue.download(there).get() == expected_,
                "a copy between the servers should be right");
        std::puts("arrays: only the halos moved, and the stencil and a copy were right");
    }

    /// Afterwards the second server alone has its band of the latest step, and the host has the step before.
    void get_ahead_of_host() {
        saved_ = expected_;
        step();
        for (const server& one : servers_) one.queue.finish();
    }

    void run_after_loss() {
        const cleat::array<int> result{band};
        const auto read_band = [&](const cleat::array<int>& grid, std::size_t index) {
            servers_[0].queue.copy(grid.slice(row + (index * band), band), result);
            return result.download().get();
        };
        const auto band_of = [](const std::vector<int>& grid, std::size_t index) {
            return std::vector(&grid[row + (index * band)], &grid[row + ((index + 1) * band)]);
        };
        try {
            read_band(now_, 1);
            require(false, "what only the dead server had should be lost");
        } catch (const cleat::error& problem) {
            std::printf("%s\n", problem.what());
            require(problem.kind() == cleat::errc::data_lost, "the error should be errc::data_lost");
        }
        require(read_band(now_, 0) == band_of(expected_, 0), "the survivor's band should be right");
        require(read_band(next_, 1) == band_of(saved_, 1), "what the host had too should be right");
        std::puts("arrays: what was valid elsewhere stayed usable");
    }

    const cleat::context& second() const { return servers_[1].ctx; }

private:
    static constexpr std::size_t row = 1024, band = 64 * row, size = 2 * (band + row);
    static constexpr const char* source = R"(
        kernel void blend(global const int* from, global int* to, int row) {
            const size_t i = get_global_id(0);
            to[i] = (from[i] + from[i + row] + from[i + 2 * row]) % 1009;
        })";

    struct server {
        cleat::context ctx;
        cleat::queue queue;
        cleat::kernel<cleat::in<int>, cleat::out<int>, int> blend;
    };

    static void require(bool holds, const char* what) {
        if (!holds) throw std::runtime_error(what);
    }

    std::uint64_t bytes_moved() const {
        const cleat::array_statistics one = now_.statistics(), other = next_.statistics();
        return one.bytes_to_host + one.bytes_to_devices + other.bytes_to_host + other.bytes_to_devices;
    }

    void step() {
        for (const std::size_t index : {0, 1}) {
            servers_[index].queue.run(servers_[index].blend, band, now_.slice(index * band, band + (2 * row)),
                                      next_.slice(row + (index * band), band), row);
        }
        std::swap(now_, next_);
        const std::vector<int> old = expected_;
        for (std::size_t i = row; i < size - row; ++i)
            expected_[i] = (old[i - row] + old[i] + old[i + row]) % 1009;
    }

    static std::vector<int> counting() {
        std::vector<int> values(size);
        std::iota(values.begin(), values.end(), 0);
        return values;
    }

    std::vector<server> servers_;
    std::vector<int> expected_ = counting(), saved_;
    cleat::array<int> now_{expected_}, next_{expected_};
};
