#pragma once

#include "contest.hpp"

/// A grid whose rows are in two bands, one for each device. The first and the last row never change.
struct stencil_problem {
    /// It writes the rows of `to` from `first` on. `from` begins with the row above them.
    static constexpr const char* source = R"(
        kernel void diffuse(global const uint* from, global uint* to, uint first) {
            const size_t width = get_global_size(0), x = get_global_id(0), y = get_global_id(1);
            global const uint* row = from + (y + 1) * width;
            const uint around = row[x + 1] + (row - 1)[x] + (row - width)[x] + (row + width)[x];
            to[(first + y) * width + x] = (4 * row[x] + around) / 8;
        })";
    static constexpr std::size_t group[2] = {256, 1}, steps = 200;

    std::size_t width;
    /// Of each band, without the rows above and below.
    std::array<std::size_t, 2> rows;
    std::vector<cl_uint> start, expected;

    std::size_t row_bytes() const { return width * sizeof(cl_uint); }
    /// Where a band begins in the grid, with the row above it, and its elements with both of those rows.
    std::size_t offset_of(std::size_t band) const { return band * rows[0] * width; }
    std::size_t size_of(std::size_t band) const { return (rows[band] + 2) * width; }
    /// Within a band: the bytes at which its neighbour's row is, and its own row that the neighbour needs.
    std::size_t halo_of(std::size_t band) const { return (band == 0 ? rows[0] + 1 : 0) * row_bytes(); }
    std::size_t edge_of(std::size_t band) const { return (band == 0 ? rows[0] : 1) * row_bytes(); }

    void launch(cl_command_queue queue, cl_kernel diffuse, std::size_t band, cl_mem from, cl_mem to) const {
        set_arguments(diffuse, from, to, cl_uint{1});
        const std::size_t items[] = {width, rows[band]};
        require_success(
            clEnqueueNDRangeKernel(queue, diffuse, 2, nullptr, items, group, 0, nullptr, nullptr));
    }

    /// `values` has a band with the rows above and below.
    void check_band(std::size_t band, const cl_uint* values) const {
        require_right(
            std::equal(values + width, values + size_of(band) - width, &expected[offset_of(band) + width]));
    }
};

/// None without StarPU.
std::vector<variant> stencils_on_starpu(const settings& given, const stencil_problem& problem);
