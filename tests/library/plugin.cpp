// A DLL with a static context and scheduler. Windows destroys those after it has killed the other threads.
#include <cleat/cleat.hpp>
#include <cleat/scheduler.hpp>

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
    static cleat::scheduler devices{cleat::all_devices()};
    static const std::vector<int> jobs(1000);
    devices.for_each(
        jobs,
        [](const cleat::worker& on, int job) {
            std::this_thread::sleep_for(std::chrono::milliseconds{50});
            return on.queue().download(on.queue().upload(std::vector{job}));
        },
        [](const std::vector<int>& /*result*/) {});

    static const cleat::context ctx{cleat::best_device()};
    static const cleat::queue queue{ctx};
    static const auto data = queue.upload(std::vector{7});
    queue.mark().then([] {
        std::this_thread::sleep_for(std::chrono::milliseconds{200});
        queue.download(data).then(
            [](const std::vector<int>& values) { std::printf("saved %d\n", values[0]); });
    });
}
