// One queue consumes what another produces. In the C API that takes an event, a wait list, a release,
// and a flush of the first queue that is easy to forget. Here the order follows from the buffers.
#include <cleat/cleat.hpp>

#include <cstdio>

using cleat::in, cleat::out;

int main() try {
    const cleat::context ctx{cleat::best_device()};
    const cleat::queue copy{ctx};
    const cleat::queue compute{ctx};
    const cleat::program program = ctx.build(R"(
        kernel void square(global const int* from, global int* to) {
            size_t i = get_global_id(0);
            to[i] = from[i] * from[i];
        })");
    const auto square = program.kernel<in<int>, out<int>>("square");

    const auto numbers = copy.upload(std::vector{1, 2, 3, 4});
    const auto squares = compute.alloc<int>(numbers.size());
    compute.run(square, numbers.size(), numbers, squares);
    copy.fill(numbers, 0);  // waits until the kernel has read them

    const bool right = copy.download(squares).get() == std::vector{1, 4, 9, 16};
    std::puts(right ? "two queues, in order" : "wrong result");
    return right ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
