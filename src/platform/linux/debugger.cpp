#include "platform/debugger.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string_view>

namespace cleat::platform {

void stop_in_debugger() {
    std::array<char, 1024> status{};
    const int file = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    const bool known = read(file, status.data(), status.size() - 1) > 0;
    close(file);
    // With no debugger to take it, the signal would end the program.
    if (known && std::string_view{status.data()}.find("TracerPid:\t0\n") == std::string_view::npos)
        std::raise(SIGTRAP);
}

}  // namespace cleat::platform
