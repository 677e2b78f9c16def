// What is new, what is fixed, and whose it is.
#include <nlohmann/json.hpp>

#include "command/cleat_fixture.hpp"
#include "report/formats/json/baseline_json.hpp"
#include "report/formats/json/json.hpp"
#include "report/formats/text.hpp"
#include "report/triage/baseline.hpp"
#include "report/triage/ownership.hpp"

namespace cleat::test {
namespace {

Finding leak_by_way_of(const std::string& function, int line) {
    return buffer_leak(
        {frame_in("make", 20), frame_in("helper", 30), frame_in(function, line), frame_in("main", line + 1)});
}

TEST(FaultyLines, StandOnceWithTheirCallersBeneath) {
    const Report report = report_of(
        {leak_by_way_of("load", 40), buffer_leak({frame_in("other", 7)}), leak_by_way_of("step", 50)});
    const std::string text = to_text(report, {.directory = "/project/src"});
    EXPECT_THAT(text, StartsWith(R"(error[leak]: 4 buffers (400 bytes) were never released
  --> solver.c:20 in make
   20 | call();
      = created: clCreateBuffer
        called from solver.c:30 in helper
        called from solver.c:40 in load: 2 buffers
          called from solver.c:41 in main
        called from solver.c:50 in step: 2 buffers
          called from solver.c:51 in main
  fix: )"));
    EXPECT_THAT(text, EndsWith("cleat: 2 errors in 7 OpenCL calls; 3 counting each caller\n"));
}

TEST(FaultyLines, LeaveOutKnownCallersAndKeepOtherFaultsApart) {
    Report report =
        report_of({leak_by_way_of("load", 40), leak_by_way_of("step", 50), leak_by_way_of("step", 60)});
    report.findings[0].known = true;
    report.findings[2].kind = "leak.retained";
    const std::string text = to_text(report, {});
    EXPECT_THAT(text, Not(HasSubstr("load")));
    EXPECT_EQ(occurrences(text, "error[leak]: 2 buffers"), 2);
}

TEST(SmallBaseline, IsTheSameWhateverTheOrderLinesCountsAndCheckout) {
    Finding moved = leak_by_way_of("load", 77);
    moved.count = 1000;
    moved.pids = {99};
    moved.sites[0].stack[0].file = "/elsewhere/solver.c";
    EXPECT_EQ(to_baseline_text(report_of({leak_by_way_of("load", 40), leak_by_way_of("step", 50)})),
              to_baseline_text(report_of({leak_by_way_of("step", 50), moved})));
}

TEST(SmallBaseline, TellsCallersApart) {
    Finding with_history = leak_by_way_of("step", 50);
    with_history.sites.push_back({.role = "retained", .stack = {frame_in("share", 9)}});
    const Report baseline =
        report::parse_small_baseline(to_baseline_text(report_of({with_history})), "b").value();
    Report current = report_of({leak_by_way_of("load", 40), with_history});
    EXPECT_THAT(mark_known(current, baseline), IsEmpty());
    EXPECT_FALSE(current.findings[0].known);
    EXPECT_TRUE(current.findings[1].known);
}

TEST(SmallBaseline, OutlastsAChangeOfOwnCode) {
    const Report own = report_of({leak_by_way_of("load", 40)});
    Report vendored = own;
    vendored.findings[0].sites[0].stack[0].own = false;
    for (auto [before, now] : {std::pair{own, vendored}, std::pair{vendored, own}}) {
        const Report baseline = report::parse_small_baseline(to_baseline_text(before), "b").value();
        EXPECT_THAT(mark_known(now, baseline), IsEmpty());
        EXPECT_TRUE(now.findings[0].known);
    }
}

TEST(SmallBaseline, WhatACloserLookFoundIsNotJudgedByASample) {
    for (const auto& [rule, option] :
         {std::pair{"kernel-race", "--kernels full"}, std::pair{"host-race", "--guard-host"}}) {
        Report sampled = report_of({buffer_leak()});
        sampled.findings[0].kind = sampled.findings[0].rule = rule;
        sampled.runs = {{.id = "a"}};
        Report close = sampled;
        note_closer_looks(close, close.runs[0].closer_looks = {option});
        close = report::parse_report(to_json_text(close), "r");
        const Report baseline = report::parse_small_baseline(to_baseline_text(close), "b").value();
        EXPECT_FALSE(could_have_found(sampled, baseline, baseline.findings.at(0)));
        EXPECT_TRUE(could_have_found(close, baseline, baseline.findings.at(0)));
        EXPECT_TRUE(could_have_found(sampled, sampled, sampled.findings.at(0)));
        mark_known(sampled, baseline);
        EXPECT_EQ(to_baseline_text(sampled), to_baseline_text(close)) << "a lucky sample keeps the mark";
    }
}

TEST(SmallBaseline, ADamagedOneNamesItsField) {
    EXPECT_THAT(message_thrown_by([] {
                    report::parse_small_baseline(
                        R"({"schema": 1, "baseline": [{"kind": "leak.kept", "at": [["a"]]}]})", "b");
                }),
                HasSubstr("b is not a cleat baseline: .baseline[0].at[0] should be"));
}

class Baselines : public CleatFixture {
protected:
    Outcome check_against(Words modes, Words options = {}) {
        modes.insert(modes.begin(), subject);
        options.insert(options.end(), {"--baseline", "b.json"});
        return run(check(modes, options));
    }
    void SetUp() override { run(check({subject, "leak", "use-released"}, {"--save-baseline", "b.json"})); }
    std::string baseline() const { return read_file(directory / "b.json"); }
};

TEST_F(Baselines, ASavedOneIsSmallStableAndKeptUpToDate) {
    const std::string first = baseline();
    EXPECT_LT(first.size(), 1000) << first;
    EXPECT_EQ(check_against({"use-released", "leak"}, {"--save-baseline", "b.json"}).status, 0);
    EXPECT_EQ(baseline(), first);

    std::string as_saved_on_windows = "\xef\xbb\xbf";
    for (const char byte : first) as_saved_on_windows += byte == '\n' ? "\r\n" : std::string(1, byte);
    directory.write("b.json", as_saved_on_windows);
    run(cleat({"check", "--baseline", "b.json", "--json", "b.json", "--", subject, "leak", "fail"}));
    EXPECT_EQ(baseline(), first);
    EXPECT_THAT(run(check({subject, "fail"}, {"--save-baseline", "b.json"})).err,
                HasSubstr("stays as it was"));
    EXPECT_EQ(baseline(), first);
    check_against({"leak"}, {"--save-baseline", "b.json"});
    EXPECT_EQ(occurrences(baseline(), "\"kind\""), 1);
    EXPECT_THAT(run(cleat({"report", "b.json"})).err, HasSubstr("is a baseline"));
}

TEST_F(Baselines, FixedEntriesAreReported) {
    const Outcome outcome = check_against({"leak"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err,
                HasSubstr("fixed[use-after-release]: clRetainMemObject at subject.c in use_released_buffer"));
    EXPECT_THAT(outcome.err, HasSubstr("1 in the baseline; 1 fixed"));
    EXPECT_EQ(nlohmann::json::parse(read_file(directory / "report.json"))["fixed"][0]["kind"],
              "use-after-release.use");
}

TEST_F(Baselines, WhatWasNotLookedForIsNotFixed) {
    directory.write("s", "use-after-release\n");
    EXPECT_THAT(check_against({"leak", "fail"}).err, Not(HasSubstr("fixed")));
    EXPECT_THAT(check_against({"leak"}, {"--disable", "use-after-release"}).err, Not(HasSubstr("fixed")));
    EXPECT_THAT(check_against({"leak", "use-released"}, {"--suppressions", "s"}).err,
                Not(HasSubstr("fixed")));

    std::string with_kernels = baseline();
    directory.write("b.json", with_kernels.replace(with_kernels.find("false"), 5, "true"));
    EXPECT_THAT(check_against({}, {"--save-baseline", "b.json"}).err, Not(HasSubstr("fixed")));
    EXPECT_EQ(baseline(), with_kernels);
}

TEST_F(Baselines, OneOfTheFirstReleaseShowsWhatIsFixedAndBecomesSmall) {
    const std::string small = baseline();
    directory.write("b.json", read_file(CLEAT_RELEASED "/0.1/report.json"));
    EXPECT_THAT(check_against({"leak"}).err, HasSubstr("fixed[use-after-release]"));
    EXPECT_EQ(check_against({"leak", "use-released"}, {"--save-baseline", "b.json"}).status, 0);
    EXPECT_EQ(baseline(), small);
}

std::string headline_with(const Words& own, const Words& not_own) {
    const auto frame = [](const char* function, const char* file, const std::string& module, bool is_own) {
        return Frame{.function = function,
                     .file = file,
                     .line = 1,
                     .module = module.substr(module.rfind('/') + 1),
                     .own = is_own,
                     .module_path = module};
    };
    Report report = report_of({buffer_leak(
        {frame("cl::Buffer::Buffer", "/build/fx/include/CL/opencl.hpp", "/usr/lib/libfx.so.2", false),
         frame("fx_blur", "/build/fx/blur.cpp", "/usr/lib/libfx.so.2", false),
         frame("patched", "/project/third_party/blas/local/patch.c", "/project/build/libblas.so", true),
         frame("gemm", "/project/third_party/blas/gemm.c", "/project/build/libblas.so", true),
         frame("main", "/project/src/main.c", "/project/build/app", true)})});
    report::Ownership(own, not_own).apply(report);
    return report.findings[0].sites[0].headline()->function;
}

TEST(OwnCode, HeadlinesFollowPathsAndModules) {
    EXPECT_EQ(headline_with({}, {}), "patched");
    for (const char* pattern :
         {"libfx.so", "libfx*", "/usr/lib/libfx.so.2", "/usr/lib", "/build/fx/", "fx", "blur.cpp"})
        EXPECT_EQ(headline_with({pattern}, {}), "fx_blur") << pattern;
    for (const char* pattern :
         {"third_party", "./third_party/", "third_party/*", "/project/third_party", "libblas.so"})
        EXPECT_EQ(headline_with({}, {pattern}), "main") << pattern;
    EXPECT_EQ(headline_with({}, {"party", "/third_party"}), "patched");
    EXPECT_EQ(headline_with({"blas/gemm.c"}, {"third_party"}), "gemm");
    EXPECT_EQ(headline_with({"/project"}, {"third_party"}), "main");
    EXPECT_EQ(headline_with({"opencl.hpp"}, {}), "cl::Buffer::Buffer");
}

TEST_F(Baselines, OwnCodeIsChosenInARunOrInASavedReport) {
    const Outcome disowned = run(check({subject, "leak"}, {"--not-own", "subject.c", "--own", "absent"}));
    EXPECT_THAT(disowned.err, HasSubstr("--own absent matched no frame"));
    EXPECT_FALSE(saved().findings.at(0).sites.at(0).headline()->own);
    run(cleat({"report", "--own", subject, "--json", "again.json", "report.json"}));
    EXPECT_TRUE(saved("again.json").findings.at(0).sites.at(0).headline()->own);
    EXPECT_THAT(run(check({"true"}, {"--own", ""})).err, HasSubstr("--own needs a path or a module"));
}

}  // namespace
}  // namespace cleat::test
