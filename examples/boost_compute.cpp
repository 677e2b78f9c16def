// Boost.Compute's algorithms on cleat's buffers. foreign() gives them their place in the order.
#include <cleat/cleat.hpp>

#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/sort.hpp>

#include <cstdio>
#include <numeric>

namespace compute = boost::compute;

namespace {

/// The raw buffer may be larger than cleat's, so the range ends at size().
struct device_range {
    explicit device_range(const cleat::buffer<int>& data) : raw(data.native()), size(data.size()) {}

    auto begin() const { return compute::make_buffer_iterator<int>(raw, 0); }
    auto end() const { return compute::make_buffer_iterator<int>(raw, size); }

    compute::buffer raw;
    std::size_t size;
};

}  // namespace

int main() try {
    const cleat::context ctx{cleat::best_device()};
    const cleat::queue queue{ctx};
    const cleat::queue results{ctx};
    const auto scramble =
        ctx.build(
               "kernel void scramble(global int* to) { to[get_global_id(0)] = get_global_id(0) * 37 % 500; }")
            .kernel<cleat::out<int>>("scramble");

    constexpr int count = 500;
    const auto values = queue.alloc<int>(count);
    const auto sums = queue.alloc<int>(count);
    queue.run(scramble, count, values);
    queue.foreign({cleat::updates(values), cleat::writes(sums)},
                  [values, sums](cl_command_queue raw, cl_event*) {
                      compute::command_queue theirs{raw};
                      const device_range from{values};
                      compute::sort(from.begin(), from.end(), theirs);
                      compute::inclusive_scan(from.begin(), from.end(), device_range{sums}.begin(), theirs);
                  });

    std::vector<int> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    const bool right = results.download(sums).get() == expected;
    std::puts(right ? "sorted and summed" : "wrong result");
    return right ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
