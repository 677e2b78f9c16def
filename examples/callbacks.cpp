// Every device gets its next job when it finishes the last. With clSetEventCallback this stalls on
// drivers that start nothing unasked, and the callback may neither block nor trust its status.
#include <cleat/cleat.hpp>

#include <atomic>
#include <cstdio>

using cleat::inout;

namespace {

constexpr int job_count = 40;
constexpr std::size_t job_size = 1024;

struct job_board {
    std::atomic<int> next = 0;
    std::vector<int> answers = std::vector<int>(job_count);
};

class worker {
public:
    explicit worker(const cleat::device& device)
        : ctx_(device),
          queue_(ctx_),
          triple_(ctx_.build("kernel void triple(global int* data) { data[get_global_id(0)] *= 3; }")
                      .kernel<inout<int>>("triple")) {}

    /// Ends when no job is left, or with the first error.
    cleat::event take_jobs(job_board& board) const {
        const int job = board.next++;
        if (job >= job_count) return queue_.mark();

        const auto data = queue_.upload(std::vector(job_size, job));
        queue_.run(triple_, job_size, data);
        return queue_.download(data).then([this, &board, job](const std::vector<int>& result) {
            board.answers[job] = result.back();
            return take_jobs(board);
        });
    }

private:
    cleat::context ctx_;
    cleat::queue queue_;
    cleat::kernel<inout<int>> triple_;
};

}  // namespace

int main() try {
    job_board board;
    std::vector<worker> workers{worker{cleat::best_device()}};
    for (const cleat::device& device : cleat::all_devices()) {
        if (device != cleat::best_device()) workers.emplace_back(device);
    }

    std::vector<cleat::event> shifts;
    shifts.reserve(workers.size());
    for (const worker& each : workers) shifts.push_back(each.take_jobs(board));
    cleat::when_all(shifts).wait();

    bool right = true;
    for (int job = 0; job < job_count; ++job) right = right && board.answers[job] == 3 * job;
    std::puts(right ? "every job done once" : "wrong result");
    return right ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
