// Plays each file in cases/faulty and cases/correct. A driver takes long over each kernel, so one kernel has
// many faults, or many look-alikes of faults. A case's further files are in a folder with its name.
#include <gtest/gtest.h>

#include "stage.hpp"

namespace cleat::test {
namespace {

std::vector<std::string> cases_in(const std::string& folder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator{case_file(folder)}) {
        if (entry.path().extension() == ".cl") names.push_back(entry.path().stem());
    }
    std::ranges::sort(names);
    return names;
}

std::vector<std::filesystem::path> with_its_parts(const std::filesystem::path& file) {
    std::vector<std::filesystem::path> files{file};
    std::error_code has_none;
    for (const auto& part : std::filesystem::directory_iterator{file.parent_path() / file.stem(), has_none})
        files.push_back(part.path());
    return files;
}

class FaultyKernels : public testing::TestWithParam<std::string> {};
class CorrectKernels : public testing::TestWithParam<std::string> {};

TEST_P(FaultyKernels, GetTheMarkedFindings) {
    const std::filesystem::path file = case_file("faulty/" + GetParam() + ".cl");
    const CheckedRun checked = Stage{file}.checked();
    if (checked.outcome.status == device_lacks_feature) GTEST_SKIP() << "the device lacks a feature";
    expect_all_checked(checked);
    EXPECT_FALSE(kinds_in(checked).empty());
    expect_marked_findings(checked, with_its_parts(file));
}

TEST_P(CorrectKernels, AreSilentAndGiveTheSameBytes) {
    const Stage stage{case_file("correct/" + GetParam() + ".cl")};
    const CheckedRun checked = stage.checked();
    if (checked.outcome.status == device_lacks_feature) GTEST_SKIP() << "the device lacks a feature";
    expect_all_checked(checked);
    expect_marked_findings(checked, {});
    EXPECT_NE(checked.outcome.out, "");
    EXPECT_EQ(checked.outcome.out, stage.plain().out);
}

std::string case_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Cases, FaultyKernels, testing::ValuesIn(cases_in("faulty")), case_name);
INSTANTIATE_TEST_SUITE_P(Cases, CorrectKernels, testing::ValuesIn(cases_in("correct")), case_name);

}  // namespace
}  // namespace cleat::test
