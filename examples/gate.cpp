// Work is staged behind a gate, and a buffer that it uses is let go before the gate opens. Behind a
// user event, that is the specification's own example of undefined behaviour.
#include <cleat/cleat.hpp>

#include <cstdio>

int main() try {
    const cleat::context ctx{cleat::best_device()};
    const cleat::queue queue{ctx};
    const auto result = queue.alloc<int>(3);

    const cleat::gate go = queue.hold();
    auto staging = queue.upload(std::vector{1, 2, 3});
    queue.copy(staging, result);
    staging.reset();
    go.open();

    // A gate that is dropped unopened, as on an error path, cancels its commands rather than hang.
    cleat::gate abandoned = queue.hold();
    const auto never = queue.download(result);
    abandoned.reset();
    bool cancelled = false;
    try {
        never.wait();
    } catch (const cleat::error& problem) {
        cancelled = problem.kind() == cleat::errc::cancelled;
    }

    const bool right = cancelled && queue.download(result).get() == std::vector{1, 2, 3};
    std::puts(right ? "one gate opened, one dropped" : "wrong result");
    return right ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
