// The Python lines behind a call, for programs that use PyOpenCL.
#pragma once

#include <atomic>
#include <string>
#include <vector>

namespace cleat::intercept::python {

struct Line {
    std::string file;
    std::string function;
    int number = 0;
};

inline constinit std::atomic<bool> is_present = false;

/// Looks for an interpreter in the process.
void detect();

inline bool present() { return is_present.load(std::memory_order_acquire); }

bool is_interpreter_code(const void* address);

/// This thread's Python stack, innermost first. Call it outside the checker: it may wait for the
/// interpreter's lock, and the garbage collector may release OpenCL objects meanwhile.
std::vector<Line> current_stack(const void* native_caller);

}  // namespace cleat::intercept::python
