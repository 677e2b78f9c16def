// Each call that scenarios/explained.cpp marks gets the explanation that is written above it.
#include <gmock/gmock.h>

#include <sstream>

#include "checked_run.hpp"

namespace cleat::test {
namespace {

struct Expectations {
    std::string scenario;
    /// By the line of the call.
    std::map<int, std::string> texts;
};

void PrintTo(const Expectations& expectations, std::ostream* out) { *out << expectations.scenario; }

std::vector<Expectations> read_expectations() {
    const std::string family = "(explained, ";
    const std::string mark = "    //: ";
    std::vector<Expectations> all;
    std::istringstream lines{read_file(std::filesystem::path{CLEAT_EXPLAINED})};
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
        if (const std::size_t at = line.find(family); at != std::string::npos) {
            line.erase(0, at + family.size());
            all.push_back({line.substr(0, line.find(','))});
        }
        if (line.starts_with(mark)) all.back().texts[number + 1] = line.substr(mark.size());
    }
    return all;
}

bool is_called_from(const nlohmann::json& finding, int line) {
    return std::ranges::any_of(finding.at("sites").at(0).at("stack"), [&](const nlohmann::json& frame) {
        return frame.at("file") == CLEAT_EXPLAINED && frame.at("line") == line;
    });
}

class Explanations : public testing::TestWithParam<Expectations> {};

TEST_P(Explanations, NameTheConditionAndTheFix) {
    // A twin's launch would take a refusal that is meant for the program's.
    const CheckedRun run = run_checked(
        on_default_driver({CLEAT_SCENARIOS, "explained." + GetParam().scenario}), {"--kernels", "off"});
    const nlohmann::json& findings = run.report.at("findings");
    ASSERT_FALSE(GetParam().texts.empty());
    for (const auto& [line, text] : GetParam().texts) {
        const auto found = std::ranges::find_if(
            findings, [number = line](const auto& one) { return is_called_from(one, number); });
        if (found == findings.end()) {
            ADD_FAILURE_AT(CLEAT_EXPLAINED, line) << "no finding for: " << text;
            continue;
        }
        EXPECT_THAT(found->at("note").dump(), testing::HasSubstr(text));
        EXPECT_THAT(found->at("fix").dump(), testing::Not(testing::HasSubstr("correct the call")));
    }
}

INSTANTIATE_TEST_SUITE_P(FailedCalls, Explanations, testing::ValuesIn(read_expectations()),
                         [](const auto& each) { return each.param.scenario; });

TEST(FailedCalls, ALackOfMemoryNamesTheLinesThatHoldIt) {
    const CheckedRun run = run_checked(on_default_driver({CLEAT_SCENARIOS, "explained.lack_of_memory"}));
    const nlohmann::json& holder = run.report.at("findings").at(0).at("sites").at(1);
    EXPECT_EQ(holder.at("label"), "3 live buffers, 24 MiB");
    EXPECT_THAT(holder.at("stack").dump(), testing::HasSubstr("8 << 20"));
}

}  // namespace
}  // namespace cleat::test
