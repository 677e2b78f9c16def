#include "platform/debugger.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string_view>

namespace cleat::platform {

bool has_debugger() {
    std::array<char, 1024> status{};
    const int file = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    const bool known = read(file, status.data(), status.size() - 1) > 0;
    close(file);
    return known && std::string_view{status.data()}.find("TracerPid:\t0\n") == std::string_view::npos;
}

void stop_in_debugger() {
    // With no debugger to take it, the signal would end the program.
    if (has_debugger()) std::raise(SIGTRAP);
}

}  // namespace cleat::platform
