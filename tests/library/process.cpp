// Cases that need a process of their own: work pending when main() returns, and the driver's environment.
#include <cleat/cleat.hpp>

#include <cstdio>
#include <thread>

namespace {

const cleat::context static_context{cleat::best_device(), {.cache_directory = ""}};

/// Some drivers compile at the first launch, with static objects that are made after the context.
void launch_from_static_context() {
    const auto unique =
        std::to_string(std::chrono::steady_clock::now().time_since_epoch().count() % 1'000'000);
    const auto program = static_context.build("kernel void put(global int* to) { *to = " + unique + "; }");
    static const cleat::queue queue{static_context};
    queue.run(program.kernel<cleat::out<int>>("put"), 1, queue.alloc<int>(1));
}

void continue_with_own_context() {
    const cleat::context ctx{cleat::best_device()};
    const cleat::queue queue{ctx};
    queue.download(queue.upload(std::vector{7})).then([ctx, queue](const std::vector<int>& values) {
        std::this_thread::sleep_for(std::chrono::milliseconds{200});
        queue.download(queue.upload(values)).then([ctx](const std::vector<int>& again) {
            std::printf("saved %d\n", again[0]);
        });
    });
}

/// Both faults lie inside a block that the heap has rounded up, and that its last owner has written.
void misuse_reused_block() {
    const cleat::context ctx{cleat::best_device()};
    const cleat::queue queue{ctx};
    const char* source = "kernel void bump(global int* data) { data[get_global_id(0)] += 1; }";
    ctx.build(source);
    const auto program = ctx.build(source);
    queue.fill(queue.alloc<int>(1024), 1);
    queue.run(program.kernel<cleat::inout<int>>("bump"), 1001, queue.alloc<int>(1000));
    queue.finish();
    std::printf("cached %d, reused %d\n", program.from_cache() ? 1 : 0,
                static_cast<int>(ctx.statistics().device.reused));
    std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
    const std::string name = argc == 2 ? argv[1] : "";
    if (name == "static") {
        launch_from_static_context();
    } else if (name == "continuation") {
        continue_with_own_context();
    } else if (name == "reused-block") {
        misuse_reused_block();
    } else if (name == "build-flags") {
        const cleat::context ctx{cleat::best_device()};
        const cleat::queue queue{ctx};
        const auto result = queue.alloc<int>(1);
        queue.run(ctx.build("kernel void put(global int* to) { *to = FROM_OUTSIDE; }")
                      .kernel<cleat::out<int>>("put"),
                  1, result);
        std::printf("built with %d\n", queue.download_element(result, 0).get());
    } else {
        throw std::runtime_error("usage: library-process static|continuation|reused-block|build-flags");
    }
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
