// A long loop of launches. It makes no events to leak, the queue feeds the device and bounds its own
// backlog, and the wait at the end sleeps.
#include <cleat/cleat.hpp>

#include <chrono>
#include <cstdio>

using cleat::inout;
using namespace std::chrono_literals;

int main() try {
    constexpr std::size_t cells = 64;
    constexpr int steps = 5000;

    const cleat::context ctx{cleat::best_device()};
    const cleat::queue queue{ctx};
    const auto step = ctx.build("kernel void advance(global int* state) { state[get_global_id(0)] += 1; }")
                          .kernel<inout<int>>("advance");

    const auto state = queue.upload(std::vector<int>(cells, 0));
    for (int index = 0; index < steps; ++index) queue.run(step, cells, state);

    const auto result = queue.download(state);
    while (!result.wait_for(1s)) std::puts("still running");

    const bool right = result.get() == std::vector(cells, steps);
    std::puts(right ? "5000 launches, no bookkeeping" : "wrong result");
    return right ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
