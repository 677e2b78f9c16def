// Short launches on an array that is already on the device, beside the same on a buffer.
#include "contest.hpp"

void compare_launches(const settings& given) {
    constexpr std::size_t size = 64;
    constexpr unsigned launches = 2000;
    // Many short runs, since a machine's speed changes from moment to moment.
    const settings often{given.devices, 5 * given.rounds};

    for (const cleat::device& device : given.devices) {
        const cleat::context ctx{device};
        const cleat::queue queue{ctx};
        const auto add =
            ctx.build("kernel void add(global uint* x, uint amount) { x[get_global_id(0)] += amount; }")
                .kernel<cleat::inout<unsigned>, unsigned>("add");
        const auto on = [&](const auto& data) {
            return [&, data] {
                queue.fill(data, 0U).wait();
                const seconds time = time_of([&] {
                    for (unsigned amount = 0; amount < launches; ++amount) queue.run(add, size, data, amount);
                    queue.finish();
                });
                require_right(queue.download(data).get() == std::vector(size, launches * (launches - 1) / 2));
                return time;
            };
        };
        compare(often, device == given.devices[0] ? "launch, first device" : "launch, second device",
                {"array", on(cleat::array<unsigned>{size})},
                {{"a buffer", {{"buffer", on(queue.alloc<unsigned>(size))}}}});
    }
}
