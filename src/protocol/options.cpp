#include "protocol/options.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace cleat::protocol {
namespace {

constexpr std::string_view break_prefix = "break=";
constexpr std::string_view disable_prefix = "disable=";
constexpr std::string_view patience_prefix = "patience=";

constexpr std::array<std::string_view, fault_count> kinds{
#define CLEAT_FAULT(name, kind, ...) kind,
#include "protocol/faults.def"
#undef CLEAT_FAULT
};

bool take_word(Options& options, std::string_view given) {
#define CLEAT_OPTION(member, word) \
    if (given == (word)) return options.member = true;
#include "protocol/options.def"
#undef CLEAT_OPTION
    if (given.starts_with(break_prefix) && given.find_first_not_of("01", break_prefix.size()) == given.npos) {
        options.break_at = FaultSet(std::string(given.substr(break_prefix.size())));
        return true;
    }
    if (given.starts_with(patience_prefix)) {
        double seconds = 0;
        const char* end = std::from_chars(given.begin() + patience_prefix.size(), given.end(), seconds).ptr;
        const bool is_valid = end == given.end() && seconds > 0;
        if (is_valid) options.patience_ns = static_cast<std::uint64_t>(std::min(seconds, 1e9) * 1e9);
        return is_valid;
    }
    // As on the command line, further rules may follow a comma.
    if (!given.starts_with(disable_prefix) && options.unmended.none()) return false;
    const FaultSet named =
        faults_named(given.substr(given.starts_with(disable_prefix) ? disable_prefix.size() : 0));
    options.unmended |= named;
    return named.any();
}

}  // namespace

FaultSet faults_named(std::string_view name) {
    FaultSet faults;
    for (std::size_t code = 0; code < fault_count; ++code)
        faults[code] = name == kinds[code] || name == kinds[code].substr(0, kinds[code].find('.'));
    return faults;
}

Options Options::parse(std::string_view text) {
    Options options;
    while (!text.empty()) {
        const std::string_view given = text.substr(0, text.find(','));
        text.remove_prefix(std::min(given.size() + 1, text.size()));
        if (!given.empty() && !take_word(options, given)) options.unknown_words.emplace_back(given);
    }
    return options;
}

std::string Options::to_string() const {
    std::string text;
#define CLEAT_OPTION(member, word) text += (member) ? word "," : "";
#include "protocol/options.def"
#undef CLEAT_OPTION
    for (std::size_t code = 0; code < fault_count; ++code) {
        if (unmended[code]) text.append(disable_prefix).append(kinds[code]).append(",");
    }
    if (mend) text.append(patience_prefix).append(std::to_string(patience_ns)).append("e-9,");
    if (break_at.any()) text.append(break_prefix).append(break_at.to_string());
    return text;
}

}  // namespace cleat::protocol
