#pragma once

#include "contest.hpp"

/// C = A B, for square matrices in square tiles, each of which is contiguous. A and C are stored by rows of
/// tiles, and B by columns. The clock runs from A and B on the host to C on the host.
struct product_problem {
    /// A work-item makes 4 rows of 8 elements. The first launch for a tile only writes it.
    static constexpr const char* source = R"(
        void multiply(global const float* a, global const float* b, global float* c, bool adds) {
            const size_t size = 8 * get_global_size(0), x = 8 * get_global_id(0), y = 4 * get_global_id(1);
            float8 s0 = 0, s1 = 0, s2 = 0, s3 = 0;
            a += y * size;
            for (size_t k = 0; k < size; ++k) {
                const float8 right = *(global const float8*)(b + k * size + x);
                s0 += a[k] * right;
                s1 += a[size + k] * right;
                s2 += a[2 * size + k] * right;
                s3 += a[3 * size + k] * right;
            }
            global float8* to = (global float8*)(c + y * size + x);
            const size_t row = size / 8;
            if (adds) s0 += to[0], s1 += to[row], s2 += to[2 * row], s3 += to[3 * row];
            to[0] = s0, to[row] = s1, to[2 * row] = s2, to[3 * row] = s3;
        }
        kernel void first(global const float* a, global const float* b, global float* c) { multiply(a, b, c, 0); }
        kernel void later(global const float* a, global const float* b, global float* c) { multiply(a, b, c, 1); })";
    static constexpr std::size_t tiles = 16, group[2] = {8, 8};
    /// Under the budget, C is made in blocks of so many tiles on a side. No larger block leaves room for the
    /// next.
    static constexpr std::size_t block = 8;

    explicit product_problem(std::size_t tile_side);

    std::size_t side;
    std::vector<float> a, b;

    std::size_t tile_size() const { return side * side; }
    std::size_t tile_bytes() const { return tile_size() * sizeof(float); }
    std::size_t offset_of(std::size_t major, std::size_t minor) const {
        return ((major * tiles) + minor) * tile_size();
    }
    /// A quarter of the three matrices.
    std::size_t budget() const { return 3 * tiles * tiles / 4 * tile_bytes(); }

    void launch(cl_command_queue queue, cl_kernel kernel, std::array<cl_mem, 3> tiles_of_abc,
                cl_event* done = nullptr) const {
        set_arguments(kernel, tiles_of_abc[0], tiles_of_abc[1], tiles_of_abc[2]);
        const std::size_t items[] = {side / 8, side / 4};
        require_success(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, items, group, 0, nullptr, done));
    }

    /// Looks at one element of every tile.
    void check(const float* c) const;
};

/// A schedule that keeps to the budget: on the first device alone, and unless that is a GPU on the second and
/// on both.
std::vector<variant> products_on_c_api(const settings& given, const product_problem& problem);
/// None without StarPU.
std::vector<variant> products_on_starpu(const settings& given, const product_problem& problem);
