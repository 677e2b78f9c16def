#include "cli/run/processes.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <vector>

namespace cleat::cli {
namespace {

std::multimap<pid_t, pid_t> children_by_parent() {
    std::multimap<pid_t, pid_t> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const std::string name = entry.path().filename();
        if (!std::isdigit(static_cast<unsigned char>(name[0]))) continue;
        if (const auto status = status_of_process(std::stoi(name)))
            children.emplace(status->parent, std::stoi(name));
    }
    return children;
}

}  // namespace

std::optional<ProcessStatus> status_of_process(pid_t pid) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    std::string stat;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat, '\0');
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    ProcessStatus status;
    if (fields >> status.state >> status.parent) return status;
    return std::nullopt;
}

std::string variable_of_process(pid_t pid, std::string_view name) {
    const std::string prefix = fmt::format("{}=", name);
    std::ifstream environment(fmt::format("/proc/{}/environ", pid));
    for (std::string entry; std::getline(environment, entry, '\0');) {
        if (entry.starts_with(prefix)) return entry.substr(prefix.size());
    }
    return "";
}

std::set<pid_t> living_descendants(const std::set<pid_t>& excluded) {
    const auto children = children_by_parent();
    std::set<pid_t> found;
    for (std::vector<pid_t> parents{getpid()}; !parents.empty();) {
        const auto [first, last] = children.equal_range(parents.back());
        parents.pop_back();
        for (auto child = first; child != last; ++child) {
            const pid_t pid = child->second;
            if (!excluded.contains(pid) && found.insert(pid).second) parents.push_back(pid);
        }
    }
    return found;
}

bool has_mapped(pid_t pid, ino_t inode, std::string_view name) {
    const std::string inode_field = fmt::format(" {} ", inode);
    // The main thread may have ended before the others, and then shows no mappings.
    std::error_code error;
    for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", pid), error), end;
         !error && thread != end; thread.increment(error)) {
        std::ifstream maps(thread->path() / "maps");
        if (!maps && errno == EACCES) return true;
        if (maps.peek() == EOF) continue;
        for (std::string line; std::getline(maps, line);) {
            if (line.find(name) != line.npos && line.find(inode_field) != line.npos) return true;
        }
        // The list breaks off if this thread ends meanwhile.
        if (std::ifstream(thread->path() / "maps").peek() != EOF) return false;
    }
    return false;
}

std::string name_of_process(pid_t pid) {
    std::string name;
    std::getline(std::ifstream(fmt::format("/proc/{}/comm", pid)), name);
    return name;
}

}  // namespace cleat::cli
