#include "workload.hpp"

#include <cstdio>

int main(int argc, char** argv) try {
    benchmark::SetDefaultTimeUnit(benchmark::kMicrosecond);
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;

    const cleat::device device = cleat::best_device();
    benchmark::AddCustomContext("device", device.name() + " (" + device.platform().name() + ")");
    if (sizeof CLEAT_ABSENT_PEERS > 1) {
        benchmark::AddCustomContext("left out, as the peer is not installed", CLEAT_ABSENT_PEERS);
    }
    bench_context = cleat::context{device};
    benchmark::RunSpecifiedBenchmarks();
    bench_context.reset();
    benchmark::Shutdown();
    return 0;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "cleat-bench: %s\n", problem.what());
    return 1;
}
