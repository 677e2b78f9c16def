#include "report/triage/suppressions.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <iomanip>
#include <set>
#include <sstream>
#include <stdexcept>

#include "report/wording/printable.hpp"
#include "report/wording/rules.hpp"

namespace cleat::report {
namespace {

bool matches_pattern(const std::string& pattern, const std::string& text) {
    return pattern.empty() || (!text.empty() && fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0);
}

bool matches_frame(const Suppression& suppression, const Frame& frame) {
    const std::string& module = suppression.module;
    return matches_pattern(suppression.function, frame.function) &&
           (matches_pattern(suppression.file, frame.file) ||
            matches_pattern("*/" + suppression.file, frame.file)) &&
           (matches_pattern(module, frame.module) || matches_pattern(module + ".[0-9]*", frame.module));
}

bool matches_site(const Suppression& suppression, const Site& site) {
    if (!matches_pattern(suppression.call, site.call)) return false;
    if (site.stack.empty()) return matches_frame(suppression, Frame{});
    if (suppression.headline_only) return matches_frame(suppression, *site.headline());
    return std::ranges::any_of(site.stack,
                               [&](const Frame& frame) { return matches_frame(suppression, frame); });
}

std::string& condition_named(Suppression& suppression, const std::string& key) {
    if (key == "call") return suppression.call;
    if (key == "function") return suppression.function;
    if (key == "file") return suppression.file;
    if (key == "module") return suppression.module;
    throw std::runtime_error(
        fmt::format("expected function=, file=, module=, call= or headline, but found '{}'", key));
}

void parse_condition(std::istream& words, Suppression& suppression) {
    const auto at_word_end = [&] { return words.peek() == EOF || std::isspace(words.peek()); };
    std::string key;
    while (!at_word_end() && words.peek() != '=') key += static_cast<char>(words.get());
    if (key == "headline" && at_word_end()) {
        suppression.headline_only = true;
        return;
    }
    std::string& pattern = condition_named(suppression, key);
    if (!pattern.empty()) throw std::runtime_error(key + "= is given twice; use a line for each");
    if (words.get() == '=' && !at_word_end() && !(words >> std::quoted(pattern))) {
        throw std::runtime_error("the closing quote is missing");
    }
    if (pattern.empty()) throw std::runtime_error(fmt::format("expected {}=PATTERN, without spaces", key));
    if (key == "module" && pattern.find('/') != std::string::npos) {
        throw std::runtime_error("module= takes a file name without its directory");
    }
}

std::optional<Suppression> parse_suppression(const std::string& line) {
    if (line.find('\0') != std::string::npos) throw std::runtime_error("this is not UTF-8 text");
    std::istringstream words(line);
    const auto has_more = [&] { return (words >> std::ws).peek() != EOF && words.peek() != '#'; };
    if (!has_more()) return std::nullopt;

    Suppression suppression;
    words >> suppression.rule;
    if (suppression.rule.find_first_of("=:") != std::string::npos) {
        throw std::runtime_error("expected a rule or * and then conditions, as in: leak function=main");
    }
    if (suppression.rule != "*") rule_named(suppression.rule);
    while (has_more()) parse_condition(words, suppression);
    return suppression;
}

std::string exact_condition(std::string_view key, const std::string& text) {
    if (text.empty()) return "";
    const bool is_plain_text = printable(text) == text;
    std::string pattern;
    for (const char byte : text) {
        if (byte == '*' || byte == '?' || byte == '[') {
            pattern += {'[', byte, ']'};
        } else {
            // Not '?': in a saved report, a byte that is not UTF-8 has become three.
            pattern += is_plain_text || std::isprint(static_cast<unsigned char>(byte)) ? byte : '*';
        }
    }
    if (pattern.find_first_of(" \"") == std::string::npos) return fmt::format(" {}={}", key, pattern);
    return fmt::format(" {}={}", key, (std::ostringstream() << std::quoted(pattern)).str());
}

std::string suppression_for(const Finding& finding) {
    std::string line = printable(finding.rule);
    if (finding.sites.empty()) return line;
    const Site& site = finding.sites.front();
    line += exact_condition("call", site.call);
    if (const Frame* frame = site.headline()) {
        line += exact_condition("function", frame->function);
        line += frame->file.empty() ? exact_condition("module", frame->module)
                                    : exact_condition("file", frame->file.substr(frame->file.rfind('/') + 1));
    }
    return line + " headline";
}

}  // namespace

bool Suppression::matches(const Finding& finding) const {
    if (rule != "*" && rule != finding.rule) return false;
    if (finding.sites.empty()) return matches_site(*this, Site{});
    if (headline_only) return matches_site(*this, finding.sites.front());
    return std::ranges::any_of(finding.sites, [&](const Site& site) { return matches_site(*this, site); });
}

std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file_name) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    std::vector<Suppression> suppressions;
    // Without any LF, lines end in CR alone; otherwise a CR is white space.
    const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    std::istringstream lines{std::string(text)};
    int number = 1;
    for (std::string line; std::getline(lines, line, line_end); ++number) {
        if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
        try {
            if (auto suppression = parse_suppression(line)) suppressions.push_back(std::move(*suppression));
        } catch (const std::runtime_error& failure) {
            throw std::runtime_error(fmt::format("{}:{}: {}", file_name, number, failure.what()));
        }
    }
    return suppressions;
}

std::string to_suppressions(const Report& report) {
    std::string text;
    std::set<std::string> written;
    for (const Finding& finding : report.findings) {
        const std::string line = suppression_for(finding);
        if (written.insert(line).second) text += fmt::format("# {}\n{}\n", printable(finding.message), line);
    }
    return text;
}

}  // namespace cleat::report
