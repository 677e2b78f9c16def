#include "cli/run/environment.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "cli/failure.hpp"

namespace cleat::cli {
namespace {

constexpr std::string_view checker_file_name = "libcleat-check.so";
constexpr std::string_view preload_separators = ": ";

// LD_PRELOAD has no quoting, so such a path goes through a link. The link stays after the run: children
// that outlive cleat still have it in their environment.
std::string loadable_path(const std::filesystem::path& library) {
    if (library.native().find_first_of(preload_separators) == std::string::npos) return library;

    const std::string links = fmt::format("/tmp/cleat-links-{}", geteuid());
    if (mkdir(links.c_str(), 0700) != 0 && errno != EEXIST) throw cannot("make", links);
    struct stat status{};
    if (lstat(links.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & 077) != 0) {
        throw Failure(links + " is not a private directory of this user; remove it");
    }
    const std::string link = fmt::format("{}/{:x}", links, std::hash<std::string>{}(library));
    if (symlink(library.parent_path().c_str(), link.c_str()) != 0 && errno != EEXIST)
        throw cannot("make", link);
    return fmt::format("{}/{}", link, checker_file_name);
}

/// `first`, if any, and then `list` without the checker of an enclosing run.
std::string with_checker_first(const std::string& first, std::string_view list, std::string_view separators) {
    std::vector<std::string_view> kept;
    if (!first.empty()) kept.emplace_back(first);
    while (!list.empty()) {
        const std::string_view entry = list.substr(0, list.find_first_of(separators));
        if (!entry.empty() && !entry.ends_with(checker_file_name) && !entry.ends_with("libcleat-mend.so"))
            kept.push_back(entry);
        list.remove_prefix(std::min(entry.size() + 1, list.size()));
    }
    return fmt::format("{}", fmt::join(kept, ":"));
}

}  // namespace

Environment::Environment() {
    for (char** entry = environ; *entry; ++entry) entries_.emplace_back(*entry);
}

std::string Environment::get(std::string_view name) const {
    const std::string prefix = fmt::format("{}=", name);
    const auto found = std::ranges::find_if(entries_, [&](auto& entry) { return entry.starts_with(prefix); });
    return found == entries_.end() ? "" : found->substr(prefix.size());
}

void Environment::set(std::string_view name, std::string_view value) {
    const std::string prefix = fmt::format("{}=", name);
    std::erase_if(entries_, [&](const std::string& entry) { return entry.starts_with(prefix); });
    if (!value.empty()) entries_.push_back(prefix + std::string(value));
}

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path checker_library() {
    auto library = own_executable().parent_path().parent_path() / "lib/cleat" / checker_file_name;
    if (access(library.c_str(), R_OK) != 0) throw cannot("read the checker", library.native());
    return library;
}

Environment checked_environment(const protocol::MailboxAddress& mailbox, const protocol::Options& options,
                                Routes routes) {
    const std::string checker = loadable_path(checker_library());
    Environment environment;
    environment.set("LD_PRELOAD", with_checker_first(routes.preload ? checker : "",
                                                     environment.get("LD_PRELOAD"), preload_separators));
    environment.set("OPENCL_LAYERS",
                    with_checker_first(routes.layer ? checker : "", environment.get("OPENCL_LAYERS"), ":"));
    // Without this, GCC's AddressSanitizer refuses to start behind any preloaded library.
    const std::string asan = environment.get("ASAN_OPTIONS");
    environment.set("ASAN_OPTIONS", asan + (asan.empty() ? "" : ":") + "verify_asan_link_order=0");
    environment.set(protocol::mailbox_variable, mailbox.to_string());
    environment.set(protocol::options_variable, options.to_string());
    return environment;
}

}  // namespace cleat::cli
