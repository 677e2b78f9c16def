#include "check/process/standalone.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "platform/modules.hpp"

namespace cleat::intercept {
namespace {

using namespace platform;

int run_with_input(const std::string& command, int input) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    const char* arguments[] = {command.c_str(), "render-journal", nullptr};
    pid_t child = 0;
    const int error =
        posix_spawn(&child, command.c_str(), &actions, nullptr, const_cast<char**>(arguments), environ);
    posix_spawn_file_actions_destroy(&actions);
    while (error == 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
    return error;
}

}  // namespace

void render_without_launcher(const protocol::Writer& journal) {
    const std::filesystem::path library = path_of(*module_at(reinterpret_cast<const void*>(&run_with_input)));
    const std::string command = (library.parent_path() / CLEAT_COMMAND_FROM_CHECKER).lexically_normal();

    const std::string_view bytes = journal.used_bytes();
    const int input = memfd_create("cleat-journal", MFD_CLOEXEC);
    const bool written = pwrite(input, bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size());
    if (const int error = written ? run_with_input(command, input) : errno) {
        std::fprintf(stderr, "cleat: no report, as %s could not be run: %s\n", command.c_str(),
                     std::strerror(error));
    }
    close(input);
}

}  // namespace cleat::intercept
