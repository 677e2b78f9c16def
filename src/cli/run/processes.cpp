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
        // "PID (NAME) STATE PARENT ...", where the name may hold anything.
        std::string stat;
        std::getline(std::ifstream(entry.path() / "stat"), stat, '\0');
        std::istringstream fields(stat.substr(stat.rfind(')') + 1));
        char state = 0;
        pid_t parent = 0;
        if (fields >> state >> parent) children.emplace(parent, std::stoi(name));
    }
    return children;
}

}  // namespace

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

bool has_mapped(pid_t pid, std::string_view end_of_path) {
    std::ifstream maps(fmt::format("/proc/{}/maps", pid));
    for (std::string line; std::getline(maps, line);) {
        if (line.ends_with(end_of_path)) return true;
    }
    return false;
}

}  // namespace cleat::cli
