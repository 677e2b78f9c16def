// Must not compile, in the way that CASE chooses. With CASE 0 it must, with no warning.
#include <cleat/cleat.hpp>
#include <cleat/scheduler.hpp>

void launch(const cleat::queue& queue, const cleat::kernel<cleat::in<float>, int>& step,
            const cleat::buffer<float>& data) {
#if CASE == 0
    const cleat::scheduler devices{cleat::all_devices(), {.context = {.heap = {.enabled = false}}}};
    devices.split(
        8, [](const cleat::worker&, cleat::interval) {}, [](cleat::interval) {}, {.in_order = false});
    queue.run(step, cleat::range{.global = 8}, data, 1);
    queue.read(data, std::span<float>{}, cleat::rect{.size = {2, 2}});
    queue.run_on_host([](std::span<const float>) {}, cleat::reads(data));
#elif CASE == 1
    queue.run(step, 8, data.as<int>(), 1);
#elif CASE == 2
    queue.run(step, 8, data, 0.5);
#else
    queue.run(step, 8, data);
#endif
}
