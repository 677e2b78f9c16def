// A benchmark: the throughput of all devices together, over the sum of each one's own.
#include "churn.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>

namespace {

struct workload {
    const char* name;
    std::size_t job_size, group;
    cl_uint rounds;
};

struct method {
    const char* name;
    bool is_split;
    cleat::batch_options options;
};

/// A scheduler that has been warmed up for one workload.
class contestant {
public:
    contestant(const std::vector<cleat::device>& members, const workload& load, method way)
        : load_(load), way_(std::move(way)), devices_(members), compute_(devices_, load.rounds, load.group) {
        run(2 * members.size());
    }

    /// Returns the jobs done in a second.
    double run(std::size_t count) {
        std::vector<cleat::interval> jobs(count);
        for (std::size_t job = 0; job < count; ++job)
            jobs[job] = {job * load_.job_size, (job + 1) * load_.job_size};
        const auto check = [this](cleat::interval piece, const std::vector<cl_uint>& values) {
            if (values.back() != compute_.expected(piece.end - 1)) throw std::runtime_error("wrong result");
        };
        const cleat::split_range whole{count * load_.job_size, load_.group, 16 * load_.job_size};

        const auto start = std::chrono::steady_clock::now();
        const cleat::batch all = way_.is_split ? devices_.split(whole, compute_, check, way_.options)
                                               : devices_.for_each(jobs, compute_, check, way_.options);
        all.wait();
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        last_device_busy_ = all.statistics().back().busy / taken;
        return static_cast<double>(count) / taken.count();
    }

    /// The part of the latest run for which the last device had work.
    double last_device_busy() const { return last_device_busy_; }

private:
    workload load_;
    method way_;
    cleat::scheduler devices_;
    churn compute_;
    double last_device_busy_ = 0;
};

/// The median, and the least and greatest.
void print_spread(std::vector<double> values, int decimals) {
    std::sort(values.begin(), values.end());
    std::printf("  %.*f (%.*f to %.*f)", decimals, values[values.size() / 2], decimals, values.front(),
                decimals, values.back());
}

void measure(const std::vector<cleat::device>& devices, const workload& load, const method& way,
             std::size_t repetitions) {
    std::vector<contestant> contestants;
    contestants.reserve(devices.size() + 1);
    for (const cleat::device& one : devices) contestants.emplace_back(std::vector{one}, load, way);
    contestants.emplace_back(devices, load, way);

    // Each run has about a second's work, which short runs find first. The contestants then take turns, so
    // that a change in the machine's speed meets them all.
    std::vector<double> amounts;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        contestant& one = contestants[index];
        amounts.push_back(one.run(1 + static_cast<std::size_t>(one.run(2) / 10)));
    }
    amounts.push_back(std::accumulate(amounts.begin(), amounts.end(), 0.0));

    std::vector<std::vector<double>> rates(contestants.size());
    std::vector<double> efficiency, over_best, busy;
    for (std::size_t round = 0; round < repetitions; ++round) {
        double sum = 0, best = 0, rate = 0;
        for (std::size_t index = 0; index < contestants.size(); ++index) {
            sum += rate;
            best = std::max(best, rate);
            rate = contestants[index].run(std::max<std::size_t>(2, static_cast<std::size_t>(amounts[index])));
            rates[index].push_back(rate);
        }
        efficiency.push_back(rate / sum);
        over_best.push_back(rate / best);
        busy.push_back(contestants.back().last_device_busy());
    }

    std::printf("%s, %s:", load.name, way.name);
    for (const std::vector<double>& each : rates) print_spread(each, 0);
    std::printf("\n    efficiency");
    print_spread(efficiency, 3);
    std::printf(", over the best alone");
    print_spread(over_best, 3);
    std::printf(", last device busy");
    print_spread(busy, 2);
    std::printf("\n");
    std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
    const int repetitions = argc > 1 ? std::atoi(argv[1]) : 5;
    if (repetitions < 1) throw std::runtime_error("usage: scheduler-efficiency [REPETITIONS]");
    const std::vector<cleat::device> devices = cleat::all_devices();
    std::printf("Jobs in a second on");
    for (const cleat::device& one : devices) std::printf(" %s,", one.name().c_str());
    std::printf(" and all together:\n");

    // A narrow job cannot fill a GPU, so a CPU is a match for it.
    for (const workload& load : {workload{"narrow", 16, 1, 800'000}, workload{"wide", 65'536, 64, 20'000}}) {
        for (const method& way :
             {method{"for_each", false, {}}, method{"for_each with overtake", false, {.overtake = true}},
              method{"split", true, {}}}) {
            measure(devices, load, way, static_cast<std::size_t>(repetitions));
        }
    }
    return 0;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "scheduler-efficiency: %s\n", problem.what());
    return 1;
}
