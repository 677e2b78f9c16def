// cleat-array-bench ROUNDS [launch|stencil|short-stencil|product|budget|copy]...
// It uses the first two devices, with a GPU first. scripts/bench summarizes what it prints.
#include <cstdio>
#include <map>

#include "contest.hpp"

namespace {

seconds median_of(std::vector<seconds> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
}

settings choose(std::size_t rounds) {
    std::vector<cleat::device> all = cleat::all_devices();
    if (all.size() < 2) throw std::runtime_error("two OpenCL devices are needed");
    const auto gpu =
        std::ranges::find_if(all, [](const auto& one) { return one.type() != cleat::device_type::cpu; });
    if (gpu != all.end()) std::iter_swap(all.begin(), gpu);
    for (const cleat::device& one : {all[0], all[1]})
        std::fprintf(stderr, "device: %s (%s)\n", one.name().c_str(), one.platform().version().c_str());
    return {{all[0], all[1]}, rounds};
}

}  // namespace

void compare(const settings& given, const std::string& work, const variant& ours,
             const std::vector<rival>& rivals) {
    std::vector<const variant*> all{&ours};
    for (const rival& other : rivals) {
        for (const variant& one : other.variants) all.push_back(&one);
    }
    std::map<const variant*, std::vector<seconds>> times;
    for (const variant* one : all) one->run();
    std::vector<const variant*> order = all;
    for (std::size_t round = 0; round < given.rounds; ++round) {
        for (const variant* one : order) times[one].push_back(one->run());
        std::ranges::reverse(order);
    }
    for (const variant* one : all)
        std::fprintf(stderr, "%s, %s: %.3f ms\n", work.c_str(), one->name.c_str(),
                     1e3 * median_of(times[one]));

    for (const rival& other : rivals) {
        if (other.variants.empty()) continue;
        const auto best = std::ranges::min_element(
            other.variants, {}, [&](const variant& one) { return median_of(times[&one]); });
        for (std::size_t round = 0; round < given.rounds; ++round)
            std::printf("%s over %s\t%.4f\n", work.c_str(), other.name.c_str(),
                        times[&ours][round] / times[&*best][round]);
    }
    std::fflush(stdout);
}

int main(int argc, char** argv) try {
    const std::map<std::string, void (*)(const settings&)> parts{{"launch", compare_launches},
                                                                 {"stencil", compare_stencils},
                                                                 {"short-stencil", compare_short_stencils},
                                                                 {"product", compare_products},
                                                                 {"budget", compare_products_under_budget},
                                                                 {"copy", compare_copies}};
    const int rounds = argc > 2 ? std::atoi(argv[1]) : 0;
    if (rounds < 1 ||
        !std::all_of(argv + 2, argv + argc, [&](const char* name) { return parts.contains(name); }))
        throw std::runtime_error(
            "usage: cleat-array-bench ROUNDS launch|stencil|short-stencil|product|budget|copy...");
    const settings given = choose(static_cast<std::size_t>(rounds));
    for (int index = 2; index < argc; ++index) parts.at(argv[index])(given);
    return 0;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "cleat-array-bench: %s\n", problem.what());
    return 1;
}
