// A call and its stack, as plain data.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace cleat::report {

struct Frame {
    std::string function;
    std::string file;
    int line = 0;
    std::string source;        ///< The text of that line.
    std::string module;        ///< The file name of the executable or library.
    std::uint64_t offset = 0;  ///< The address as in that file.
    bool inlined = false;      ///< Into the next frame.
    bool own = false;          ///< The user's code, as opposed to bindings and the system's.
    std::string module_path;
};

struct Site {
    std::string role;
    std::string call;
    std::string label;
    std::uint64_t times = 1;
    std::uint64_t object = 0;   ///< A serial number in the finding's `process`.
    std::uint64_t command = 0;  ///< Likewise.
    std::vector<Frame> stack;   ///< Innermost first.

    /// Its stack is then of a kernel's lines, and it has no call.
    bool is_in_kernel() const { return role == "in-kernel"; }

    /// The frame to show as the site's place. Null only if there is no stack.
    const Frame* headline() const {
        const auto own = std::ranges::find_if(stack, &Frame::own);
        if (own != stack.end()) return &*own;
        return stack.empty() ? nullptr : &stack.front();
    }
};

}  // namespace cleat::report
