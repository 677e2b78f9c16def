#include "command/samples.hpp"
#include "report/formats/json/json.hpp"
#include "report/triage/baseline.hpp"

namespace cleat::test {
namespace {

using protocol::Fault;

Report saved_and_read(const Report& original) {
    return report::parse_report(to_json_text(original), "r.json");
}

Finding call_fault(Fault fault, std::int64_t number) {
    return finding_of({.fault = fault, .count = 1, .numbers = {number}, .call = "clFlush"},
                      {frame_in("main", 5)});
}

std::vector<bool> known_against(const std::vector<Finding>& baseline, const std::vector<Finding>& findings) {
    Report current = report_of(findings);
    mark_known(current, saved_and_read(report_of(baseline)));
    std::vector<bool> known;
    known.reserve(findings.size());
    for (const Finding& finding : current.findings) known.push_back(finding.known);
    return known;
}

TEST(Merge, AddsUpEqualFindingsAndWordsThemAgainEvenFromFiles) {
    Finding other = buffer_leak();
    other.pids = {11};
    other.sites[0].stack[0].offset += 8;
    const Report total =
        report::merge({saved_and_read(report_of({buffer_leak()})), saved_and_read(report_of({other}))});
    EXPECT_EQ(total.calls, 14);
    ASSERT_THAT(total.findings, SizeIs(1));
    EXPECT_EQ(total.findings[0].count, 4);
    EXPECT_THAT(total.findings[0].message, StartsWith("4 buffers (400 bytes)"));
    EXPECT_THAT(total.findings[0].pids, ElementsAre(10, 11));
}

TEST(Merge, KeepsOnlyTheLatestSnapshotOfARun) {
    using End = report::Run::End;
    const auto taken = [](const char* id, std::uint64_t calls, End end = End::running) {
        return saved_and_read({.calls = calls, .runs = {{.end = end, .id = id}}});
    };
    const auto calls_in = [](std::vector<Report> reports) {
        drop_earlier_snapshots(reports);
        return report::merge(std::move(reports)).calls;
    };
    EXPECT_EQ(calls_in({taken("a", 20), taken("a", 10), taken("b", 5), taken("a", 20)}), 25);
    EXPECT_EQ(calls_in({taken("a", 30, End::exit), taken("a", 30)}), 30);
}

TEST(Merge, JoinsFindingsFromOtherCheckouts) {
    Finding other = buffer_leak();
    other.sites[0].stack[0].file.insert(0, "/elsewhere/");
    EXPECT_THAT(report::merge({report_of({buffer_leak()}), report_of({other})}).findings, SizeIs(1));
}

TEST(Merge, KeepsOtherCallersApart) {
    const Finding other = buffer_leak({frame_in("step", 20), frame_in("main", 41)});
    EXPECT_THAT(report::merge({report_of({buffer_leak(), other})}).findings, SizeIs(2));
}

TEST(Merge, TellsPlacesWithoutLinesApartByOffset) {
    const auto leak_at = [](std::uint64_t offset) {
        return buffer_leak({{.module = "app", .offset = offset}});
    };
    EXPECT_THAT(report::merge({report_of({leak_at(1), leak_at(2), leak_at(1)})}).findings, SizeIs(2));
}

TEST(Merge, ErrorCodesTellFindingsApartButAddressesAndRangesDoNot) {
    const Report codes = report_of({call_fault(Fault::failed_call, -5), call_fault(Fault::failed_call, -6)});
    EXPECT_THAT(report::merge({codes}).findings, SizeIs(2));
    const Report addresses =
        report_of({call_fault(Fault::unknown_handle, 0xa0), call_fault(Fault::unknown_handle, 0xb0)});
    EXPECT_THAT(report::merge({addresses}).findings, SizeIs(1));
    const Report ranges = report_of({call_fault(Fault::race, 0), call_fault(Fault::race, 4096)});
    EXPECT_THAT(report::merge({ranges}).findings, SizeIs(1));
}

TEST(Merge, RanksBySeverityThenFaultsThenTheWorstLeaks) {
    const auto make = [](Fault fault, const char* subject, std::uint64_t count) {
        return finding_of({.fault = fault, .count = count, .subject = subject}, {frame_in("main", 5)});
    };
    const Report ranked = report::merge({report_of({
        make(Fault::busy_wait, "advice", 1),
        make(Fault::leak_kept, "context", 1),
        make(Fault::leak, "sampler", 2),
        make(Fault::leak, "kernel", 50),
        make(Fault::leak, "event", 1),
        make(Fault::use_after_release, "queue", 1),
    })});
    std::vector<std::string> subjects;
    subjects.reserve(ranked.findings.size());
    for (const Finding& finding : ranked.findings) subjects.push_back(finding.subject);
    EXPECT_THAT(subjects, ElementsAre("queue", "event", "kernel", "sampler", "context", "advice"));
}

TEST(Baseline, SurvivesMovedLinesAnotherCheckoutAndNewCounts) {
    Finding moved = buffer_leak({frame_in("step", 77, "call( ) ;"), frame_in("main", 99)});
    moved.sites[0].stack[0].file = "/elsewhere/solver.c";
    moved.count = 1000;
    EXPECT_THAT(known_against({buffer_leak()}, {moved}), ElementsAre(true));
}

TEST(Baseline, SurvivesSourceThatIsNotUtf8) {
    const Finding finding = buffer_leak({frame_in("step", 1, "call(); // caf\xe9")});
    EXPECT_THAT(known_against({finding}, {finding}), ElementsAre(true));
}

TEST(Baseline, AnotherLineOrKindIsNew) {
    const Finding other_line = buffer_leak({frame_in("step", 20, "other();"), frame_in("main", 40)});
    EXPECT_THAT(known_against({buffer_leak()}, {other_line}), ElementsAre(false));
    const Finding kept = finding_of(
        {.fault = protocol::Fault::leak_kept, .count = 1, .subject = "buffer", .call = "clCreateBuffer"},
        buffer_leak().sites[0].stack);
    EXPECT_THAT(known_against({kept}, {buffer_leak()}), ElementsAre(false));
}

TEST(Baseline, AGuessKeepsItsKeyWhenItBecomesExact) {
    const Finding guess =
        finding_of({.fault = protocol::Fault::race_guessed, .count = 1}, {frame_in("step", 20)});
    const Finding exact = finding_of({.fault = protocol::Fault::race, .count = 1}, {frame_in("step", 20)});
    EXPECT_THAT(known_against({guess}, {exact}), ElementsAre(true));
    EXPECT_EQ(report::fingerprint(guess), report::fingerprint(exact));
    const Report merged = report::merge({report_of({guess}), report_of({exact})});
    ASSERT_THAT(merged.findings, SizeIs(1));
    EXPECT_EQ(merged.findings[0].message, exact.message);
}

TEST(Baseline, WordingIsNoPartOfTheKey) {
    Finding reworded = buffer_leak();
    reworded.message = reworded.note = reworded.fix = "in other words";
    EXPECT_THAT(known_against({reworded}, {buffer_leak()}), ElementsAre(true));
    EXPECT_THAT(report::merge({report_of({reworded}), report_of({buffer_leak()})}).findings, SizeIs(1));
}

TEST(Baseline, OneMoreCallerIsNewButARenamedOneIsNot) {
    const Finding from_elsewhere = buffer_leak({frame_in("step", 20), frame_in("restart", 60)});
    EXPECT_THAT(known_against({buffer_leak()}, {from_elsewhere, buffer_leak()}), ElementsAre(false, true));
    EXPECT_THAT(known_against({buffer_leak()}, {from_elsewhere}), ElementsAre(true));
}

}  // namespace
}  // namespace cleat::test
