// A finding inside a kernel, in each form of the report.
#include <gmock/gmock.h>

#include <csignal>

#include "stage.hpp"

namespace cleat::test {
namespace {

using testing::HasSubstr;

constexpr int found_errors = 66;
const char* const faulty_line = "out[i] = in[i + shift];";

/// Reads past the end of a buffer, `items` times.
Stage overrun(const std::string& items) {
    return Stage{case_file("small.cl"),
                 {"build", "buffer in 64", "buffer out 4000000", "launch shifted " + items + "/8 in out 16"}};
}

TEST(KernelReports, AMillionBadAccessesAreOneFindingInEachFormat) {
    const Stage stage = overrun("1000000");
    const CheckedRun checked =
        stage.checked({"--sarif", stage.folder / "out.sarif", "--html", stage.folder / "out.html"});
    expect_all_checked(checked);
    ASSERT_EQ(checked.report.at("findings").size(), 1) << checked.outcome.err;
    const nlohmann::json& finding = checked.report["findings"][0];
    EXPECT_EQ(finding.at("count"), 1000000);
    std::vector<std::string> roles;
    for (const auto& site : finding.at("sites")) roles.push_back(site.at("role"));
    EXPECT_THAT(roles, testing::ElementsAre("in-kernel", "enqueued", "created"));
    const nlohmann::json& frame = finding["sites"][0].at("kernel_stack").at(0);
    EXPECT_EQ(frame.at("function"), "shifted");
    EXPECT_EQ(frame.at("line"), 5);
    EXPECT_EQ(frame.at("source"), faulty_line);

    const std::string sarif = read_file(stage.folder / "out.sarif");
    EXPECT_EQ(nlohmann::json::parse(sarif)["runs"][0]["results"].at(0).at("ruleId"), "kernel-out-of-bounds");
    for (const std::string& text : {checked.outcome.err, sarif, read_file(stage.folder / "out.html")}) {
        for (const char* part : {faulty_line, "which has 64 bytes", "work-item ", "main.cpp", "memory.cpp"})
            EXPECT_NE(text.find(part), std::string::npos) << part << " is not in " << text.substr(0, 80);
    }
}

TEST(KernelReports, SuppressionsAndBaselinesGoByTheKernelsLine) {
    const Stage stage = overrun("8");
    const std::string first = stage.folder.write(
        "first.json",
        stage.checked({"--gen-suppressions=" + (stage.folder / "made.supp").string()}).report.dump());
    // The same fault at other indices, and another kernel that is launched from the same line of the host.
    const CheckedRun more = Stage{case_file("small.cl"),
                                  {"build", "buffer in 32", "buffer out 64", "launch shifted 16/8 in out 100",
                                   "launch spill 1 out 16"}}
                                .checked();
    const std::string second = stage.folder.write("second.json", more.report.dump());
    const auto judge = [](const std::string& option, const std::string& file, const std::string& report) {
        return run({{CLEAT_COMMAND, "report", option, file, report}});
    };

    EXPECT_EQ(run({{CLEAT_COMMAND, "report", first}}).status, found_errors);
    for (const auto& [option, file] : std::vector<std::pair<std::string, std::string>>{
             {"--baseline", first},
             {"--suppressions", stage.folder / "made.supp"},
             {"--suppressions", stage.folder.write("own.supp", "kernel-out-of-bounds function=shifted\n")}}) {
        SCOPED_TRACE(file);
        EXPECT_EQ(judge(option, file, first).status, 0);
        const Outcome rest = judge(option, file, second);
        EXPECT_EQ(rest.status, found_errors);
        EXPECT_THAT(rest.out + rest.err, HasSubstr("part[index] = -1;"));
        EXPECT_THAT(rest.out + rest.err, testing::Not(HasSubstr(faulty_line)));
    }
}

TEST(KernelReports, AMacroIsShownBelowItsUse) {
    EXPECT_THAT(Stage{case_file("faulty/includes.cl")}.checked().outcome.err,
                testing::HasSubstr("through the macro at "));
}

TEST(KernelReports, ACrashNamesTheKernelsThatWereNotAwaited) {
    const CheckedRun checked = Stage{case_file("small.cl"),
                                     {"build", "buffer a 4", "buffer b 4", "launch gather 1 a b", "finish",
                                      "launch spill 1 a 0", "crash"}}
                                   .checked();
    EXPECT_EQ(checked.outcome.status, 128 + SIGKILL);
    EXPECT_THAT(checked.outcome.err, testing::ContainsRegex("running[^\n]*: 'spill'\n"));
    ASSERT_EQ(checked.report.at("kernels").size(), 2);
    for (const auto& kernel : checked.report["kernels"])
        EXPECT_EQ(kernel.value("was_running", false), kernel.at("name") == "spill") << kernel;
}

}  // namespace
}  // namespace cleat::test
