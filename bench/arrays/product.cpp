// A tiled matrix product, with the scheduler and arrays.
#include "product.hpp"

// Small integers, so that every order of summing gives the same.
product_problem::product_problem(std::size_t tile_side)
    : side(tile_side), a(offset_of(tiles, 0)), b(a.size()) {
    for (std::size_t index = 0; index < a.size(); ++index) {
        a[index] = static_cast<float>(index % 7);
        b[index] = static_cast<float>(index % 11);
    }
}

void product_problem::check(const float* c) const {
    for (std::size_t tile = 0; tile < tiles * tiles; ++tile) {
        const std::size_t i = tile / tiles, j = tile % tiles, y = tile * 5 % side, x = tile * 3 % side;
        float sum = 0;
        for (std::size_t k = 0; k < tiles * side; ++k) {
            sum += a[offset_of(i, k / side) + (y * side) + (k % side)] *
                   b[offset_of(j, k / side) + (k % side * side) + x];
        }
        require_right(c[offset_of(i, j) + (y * side) + x] == sum);
    }
}

namespace {

using cleat::in, cleat::inout, cleat::out;

class product_on_arrays {
public:
    /// A job makes a square of `block` tiles on a side.
    product_on_arrays(const settings& given, const product_problem& problem, std::size_t block,
                      std::optional<std::size_t> budget)
        : problem_(problem),
          block_(block),
          budget_(budget),
          devices_({given.devices.begin(), given.devices.end()},
                   {.context = {.heap = {.device_budget = budget, .host_budget = std::size_t{2} << 30}}}),
          kernels_(devices_.prepare([&](const cleat::context& ctx) {
              (ctx.device() == given.devices[0] ? first_context_ : second_context_) = ctx;
              const cleat::program program = ctx.build(product_problem::source);
              return kernels{program.kernel<in<float>, in<float>, out<float>>("first"),
                             program.kernel<in<float>, in<float>, inout<float>>("later")};
          })) {}

    seconds run() {
        a_ = pinned_copy(problem_.a);
        b_ = pinned_copy(problem_.b);
        c_ = cleat::array<float>{a_.size()};
        std::ranges::fill(result_, 0.0F);
        std::vector<corner> jobs;
        for (std::size_t i = 0; i < product_problem::tiles; i += block_) {
            for (std::size_t j = 0; j < product_problem::tiles; j += block_) jobs.push_back({i, j});
        }

        const auto work =
            cleat::with_uses([this](corner job) { return uses_of(job); },
                             [this](const cleat::worker& on, corner job) { multiply(on, job); });
        const seconds time = time_of([&] {
            devices_.for_each(jobs, work, [this](corner job) { collect(job); }, {.in_order = false}).wait();
        });
        problem_.check(result_.data());
        for (const cleat::context& ctx : {first_context_, second_context_}) {
            if (ctx.statistics().device.peak_bytes > budget_.value_or(SIZE_MAX))
                throw std::runtime_error("over budget");
        }
        a_ = b_ = c_ = {};
        return time;
    }

private:
    struct kernels {
        cleat::kernel<in<float>, in<float>, out<float>> first;
        cleat::kernel<in<float>, in<float>, inout<float>> later;
    };
    struct corner {
        std::size_t i, j;
    };

    /// The other variants start from pinned memory too.
    cleat::array<float> pinned_copy(const std::vector<float>& values) const {
        cleat::host_array<float> pinned{first_context_, values.size()};
        std::ranges::copy(values, pinned.begin());
        return cleat::array{std::move(pinned)};
    }

    cleat::array<float> tiles_of(const cleat::array<float>& matrix, std::size_t major, std::size_t minor,
                                 std::size_t count = 1) const {
        return matrix.slice(problem_.offset_of(major, minor), count * problem_.tile_size());
    }

    cleat::job_uses uses_of(corner job) const {
        const std::size_t panel = block_ * product_problem::tiles;
        cleat::job_uses uses{reads(tiles_of(a_, job.i, 0, panel)), reads(tiles_of(b_, job.j, 0, panel))};
        for (std::size_t i = job.i; i < job.i + block_; ++i)
            uses.push_back(writes(tiles_of(c_, i, job.j, block_)));
        return uses;
    }

    void multiply(const cleat::worker& on, corner job) const {
        const cleat::queue queue = on.queue();
        const auto& [first, later] = kernels_[on];
        const cleat::range items{{problem_.side / 8, problem_.side / 4},
                                 {product_problem::group[0], product_problem::group[1]}};
        for (std::size_t k = 0; k < product_problem::tiles; ++k) {
            for (std::size_t i = job.i; i < job.i + block_; ++i) {
                for (std::size_t j = job.j; j < job.j + block_; ++j) {
                    const auto a = tiles_of(a_, i, k), b = tiles_of(b_, j, k), c = tiles_of(c_, i, j);
                    k == 0 ? queue.run(first, items, a, b, c) : queue.run(later, items, a, b, c);
                }
            }
        }
    }

    void collect(corner job) {
        for (std::size_t i = job.i; i < job.i + block_; ++i) {
            const std::size_t first = problem_.offset_of(i, job.j);
            c_.read(std::span{result_}.subspan(first, block_ * problem_.tile_size()), first);
        }
    }

    const product_problem& problem_;
    const std::size_t block_;
    const std::optional<std::size_t> budget_;
    cleat::context first_context_, second_context_;
    const cleat::scheduler devices_;
    const cleat::per_device<kernels> kernels_;
    cleat::array<float> a_, b_, c_;
    std::vector<float> result_ = std::vector<float>(problem_.a.size());
};

product_problem problem_for(const settings& given) { return product_problem{given.has_gpu() ? 512U : 128U}; }

}  // namespace

#ifndef CLEAT_HAVE_STARPU
std::vector<variant> products_on_starpu(const settings& /*given*/, const product_problem& /*problem*/) {
    return {};
}
#endif

void compare_products(const settings& given) {
    const product_problem problem = problem_for(given);
    product_on_arrays ours{given, problem, 1, {}};
    compare(given, "product", {"cleat", [&] { return ours.run(); }},
            {{"StarPU", products_on_starpu(given, problem)}});
}

void compare_products_under_budget(const settings& given) {
    const product_problem problem = problem_for(given);
    product_on_arrays ours{given, problem, product_problem::block, problem.budget()};
    compare(given, "product under a budget", {"cleat", [&] { return ours.run(); }},
            {{"the C API", products_on_c_api(given, problem)}});
}
