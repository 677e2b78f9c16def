#include "protocol/options.hpp"

#include <algorithm>

namespace cleat::protocol {
namespace {

constexpr std::string_view break_prefix = "break=";

}  // namespace

Options Options::parse(std::string_view text) {
    Options options;
    while (!text.empty()) {
        const std::string_view given = text.substr(0, text.find(','));
        text.remove_prefix(std::min(given.size() + 1, text.size()));
#define CLEAT_OPTION(member, word) options.member |= given == (word);
#include "protocol/options.def"
#undef CLEAT_OPTION
        if (given.starts_with(break_prefix) &&
            given.find_first_not_of("01", break_prefix.size()) == given.npos) {
            options.break_at = FaultSet(std::string(given.substr(break_prefix.size())));
        }
    }
    return options;
}

std::string Options::to_string() const {
    std::string text;
#define CLEAT_OPTION(member, word) text += (member) ? word "," : "";
#include "protocol/options.def"
#undef CLEAT_OPTION
    if (break_at.any()) text.append(break_prefix).append(break_at.to_string());
    return text;
}

}  // namespace cleat::protocol
