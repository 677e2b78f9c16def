// The product under a budget, scheduled by hand. A block of C stays on the device while columns of A and rows
// of B stream through a ring of buffers. Uploads, kernels and downloads have a queue each, and host memory is
// pinned.
#include <atomic>
#include <thread>

#include "product.hpp"

namespace {

constexpr std::size_t block_side = product_problem::block,
                      blocks_per_side = product_problem::tiles / block_side;

struct host_matrices {
    cleat::host_array<float> a, b, c;
};

class raw_multiplier {
public:
    raw_multiplier(const cleat::device& device, const product_problem& problem)
        : problem_(problem), ctx_(device) {
        std::size_t bytes = 0;
        const auto allocate = [&](slot& one, std::size_t tiles) {
            while (one.tiles.size() < tiles) one.tiles.push_back(raw_buffer(ctx_, problem.tile_bytes()));
            bytes += tiles * problem.tile_bytes();
        };
        for (slot& one : panels_) allocate(one, 2 * block_side);
        for (slot& one : blocks_) allocate(one, block_side * block_side);
        require_right(bytes <= problem.budget());
    }

    const cleat::context& context() const { return ctx_; }

    /// Takes blocks until none is left. If they are shared, it takes the next only when one is nearly done.
    void work(host_matrices& host, std::atomic<std::size_t>& next_block, bool is_shared) {
        for (std::size_t turn = 0, index = 0; (index = next_block++) < blocks_per_side * blocks_per_side;
             ++turn) {
            make_block(host, index / blocks_per_side * block_side, index % blocks_per_side * block_side,
                       blocks_[turn % blocks_.size()]);
            cl_event nearly_done = panels_.front().free.get();
            if (is_shared) require_success(clWaitForEvents(1, &nearly_done));
        }
        queues_[2].finish();
    }

private:
    struct slot {
        std::vector<cleat::owned<cl_mem>> tiles;
        /// Ends when the tiles may be overwritten.
        cleat::owned<cl_event> free;
    };

    static void follow(cl_command_queue queue, const cleat::owned<cl_event>& earlier) {
        cl_event raw = earlier.get();
        if (raw) require_success(clEnqueueBarrierWithWaitList(queue, 1, &raw, nullptr));
    }

    static cleat::owned<cl_event> mark(cl_command_queue queue) {
        cl_event raw = nullptr;
        require_success(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &raw));
        require_success(clFlush(queue));
        return cleat::adopt(raw);
    }

    void make_block(host_matrices& host, std::size_t top, std::size_t left, slot& block) {
        const std::size_t bytes = problem_.tile_bytes();
        follow(compute_, block.free);
        for (std::size_t k = 0; k < product_problem::tiles; ++k) {
            slot& panel = panels_[k % panels_.size()];
            follow(up_, panel.free);
            for (std::size_t n = 0; n < 2 * block_side; ++n) {
                const float* tile = n < block_side ? &host.a[problem_.offset_of(top + n, k)]
                                                   : &host.b[problem_.offset_of(left + n - block_side, k)];
                require_success(clEnqueueWriteBuffer(up_, panel.tiles[n].get(), CL_FALSE, 0, bytes, tile, 0,
                                                     nullptr, nullptr));
            }
            follow(compute_, mark(up_));
            for (std::size_t n = 0; n < block.tiles.size(); ++n) {
                problem_.launch(compute_, k == 0 ? first_.get() : later_.get(),
                                {panel.tiles[n / block_side].get(),
                                 panel.tiles[block_side + (n % block_side)].get(), block.tiles[n].get()});
            }
            panel.free = mark(compute_);
        }
        follow(down_, mark(compute_));
        for (std::size_t n = 0; n < block.tiles.size(); ++n) {
            float* tile = &host.c[problem_.offset_of(top + (n / block_side), left + (n % block_side))];
            require_success(clEnqueueReadBuffer(down_, block.tiles[n].get(), CL_FALSE, 0, bytes, tile, 0,
                                                nullptr, nullptr));
        }
        block.free = mark(down_);
    }

    const product_problem& problem_;
    const cleat::context ctx_;
    const cleat::program program_ = ctx_.build(product_problem::source);
    const cleat::owned<cl_kernel> first_ = cleat::adopt(clCreateKernel(program_.native(), "first", nullptr)),
                                  later_ = cleat::adopt(clCreateKernel(program_.native(), "later", nullptr));
    const std::array<cleat::queue, 3> queues_{cleat::queue{ctx_}, cleat::queue{ctx_}, cleat::queue{ctx_}};
    cl_command_queue up_ = queues_[0].native(), compute_ = queues_[1].native(), down_ = queues_[2].native();
    std::array<slot, 4> panels_;
    std::array<slot, 2> blocks_;
};

}  // namespace

std::vector<variant> products_on_c_api(const settings& given, const product_problem& problem) {
    const auto first = std::make_shared<raw_multiplier>(given.devices[0], problem);
    const auto second = std::make_shared<raw_multiplier>(given.devices[1], problem);
    const auto pinned = [&] { return cleat::host_array<float>{first->context(), problem.a.size()}; };
    const auto host = std::make_shared<host_matrices>(host_matrices{pinned(), pinned(), pinned()});
    std::ranges::copy(problem.a, host->a.begin());
    std::ranges::copy(problem.b, host->b.begin());

    const auto on = [&problem, host](const std::vector<std::shared_ptr<raw_multiplier>>& devices) {
        return [&problem, host, devices] {
            std::ranges::fill(host->c, 0.0F);
            std::atomic<std::size_t> next_block = 0;
            const seconds time = time_of([&] {
                std::vector<std::jthread> threads;
                threads.reserve(devices.size());
                for (const auto& one : devices)
                    threads.emplace_back([&] { one->work(*host, next_block, devices.size() > 1); });
            });
            problem.check(host->c.data());
            return time;
        };
    };
    std::vector<variant> all{{"C API, first device", on({first})}};
    // One block would take a CPU far longer than a GPU takes for all.
    if (given.has_gpu()) return all;
    all.push_back({"C API, second device", on({second})});
    all.push_back({"C API, both devices", on({first, second})});
    return all;
}
