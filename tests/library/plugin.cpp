// A DLL with a static context. Windows destroys that after it has killed the other threads.
#include <cleat/cleat.hpp>

#include <cstdio>
#include <thread>

namespace {

struct farewell {
    ~farewell() {
        std::puts("unloaded");
        std::fflush(stdout);
    }
};

}  // namespace

void leave_work_pending() {
    static const farewell last;
    static const cleat::context ctx{cleat::best_device()};
    static const cleat::queue queue{ctx};
    static const auto data = queue.upload(std::vector{7});
    queue.mark().then([] {
        std::this_thread::sleep_for(std::chrono::milliseconds{200});
        queue.download(data).then(
            [](const std::vector<int>& values) { std::printf("saved %d\n", values[0]); });
    });
}
