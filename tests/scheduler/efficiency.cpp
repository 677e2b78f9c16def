// A benchmark: the throughput of all devices together, over the sum of each one's own.
#include "churn.hpp"

#include <algorithm>
#include <cstdio>

namespace {

struct workload {
    const char* name;
    std::size_t job_size, group;
    cl_uint rounds;
    bool is_split;
};

/// A scheduler that has been warmed up for one workload.
class contestant {
public:
    contestant(const std::vector<cleat::device>& members, const workload& load)
        : load_(load), devices_(members), compute_(devices_, load.rounds, load.group) {
        run(2 * members.size());
    }

    /// Returns the jobs done in a second.
    double run(std::size_t count) const {
        std::vector<cleat::interval> jobs(count);
        for (std::size_t job = 0; job < count; ++job)
            jobs[job] = {job * load_.job_size, (job + 1) * load_.job_size};
        const auto check = [this](cleat::interval piece, const std::vector<cl_uint>& values) {
            if (values.back() != compute_.expected(piece.end - 1)) throw std::runtime_error("wrong result");
        };
        const cleat::split_range whole{count * load_.job_size, load_.group, 16 * load_.job_size};

        const auto start = std::chrono::steady_clock::now();
        (load_.is_split ? devices_.split(whole, compute_, check) : devices_.for_each(jobs, compute_, check))
            .wait();
        return static_cast<double>(count) /
               std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    }

private:
    workload load_;
    cleat::scheduler devices_;
    churn compute_;
};

void measure(const std::vector<cleat::device>& devices, const workload& load) {
    constexpr std::size_t repetitions = 3;

    std::vector<contestant> contestants;
    contestants.reserve(devices.size() + 1);
    for (const cleat::device& one : devices) contestants.emplace_back(std::vector{one}, load);
    contestants.emplace_back(devices, load);

    // Each run has about a second's work, going by the one before. The first only finds that amount.
    std::vector<std::vector<double>> rates(contestants.size());
    for (std::size_t round = 0; round <= repetitions; ++round) {
        for (std::size_t index = 0; index < contestants.size(); ++index) {
            const double guess =
                round == 0 ? 4 : rates[round == 1 && index == devices.size() ? 0 : index].back();
            rates[index].push_back(
                contestants[index].run(std::max<std::size_t>(4, static_cast<std::size_t>(guess))));
        }
    }

    std::printf("%-24s", load.name);
    double sum = 0, best = 0, median = 0;
    for (std::vector<double>& each : rates) {
        sum += median;
        best = std::max(best, median);
        std::sort(each.begin() + 1, each.end());
        median = each[1 + repetitions / 2];
        std::printf("%10.1f", median);
    }
    std::printf("   efficiency %.3f, over the best alone %.3f (slowest run %.3f)\n", median / sum,
                median / best, rates.back()[1] / best);
    std::fflush(stdout);
}

}  // namespace

int main() try {
    const std::vector<cleat::device> devices = cleat::all_devices();
    std::printf("Jobs in a second on");
    for (const cleat::device& one : devices) std::printf(" %s,", one.name().c_str());
    std::printf(" and all together:\n");

    // A narrow job cannot fill a GPU, so a CPU is a match for it.
    for (const workload& load : {workload{"narrow, for_each", 16, 1, 800'000, false},
                                 workload{"narrow, split", 16, 1, 800'000, true},
                                 workload{"wide, for_each", 65'536, 64, 20'000, false},

                                 workload{"wide, split", 65'536, 64, 20'000, true}}) {
        measure(devices, load);
    }
    return 0;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "scheduler-efficiency: %s\n", problem.what());
    return 1;
}
