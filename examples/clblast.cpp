// Another library's call between cleat's commands. It is told what the call reads and writes, orders
// it against other queues, and takes care of the event that it makes.
#include <cleat/cleat.hpp>

#include <clblast_c.h>

#include <cstdio>

int main() try {
    constexpr std::size_t n = 1000;
    const cleat::context ctx{cleat::best_device()};
    const cleat::queue copy{ctx};
    const cleat::queue compute{ctx};

    const auto x = copy.upload(std::vector(n, 2.0F));
    const auto y = copy.upload(std::vector(n, 1.0F));
    compute.foreign({cleat::reads(x), cleat::updates(y)}, [=](cl_command_queue queue, cl_event* event) {
        return CLBlastSaxpy(n, 3.0F, x.native(), 0, 1, y.native(), 0, 1, &queue, event);
    });

    const bool right = copy.download(y).get() == std::vector(n, 7.0F);
    std::puts(right ? "y = 3x + y, by CLBlast" : "wrong result");
    CLBlastClearCache();
    return right ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
