#include "include_aliases.hpp"

#include "includes.hpp"
#include "paths.hpp"

#include <random>
#include <ranges>

namespace cleat::detail {

include_aliases::~include_aliases() {
    std::error_code gone;
    for (const auto& [link, directory] : links_) std::filesystem::remove(link, gone);
}

std::string include_aliases::apply(std::string options) {
    const std::vector<include_option> found = include_options(options);
    for (const include_option& option : found | std::views::reverse) {
        const auto directory = path_of(option.directory);
        if (options[option.end - 1] != '"' || !directory) continue;
        // Without a link the driver says which header it lacks, if it needs one at all.
        std::error_code failed;
        auto link = std::filesystem::temp_directory_path(failed) /
                    ("cleat-include-" + std::to_string(std::random_device{}()));
        if (!failed)
            std::filesystem::create_directory_symlink(std::filesystem::absolute(*directory, failed), link,
                                                      failed);
        if (failed) continue;
        options.replace(option.begin, option.end - option.begin, "-I " + text_of(link).value_or(""));
        links_.emplace_back(std::move(link), option.directory);
    }
    return options;
}

std::string include_aliases::undo(std::string log) const {
    for (const auto& [link, directory] : links_) {
        const std::string alias = text_of(link).value_or("");
        for (auto at = log.find(alias); at != log.npos; at = log.find(alias, at + directory.size()))
            log.replace(at, alias.size(), directory);
    }
    return log;
}

}  // namespace cleat::detail
