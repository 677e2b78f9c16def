#pragma once

#include <cleat/scheduler.hpp>

/// Work that is all arithmetic and easy to check: rounds of a linear congruential generator for each element.
class churn {
public:
    /// `rounds` is a multiple of 16, and every piece is a multiple of `group`.
    churn(const cleat::scheduler& devices, cl_uint rounds, std::size_t group)
        : kernels_(devices.prepare(build)),
          group_(group),
          rounds_(rounds),
          offset_(on_host(0)),
          slope_(on_host(1) - offset_) {}

    cleat::future<std::vector<cl_uint>> operator()(const cleat::worker& on, cleat::interval piece) const {
        const auto result = on.queue().alloc<cl_uint>(piece.size());
        on.queue().run(kernels_[on], cleat::range{.global = piece.size(), .local = group_}, result,
                       piece.begin, rounds_, factor, increment);
        return on.queue().download(result);
    }

    /// The rounds are one affine map, so two of its values give all the others.
    cl_uint expected(std::size_t element) const { return static_cast<cl_uint>(element) * slope_ + offset_; }

private:
    using kernel = cleat::kernel<cleat::out<cl_uint>, cl_uint, cl_uint, cl_uint, cl_uint>;
    static constexpr cl_uint factor = 1664525, increment = 1013904223;

    static kernel build(const cleat::context& ctx) {
        constexpr const char* source = R"(
            kernel void churn(global uint* result, uint first, uint rounds, uint factor, uint increment) {
                uint x = first + get_global_id(0);
                for (uint round = 0; round < rounds; round += 16) {  // llvmpipe ends loops at 65535 turns.
                    #pragma unroll
                    for (int step = 0; step < 16; ++step) x = x * factor + increment;
                }
                result[get_global_id(0)] = x;
            })";
        return ctx.build(source).kernel<cleat::out<cl_uint>, cl_uint, cl_uint, cl_uint, cl_uint>("churn");
    }

    cl_uint on_host(cl_uint x) const {
        for (cl_uint round = 0; round < rounds_; ++round) x = x * factor + increment;
        return x;
    }

    cleat::per_device<kernel> kernels_;
    std::size_t group_;
    cl_uint rounds_, offset_, slope_;
};
