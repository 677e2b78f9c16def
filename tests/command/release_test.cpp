// What users stored with a release, or wrote against it, works with this version. Each folder in
// released/ is from one release, and never changes.
#include <nlohmann/json.hpp>

#include "command/cleat_fixture.hpp"

namespace cleat::test {
namespace {

class Released : public CleatFixture, public testing::WithParamInterface<const char*> {
protected:
    static std::string file(const std::string& name) {
        return std::filesystem::path{CLEAT_RELEASED} / GetParam() / name;
    }
};

TEST_P(Released, ReportsOpenWhole) {
    for (const std::string& path : {file("report.json"), file("timeline.json")}) {
        const Outcome outcome = run(cleat({"report", "--json", "-", "--html", "page.html", path}));
        EXPECT_EQ(outcome.status, 66) << outcome.err;
        const auto changes =
            nlohmann::json::diff(nlohmann::json::parse(read_file(path)), nlohmann::json::parse(outcome.out));
        for (const auto& change : changes) EXPECT_EQ(change.at("op"), "add") << change;
    }
}

TEST_P(Released, ReportIsABaselineForANewRun) {
    const Words options{"--baseline", file("report.json")};
    EXPECT_EQ(run(check({subject, "leak", "use-released"}, options)).status, 0);
    EXPECT_THAT(saved().findings, SizeIs(2));
}

// Each finding there has the name of its fault as its detail.
TEST_P(Released, EveryFaultGetsItsKind) {
    const std::map<std::string, protocol::Fault> faults{
#define CLEAT_FAULT(name, ...) {#name, protocol::Fault::name},
#include "protocol/faults.def"
#undef CLEAT_FAULT
    };
    const Report old = report::parse_report(read_file(file("every-fault.json")), "");
    EXPECT_THAT(old.findings, SizeIs(58));
    for (const Finding& finding : old.findings) {
        const report::Wording today = report::word({.fault = faults.at(finding.detail), .numbers = {-54}});
        EXPECT_EQ(finding.kind, today.kind) << finding.message;
        EXPECT_EQ(finding.code, today.code) << finding.message;
    }
}

TEST_P(Released, AReportIsItsOwnBaselineWithNothingNewOrFixed) {
    const Outcome outcome =
        run(cleat({"report", "--baseline", file("every-fault.json"), file("every-fault.json")}));
    EXPECT_THAT(outcome.out, HasSubstr("no new findings"));
    EXPECT_THAT(outcome.out, Not(HasSubstr("fixed")));
}

TEST_P(Released, AlertsKeepTheirFingerprints) {
    run(check({subject, "leak", "use-released"}, {"--sarif", "new.sarif"}));
    const auto sarif = nlohmann::json::parse(read_file(directory / "new.sarif"));
    std::string fingerprints;
    for (const auto& result : sarif["runs"][0]["results"]) {
        fingerprints += result["partialFingerprints"]["cleat/v1"].get<std::string>() + '\n';
        EXPECT_TRUE(result["partialFingerprints"].contains("cleat/v2"));
    }
    EXPECT_EQ(fingerprints, read_file(file("fingerprints.txt")));
}

TEST_P(Released, SuppressionsMatchANewRun) {
    const Words options{"--suppressions", file("suppressions.txt")};
    EXPECT_EQ(run(check({subject, "leak", "use-released"}, options)).status, 0);
    EXPECT_EQ(saved().suppressed, 2);
}

TEST_P(Released, RulesAndOptionsAreStillThere) {
    const std::string offered = run(cleat({"explain"})).out + run(cleat({"check", "--help"})).out;
    std::istringstream words{offered};
    const std::vector<std::string> all{std::istream_iterator<std::string>{words}, {}};
    std::istringstream names{read_file(file("names.txt"))};
    const std::vector<std::string> promised{std::istream_iterator<std::string>{names}, {}};
    EXPECT_THAT(promised, SizeIs(testing::Gt(24)));
    for (const std::string& name : promised)
        EXPECT_THAT(all, testing::Contains(testing::MatchesRegex(name + "([[{=].*)?")));
}

INSTANTIATE_TEST_SUITE_P(All, Released, testing::Values("0.1"));

}  // namespace
}  // namespace cleat::test
