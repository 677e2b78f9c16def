// Runs the real command and checker on PoCL, in a directory of the test's own.
#pragma once

#include <sstream>

#include "command/samples.hpp"
#include "report/formats/json/json.hpp"
#include "support/command.hpp"

namespace cleat::test {

using Words = std::vector<std::string>;

inline const std::string cleat_path = CLEAT_COMMAND;
inline const std::string subject = CLEAT_SUBJECT;
inline const std::string recorded_subject = CLEAT_RECORDED_SUBJECT;

/// The number of the line of a test program that ends in "// mark: NAME".
inline int marked_line(const std::string& name, const std::string& program = "subject.c") {
    std::istringstream lines(read_file(std::filesystem::path(CLEAT_PROGRAM_SOURCES) / program));
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
        if (line.ends_with("// mark: " + name)) return number;
    }
    throw std::runtime_error("no line is marked " + name);
}

inline bool passes_line(const report::Site& site, int line) {
    return std::ranges::any_of(site.stack,
                               [&](const Frame& frame) { return frame.own && frame.line == line; });
}

inline int occurrences(const std::string& text, const std::string& part) {
    int count = 0;
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
    return count;
}

class CleatFixture : public testing::Test {
protected:
    Command command(Words words) const {
        return {.arguments = std::move(words),
                .environment = {{"OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd"},
                                {"TMPDIR", scratch.path()},
                                {"NO_COLOR", std::nullopt},
                                {"TERM", "xterm"}},
                .directory = directory.path()};
    }

    Command cleat(Words words) const {
        words.insert(words.begin(), cleat_path);
        return command(std::move(words));
    }

    /// `cleat check`, with the report going where `saved` finds it.
    Command check(const Words& program, const Words& options = {}) const {
        Words words{"check", "--json", "report.json"};
        words.insert(words.end(), options.begin(), options.end());
        words.emplace_back("--");
        words.insert(words.end(), program.begin(), program.end());
        return cleat(std::move(words));
    }

    Report saved(const std::string& name = "report.json") const {
        return report::parse_report(read_file(directory / name), name);
    }

    Words saved_rules() const {
        Words rules;
        for (const Finding& finding : saved().findings) rules.push_back(finding.rule);
        return rules;
    }

    TemporaryDirectory directory;
    TemporaryDirectory scratch;
};

}  // namespace cleat::test
