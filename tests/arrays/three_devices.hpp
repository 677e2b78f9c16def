// What the tests of arrays share.
#pragma once

#include <cleat/scheduler.hpp>

#include <algorithm>
#include <map>

#include "library/rig.hpp"
#include "traffic_layer.hpp"

using cleat::reads;
using cleat::updates;
using cleat::writes;
using numbers = cleat::array<int>;

/// The first three, or as many as there are and then one of them again.
inline std::vector<cleat::device> three_devices() {
    std::vector<cleat::device> devices = cleat::all_devices();
    // Rusticl 22 mixes up the kernels of two contexts.
    const auto other =
        std::ranges::find_if(devices, [](const auto& one) { return one.platform().name() != "rusticl"; });
    const cleat::device again = other == devices.end() ? devices.at(0) : *other;
    devices.resize(3, again);
    return devices;
}

inline cleat::program build_kernels(const cleat::context& ctx) {
    return ctx.build(R"(
        kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }
        kernel void offset(global const int* from, global int* to, int amount) {
            to[get_global_id(0)] = from[get_global_id(0)] + amount;
        }
        kernel void sum_neighbours(global const int* from, global int* to, int halo) {
            const size_t i = get_global_id(0);
            to[i] = (from[i] + from[i + halo] + from[i + 2 * halo]) % 1009;
        })");
}

/// Raw contexts and programs for all tests, because building takes longer than most of them.
class shared_programs : public testing::Environment {
public:
    struct entry {
        cleat::context context;
        cleat::program program;
    };

    static const entry& of(std::size_t device) {
        std::vector<entry>& all = registered->entries_;
        if (all.empty()) {
            for (const cleat::device& one : three_devices()) {
                const cleat::context ctx{one, {.cache_directory = ""}};
                all.push_back({ctx, build_kernels(ctx)});
                std::printf("device: %s\n", one.name().c_str());
            }
        }
        return all.at(device);
    }

private:
    void TearDown() override { entries_.clear(); }

    static shared_programs* const registered;
    std::vector<entry> entries_;
};

inline shared_programs* const shared_programs::registered =
    static_cast<shared_programs*>(testing::AddGlobalTestEnvironment(new shared_programs));

/// PoCL compiles a kernel again for each local size that it chooses.
inline cleat::range each_of(std::size_t count) { return {.global = count, .local = 1}; }

/// A fresh context on one of the three devices.
struct station {
    station(std::size_t device, error_log& errors, std::optional<std::size_t> budget = {})
        : ctx(cleat::retain(shared_programs::of(device).context.native()), {},
              {.on_error = errors.handler(),
               .cache_directory = "",
               .heap = {.device_budget = budget, .max_idle = 1h}}),
          program(ctx, cleat::retain(shared_programs::of(device).program.native())) {}

    void increase(const numbers& data, int amount) const {
        queue.run(add, each_of(data.size()), data, amount);
    }
    void assign(const numbers& from, const numbers& to, int amount = 0) const {
        queue.run(offset, each_of(from.size()), from, to, amount);
    }

    cleat::context ctx;
    cleat::program program;
    cleat::queue queue{ctx}, other_queue{ctx};
    cleat::kernel<inout<int>, int> add = program.kernel<inout<int>, int>("add");
    cleat::kernel<in<int>, out<int>, int> offset = program.kernel<in<int>, out<int>, int>("offset");
    cleat::kernel<in<int>, out<int>, int> sum_neighbours =
        program.kernel<in<int>, out<int>, int>("sum_neighbours");
};

/// No error may go unobserved.
class ThreeDevices : public testing::Test {
public:
    static constexpr std::size_t n = 1024, bytes = n * sizeof(int);
    /// Slices at multiples of this can be sub-buffers on any driver.
    static constexpr std::size_t row = 128;

    error_log errors;
    station a{0, errors}, b{1, errors}, c{2, errors};

    static ints contents(const numbers& data) { return data.download().get(); }

    /// Bytes to devices, to the host, and within devices.
    using moves = std::array<std::uint64_t, 3>;
    static moves moved(const numbers& data) {
        const cleat::array_statistics all = data.statistics();
        return {all.bytes_to_devices, all.bytes_to_host, all.bytes_within_devices};
    }

    /// Ends the contexts, and takes what their handlers were told.
    std::vector<cleat::error> close_all() {
        for (station* one : {&a, &b, &c}) one->ctx.reset();
        return errors.take();
    }

    void TearDown() override {
        for (const cleat::error& problem : close_all()) ADD_FAILURE() << "unobserved: " << problem.what();
    }
};

class UnderLayer : public ThreeDevices {
public:
    void SetUp() override {
        ASSERT_TRUE(traffic_layer::is_loaded()) << "OPENCL_LAYERS must name libcleat-traffic-layer.so";
        traffic_layer::take_traffic();
    }

    void TearDown() override {
        ThreeDevices::TearDown();
        traffic_layer::inject({});
    }
};
