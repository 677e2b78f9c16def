// The client of scripts/remote-failover. It prints "under way" when a server should be killed, and with the
// scheduler succeeds only if a device failed with work in hand and every result still arrived once and right.
#include "churn.hpp"
#include "failover_arrays.hpp"

#include <cstdio>
#include <thread>

namespace {

void announce(const char* line) {
    std::puts(line);
    std::fflush(stdout);
}

void lose_a_server_under_arrays() {
    cleat::all_devices();
    announce("connected");
    stencil_on_servers stencil;
    stencil.run_while_both_live();
    stencil.get_ahead_of_host();
    announce("under way");
    while (stencil.second().device().info<cl_bool>(CL_DEVICE_AVAILABLE))
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
    stencil.run_after_loss();
}

}  // namespace

int main(int argc, char** argv) try {
    constexpr std::size_t job_count = 200, job_size = 1024, group = 64;
    const std::string mode = argc == 2 ? argv[1] : "";
    if (mode == "arrays") {
        lose_a_server_under_arrays();
        return 0;
    }
    if (mode != "for_each" && mode != "split")
        throw std::runtime_error("usage: scheduler-failover for_each|split|arrays");

    const cleat::scheduler devices{cleat::all_devices()};
    announce("connected");
    const churn compute{devices, 4000, group};

    std::vector<int> arrivals(job_count * job_size);
    std::size_t wrong = 0;
    const auto check = [&](cleat::interval piece, const std::vector<cl_uint>& values) {
        for (std::size_t index = piece.begin; index < piece.end; ++index) {
            ++arrivals.at(index);
            wrong += values.at(index - piece.begin) != compute.expected(index);
        }
    };
    const cleat::batch_options options{
        .on_progress = [announced = false](const cleat::progress& so_far) mutable {
            if (4 * so_far.delivered < *so_far.total || std::exchange(announced, true)) return;
            announce("under way");
        }};

    std::vector<cleat::interval> jobs;
    for (std::size_t first = 0; first < arrivals.size(); first += job_size)
        jobs.push_back({first, first + job_size});
    const cleat::batch all = mode == "split"
                                 ? devices.split({arrivals.size(), group}, compute, check, options)
                                 : devices.for_each(jobs, compute, check, options);
    all.wait();

    int failed_in_mid_run = 0;
    for (const cleat::device_statistics& each : all.statistics()) {
        std::printf("%zu completed, %zu wasted: %s\n", each.completed, each.wasted,
                    each.failure.empty() ? "working" : each.failure.c_str());
        failed_in_mid_run += !each.failure.empty() && each.completed > 0 && each.wasted > 0;
    }
    std::size_t not_once = 0;
    for (const int count : arrivals) not_once += count != 1;
    std::printf("%s: of %zu results, %zu wrong and %zu not delivered exactly once\n", mode.c_str(),
                arrivals.size(), wrong, not_once);
    if (failed_in_mid_run != 1) throw std::runtime_error("exactly one device should have failed in mid-run");
    return wrong == 0 && not_once == 0 ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "scheduler-failover: %s\n", problem.what());
    return 1;
}
