// Handlers of calls that make and describe queues. For a timeline they switch profiling on, and hide that.
#pragma once

#include "check/api/lifetimes.hpp"

namespace cleat::intercept {

Handler<decltype(clCreateCommandQueue)> create_queue;
Handler<decltype(clCreateCommandQueueWithProperties)> create_queue_with_properties;
Handler<decltype(clSetCommandQueueProperty)> set_queue_property;
Handler<decltype(clGetCommandQueueInfo)> get_queue_info;
Handler<decltype(clGetEventProfilingInfo)> get_profiling_info;

}  // namespace cleat::intercept
