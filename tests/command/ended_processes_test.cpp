#include "cli/run/ended_processes.hpp"

#include "command/samples.hpp"
#include "report/formats/json/json.hpp"
#include "report/formats/text.hpp"

namespace cleat::test {
namespace {

TEST(EndedProcesses, PastTheLimitAreCountedAndLoseNoFinding) {
    cli::EndedProcesses ended;
    for (int pid = 1; pid <= 1500; ++pid) {
        Report report = report_of({buffer_leak({frame_in(pid == 1400 ? "late" : "step", 20)})});
        report.findings[0].pids = {pid};
        report.processes = {{.pid = pid, .unchecked = pid == 1450 ? "of a rare cause" : ""}};
        ended.add(std::move(report));
    }
    const Report all = report::parse_report(to_json_text(ended.merged_with({})), "");
    EXPECT_THAT(all.processes, SizeIs(1002));
    ASSERT_THAT(all.findings, SizeIs(2));
    EXPECT_EQ(all.findings[0].count, 2 * 1499);
    EXPECT_EQ(all.processes.at(all.findings[1].process).pid, 1400);
    const std::string text = to_text(all, {});
    for (const char* part :
         {"seen in 1500 processes", "10500 OpenCL calls of 1500 processes", "of a rare cause"})
        EXPECT_THAT(text, HasSubstr(part));
}

}  // namespace
}  // namespace cleat::test
