// A long-lived object that keeps the event of its latest step, and gives up its memory early.
// Assigning to an event lets the old one go, and reset() is safe while commands are pending.
#include <cleat/cleat.hpp>

#include <cstdio>

using cleat::in, cleat::inout;

class accumulator {
public:
    static constexpr std::size_t size = 256;

    explicit accumulator(const cleat::context& ctx)
        : queue_(ctx),
          add_(ctx.build("kernel void add(global const int* term, global int* sum) {"
                         "    sum[get_global_id(0)] += term[get_global_id(0)];"
                         "}")
                   .kernel<in<int>, inout<int>>("add")),
          sum_(queue_.upload(std::vector<int>(size, 0))) {}

    void add(std::vector<int> term) {
        latest_ = queue_.submit(add_, size, queue_.upload(std::move(term)), sum_);
    }

    void wait() const { latest_.wait(); }

    cleat::future<std::vector<int>> close() {
        auto result = queue_.download(sum_);
        sum_.reset();
        latest_.reset();
        return result;
    }

private:
    cleat::queue queue_;
    cleat::kernel<in<int>, inout<int>> add_;
    cleat::buffer<int> sum_;
    cleat::event latest_;
};

int main() try {
    const cleat::context ctx{cleat::best_device()};
    accumulator total{ctx};
    for (int term = 1; term <= 100; ++term) {
        total.add(std::vector(accumulator::size, term));
        if (term == 50) total.wait();
    }

    const bool right = total.close().get() == std::vector(accumulator::size, 5050);
    std::puts(right ? "100 steps, one event variable" : "wrong result");
    return right ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
