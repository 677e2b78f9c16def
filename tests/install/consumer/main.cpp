#include <cleat/cleat.hpp>
#include <cstdio>

int main() {
    cleat::context ctx{cleat::best_device()};
    cleat::queue queue{ctx};
    auto twice = ctx.build("kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }")
                     .kernel<cleat::inout<int>>("twice");
    auto data = queue.upload(std::vector<int>{1, 2, 3});
    queue.run(twice, data.size(), data);
    for (int x : queue.download(data).get()) std::printf("%d ", x);
}
