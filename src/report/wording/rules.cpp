#include "report/wording/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace cleat::report {
namespace {

std::vector<Rule> parse_manual() {
    std::istringstream manual(
#include "rules_manual.inc"
    );
    std::vector<Rule> rules;
    for (std::string line; std::getline(manual, line);) {
        if (line.starts_with("## ")) {
            rules.push_back({.name = line.substr(3)});
        } else if (!rules.empty()) {
            Rule& rule = rules.back();
            if (rule.summary.empty()) rule.summary = line;
            if (!rule.summary.empty()) rule.text += line + '\n';
        }
    }
    for (Rule& rule : rules) rule.text.erase(rule.text.find_last_not_of('\n') + 1);
    return rules;
}

}  // namespace

const std::vector<Rule>& all_rules() {
    static const std::vector<Rule> rules = parse_manual();
    return rules;
}

const Rule* find_rule(std::string_view name) {
    const auto found = std::ranges::find(all_rules(), name, &Rule::name);
    return found == all_rules().end() ? nullptr : &*found;
}

const Rule& rule_named(std::string_view name) {
    if (const Rule* rule = find_rule(name)) return *rule;
    throw std::runtime_error(fmt::format("unknown rule '{}'; `cleat explain` lists the rules", name));
}

}  // namespace cleat::report
