// Reads suppression files as people type them.
#include <fmt/format.h>

#include <array>
#include <sstream>
#include <stdexcept>

#include "report/triage/suppressions.hpp"
#include "report/wording/rules.hpp"

namespace cleat::report {
namespace {

constexpr std::string_view no_break_space = "\u00a0";

struct Quotes {
    std::string_view open;
    std::string_view close;
};

// Word processors and chat programs curl quotes.
constexpr std::array<Quotes, 7> quote_pairs{{{"\"", "\""},
                                             {"'", "'"},
                                             {"`", "`"},
                                             {"\u201c", "\u201d"},
                                             {"\u201d", "\u201d"},
                                             {"\u201e", "\u201c"},
                                             {"\u2018", "\u2019"}}};

std::string& condition_named(Suppression& suppression, std::string_view key) {
    if (key == "call") return suppression.call;
    if (key == "function") return suppression.function;
    if (key == "file") return suppression.file;
    if (key == "module") return suppression.module;
    throw std::runtime_error(
        fmt::format("expected function=, file=, module=, call= or headline, but found '{}'", key));
}

class LineParser {
public:
    explicit LineParser(std::string_view line) : rest_(line) {}

    std::optional<Suppression> parse() {
        if (rest_.find('\0') != rest_.npos) throw std::runtime_error("this is not UTF-8 text");
        if (!has_more()) return std::nullopt;
        Suppression suppression{.rule = take_word()};
        if (suppression.rule.find_first_of("=:") != std::string::npos) {
            throw std::runtime_error("expected a rule or * and then conditions, as in: leak function=main");
        }
        if (suppression.rule != "*") rule_named(suppression.rule);
        while (has_more()) parse_condition(suppression);
        return suppression;
    }

private:
    static bool starts_with_space(std::string_view text) {
        return text.empty() || std::isspace(static_cast<unsigned char>(text.front()));
    }

    /// The length of the separators at the start of `text` that people type besides spaces.
    static std::size_t loose_separators(std::string_view text) {
        for (std::string_view rest = text;;) {
            if (rest.starts_with(no_break_space)) {
                rest.remove_prefix(no_break_space.size());
            } else if (rest.starts_with(',') || rest.starts_with(';')) {
                rest.remove_prefix(1);
            } else {
                return text.size() - rest.size();
            }
        }
    }

    // Elsewhere those separators are part of a name.
    bool at_word_end(std::string_view word) const {
        if (starts_with_space(rest_)) return true;
        const std::string_view next = rest_.substr(loose_separators(rest_));
        if (next.size() == rest_.size() || word.ends_with("operator")) return false;
        return starts_with_space(next) ||
               std::ranges::any_of(std::array{"call=", "function=", "file=", "module=", "headline", "#"},
                                   [&](const char* start) { return next.starts_with(start); });
    }

    bool has_more() {
        for (rest_.remove_prefix(loose_separators(rest_)); !rest_.empty() && starts_with_space(rest_);
             rest_.remove_prefix(loose_separators(rest_))) {
            rest_.remove_prefix(1);
        }
        return !rest_.empty() && !rest_.starts_with('#');
    }

    bool take(std::string_view prefix) {
        const bool found = rest_.starts_with(prefix);
        if (found) rest_.remove_prefix(prefix.size());
        return found;
    }

    std::string take_word(char end = '\0') {
        std::string word;
        while (!at_word_end(word) && rest_.front() != end) {
            const std::size_t length = std::max<std::size_t>(loose_separators(rest_), 1);
            word += rest_.substr(0, length);
            rest_.remove_prefix(length);
        }
        return word;
    }

    std::string take_value() {
        for (const auto& [open, close] : quote_pairs) {
            // A name may begin with a lone apostrophe.
            const bool quoted = open == "\"" || rest_.find(close, open.size()) != rest_.npos;
            if (!quoted || !take(open)) continue;
            std::string value;
            for (; !take(close); rest_.remove_prefix(1)) {
                take("\\");
                if (rest_.empty()) throw std::runtime_error("the closing quote is missing");
                value += rest_.front();
            }
            return value;
        }
        return take_word();
    }

    void parse_condition(Suppression& suppression) {
        const std::string key = take_word('=');
        if (key == "headline" && !rest_.starts_with('=')) {
            suppression.headline_only = true;
            return;
        }
        std::string& pattern = condition_named(suppression, key);
        if (!pattern.empty()) throw std::runtime_error(key + "= is given twice; use a line for each");
        if (take("=")) pattern = take_value();
        if (pattern.empty())
            throw std::runtime_error(fmt::format("expected {}=PATTERN, without spaces", key));
        if (key == "call" && pattern.ends_with("()") && pattern.size() > 2)
            pattern.resize(pattern.size() - 2);
        if (key == "module" && pattern.find('/') != std::string::npos) {
            throw std::runtime_error("module= takes a file name without its directory");
        }
    }

    std::string_view rest_;
};

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file_name) {
    std::vector<Suppression> suppressions;
    // Without any LF, lines end in CR alone; otherwise a CR is white space.
    const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    std::istringstream lines{std::string(text)};
    int number = 1;
    for (std::string line; std::getline(lines, line, line_end); ++number) {
        if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
        if (line.ends_with('\r')) line.pop_back();
        try {
            if (auto suppression = LineParser(line).parse()) {
                suppression->origin = fmt::format("{}:{}: {}", file_name, number, line);
                suppressions.push_back(std::move(*suppression));
            }
        } catch (const std::runtime_error& failure) {
            throw std::runtime_error(fmt::format("{}:{}: {}", file_name, number, failure.what()));
        }
    }
    return suppressions;
}

}  // namespace cleat::report
