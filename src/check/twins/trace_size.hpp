// How much of a launch is traced. A trace costs time and memory by its size, whether or not it fills up.
#pragma once

#include "check/kernels/launch.hpp"

namespace cleat::intercept {

struct TraceSize {
    /// 0 for no trace.
    std::uint32_t items = 0;
    std::uint32_t records = 0;
};

/// `longest_seen` is the longest trace of a work-item in earlier launches, or 0.
TraceSize trace_size_for(const twin::Plan& plan, const kernels::Geometry& range, std::uint64_t longest_seen,
                         bool is_full);

/// Where a kernel's data ends, if its largest integer argument counts that: the id that a loop in strides of
/// the range leaves idle first.
std::uint32_t likely_edge(const twin::Plan& plan, const kernels::Launch& launch);

}  // namespace cleat::intercept
