// Solves a tridiagonal system by conjugate gradients. The step sizes never leave the device, and the host
// looks at the residual of some iterations ago, so the device always has work while the host decides.
#include <cleat/cleat.hpp>

#include <cmath>
#include <cstdio>
#include <deque>

using cleat::in;
using cleat::inout;
using cleat::out;

namespace {

constexpr const char* source = R"(
    // The matrix has 2.05 on its diagonal, and -1 beside it.
    kernel void multiply(global const float* x, global float* product, int size) {
        const int i = get_global_id(0);
        if (i < size) product[i] = 2.05f * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < size ? x[i + 1] : 0);
    }

    // For one group, whose size is a power of two.
    kernel void inner_product(global const float* x, global const float* y, int size, local float* sums, global float* result) {
        const int id = get_local_id(0);
        float sum = 0;
        for (int i = id; i < size; i += get_local_size(0)) sum += x[i] * y[i];
        sums[id] = sum;
        for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id < step) sums[id] += sums[id + step];
        }
        if (id == 0) *result = sums[0];
    }

    // Some iterations run after the solution is found, and must not divide by 0.
    float ratio(float above, float below) { return below > 0 ? above / below : 0; }

    kernel void descend(global float* x, global float* r, global const float* p, global const float* ap,
                        global const float* rr, global const float* pap, int size) {
        const int i = get_global_id(0);
        if (i >= size) return;
        x[i] += ratio(*rr, *pap) * p[i];
        r[i] -= ratio(*rr, *pap) * ap[i];
    }

    kernel void turn(global float* p, global const float* r, global const float* next_rr, global const float* rr, int size) {
        const int i = get_global_id(0);
        if (i < size) p[i] = r[i] + ratio(*next_rr, *rr) * p[i];
    })";

constexpr std::size_t size = 5000;
constexpr std::size_t group = 32;
constexpr std::size_t iterations_ahead = 4;
constexpr int most_iterations = 500;

}  // namespace

int main() try {
    const cleat::context ctx{cleat::best_device()};
    const cleat::queue queue{ctx};
    const cleat::program program = ctx.build(source);
    const auto multiply = program.kernel<in<float>, out<float>, int>("multiply");
    const auto inner_product =
        program.kernel<in<float>, in<float>, int, cleat::local<float>, out<float>>("inner_product");
    const auto descend =
        program.kernel<inout<float>, inout<float>, in<float>, in<float>, in<float>, in<float>, int>(
            "descend");
    const auto turn = program.kernel<inout<float>, in<float>, in<float>, in<float>, int>("turn");

    const cleat::fitted_range all = cleat::fit(size, group);
    const auto dot = [&](const cleat::buffer<float>& left, const cleat::buffer<float>& right) {
        auto result = queue.alloc<float>(1);
        queue.run(inner_product, cleat::range{group, group}, left, right, size, cleat::local<float>{group},
                  result);
        return result;
    };

    // The right-hand side is that of a known solution.
    std::vector<float> solution(size);
    for (std::size_t i = 0; i < size; ++i) solution[i] = static_cast<float>(i % 7);
    const auto x = queue.upload(std::vector<float>(size));
    const auto r = queue.alloc<float>(size);
    const auto p = queue.alloc<float>(size);
    const auto ap = queue.alloc<float>(size);
    queue.run(multiply, all, queue.upload(solution), r, cleat::true_size);
    queue.copy(r, p);

    auto rr = dot(r, r);
    std::deque<cleat::future<float>> residuals;
    int iterations = 0;
    while (++iterations < most_iterations) {
        queue.run(multiply, all, p, ap, cleat::true_size);
        queue.run(descend, all, x, r, p, ap, rr, dot(p, ap), cleat::true_size);
        const auto next_rr = dot(r, r);
        queue.run(turn, all, p, r, next_rr, rr, cleat::true_size);
        rr = next_rr;

        residuals.push_back(queue.download_element(rr, 0));
        if (residuals.size() <= iterations_ahead) continue;
        if (residuals.front().get() < 1e-6F) break;
        residuals.pop_front();
    }

    const std::vector<float> found = queue.download(x).get();
    bool right = iterations < most_iterations;
    for (std::size_t i = 0; i < size; ++i) right = right && std::abs(found[i] - solution[i]) < 1e-2F;
    std::printf("%s after %d iterations\n", right ? "solved" : "wrong result", iterations);
    return right ? 0 : 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
