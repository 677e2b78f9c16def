// `cleat check` and `cleat report`: statuses, options and outputs.
#include "command/cleat_fixture.hpp"

namespace cleat::test {
namespace {

class Check : public CleatFixture {
protected:
    int status_of(const Words& program, const Words& options = {}) {
        return run(check(program, options)).status;
    }

    void expect_refusal(const Words& words, int status, const std::string& cause) {
        const Outcome outcome = run(cleat(words));
        EXPECT_EQ(outcome.status, status) << outcome.err;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
        EXPECT_EQ(occurrences(outcome.err, "\n"), 1) << outcome.err;
        EXPECT_EQ(outcome.out, "");
    }
};

TEST_F(Check, CleanProgramGetsOneLineAndLeavesNothingBehind) {
    const Outcome outcome = run(check({CLEAT_WORKLOADS, "threads", "1"}));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, testing::MatchesRegex("cleat: no findings in [0-9]+ OpenCL calls\n"));
    EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST_F(Check, ErrorGivesItsStatusUnlessTheProgramFails) {
    EXPECT_EQ(status_of({subject, "leak"}), 66);
    EXPECT_EQ(status_of({subject, "leak"}, {"--error-exitcode", "9"}), 9);
    EXPECT_EQ(status_of({subject, "leak"}, {"--error-exitcode=0"}), 0);
    EXPECT_EQ(status_of({subject, "leak", "fail"}), 3);
}

TEST_F(Check, WarningFailsOnlyOnRequest) {
    EXPECT_EQ(status_of({subject, "bad-call"}), 0);
    EXPECT_THAT(saved_rules(), ElementsAre("failed-call"));
    EXPECT_EQ(status_of({subject, "bad-call"}, {"--fail-on", "warning"}), 66);
    EXPECT_EQ(status_of({subject, "bad-call"}, {"--fail-on", "advice"}), 66);
}

TEST_F(Check, NoCallsIsLoudAndFailsOnRequest) {
    const Outcome outcome = run(check({"true"}));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("warning: no OpenCL call was seen"));
    EXPECT_EQ(status_of({"true"}, {"--require-calls"}), 66);
    EXPECT_EQ(status_of({subject}, {"--require-calls"}), 0);
}

TEST_F(Check, ShowsEverySiteWithItsSource) {
    const std::string text = run(check({subject, "use-released"})).err;
    EXPECT_THAT(text, StartsWith("error[use-after-release]: "));
    EXPECT_THAT(text,
                HasSubstr("subject.c:" + std::to_string(marked_line("use")) + " in use_released_buffer\n"));
    EXPECT_THAT(text, HasSubstr(std::to_string(marked_line("release")) + " | clReleaseMemObject(buffer);"));
    EXPECT_THAT(text, HasSubstr("= released: clReleaseMemObject"));
}

TEST_F(Check, ShowsTheBuildLog) {
    EXPECT_THAT(run(check({subject, "bad-source"})).err,
                testing::ContainsRegex("\n  \\| [^\n]*no_such_name"));
    EXPECT_THAT(saved().findings.at(0).detail, HasSubstr("no_such_name"));
}

TEST_F(Check, MergesChildProcesses) {
    EXPECT_EQ(status_of({"sh", "-c", R"("$0" leak & "$0" leak; wait)", subject}), 66);
    const Report result = saved();
    EXPECT_THAT(result.processes, SizeIs(2));
    ASSERT_THAT(result.findings, SizeIs(1));
    EXPECT_EQ(result.findings[0].count, 10);
    EXPECT_EQ(result.findings[0].bytes, 1000);
}

TEST_F(Check, ColoursOnlyOnATerminalThatWantsIt) {
    Command leak = check({subject, "leak"});
    EXPECT_THAT(run(leak).err, Not(HasSubstr("\x1b")));
    leak.terminal = true;
    EXPECT_THAT(run(leak).err, HasSubstr("\x1b[1;31merror[leak]"));
    leak.environment["NO_COLOR"] = "1";
    EXPECT_THAT(run(leak).err, StartsWith("error[leak]"));
}

TEST_F(Check, DisabledRulesAreLeftOut) {
    EXPECT_EQ(
        status_of({subject, "leak", "use-released", "bad-call"}, {"--disable", "leak,use-after-release"}), 0);
    EXPECT_THAT(saved_rules(), ElementsAre("failed-call"));
}

TEST_F(Check, GeneratedSuppressionsSilenceThoseFindingsAlone) {
    EXPECT_THAT(run(check({subject, "leak"}, {"--gen-suppressions"})).err,
                EndsWith("\nleak call=clCreateBuffer function=make_buffer file=subject.c headline\n"));
    EXPECT_EQ(status_of({subject, "leak"}, {"--gen-suppressions=known.txt"}), 66);
    EXPECT_EQ(status_of({subject, "leak", "bad-call"}, {"--suppressions", "known.txt"}), 0);
    EXPECT_THAT(saved_rules(), ElementsAre("failed-call"));
    EXPECT_EQ(saved().suppressed, 1);
}

TEST_F(Check, BaselineFailsOnlyOnNewFindingsAndCanBeUpdatedInPlace) {
    EXPECT_EQ(status_of({subject, "leak"}), 66);
    EXPECT_EQ(status_of({subject, "leak"}, {"--baseline", "report.json"}), 0);
    const Outcome outcome = run(check({subject, "leak", "use-released"}, {"--baseline", "report.json"}));
    EXPECT_EQ(outcome.status, 66);
    EXPECT_THAT(outcome.err, HasSubstr("error[use-after-release]"));
    EXPECT_THAT(outcome.err, Not(HasSubstr("error[leak]")));
}

TEST_F(Check, AnOutputOfAnotherFormatDoesNotReplaceAnInput) {
    EXPECT_EQ(status_of({subject, "leak"}), 66);
    EXPECT_EQ(run(cleat({"report", "--html", "./report.json", "report.json"})).status, 125);
    EXPECT_EQ(status_of({subject, "leak"}, {"--baseline", "report.json", "--sarif", "./report.json"}), 125);
    std::filesystem::copy_file(directory / "report.json", directory / "second.json");
    EXPECT_THAT(run(cleat({"report", "--html", "report.json", "second.json"})).err,
                HasSubstr("report.json is a saved report"));
    EXPECT_THAT(saved().findings, SizeIs(1));
}

TEST_F(Check, RelativeSourcesAreFoundAboveTheBinary) {
    std::filesystem::create_directory(directory / "build");
    std::filesystem::copy_file(CLEAT_PROGRAM_SOURCES "/subject.c", directory / "subject.c");
    const std::string compile = "cc -g -ffile-prefix-map=$PWD=. subject.c -o build/mapped -lOpenCL";
    ASSERT_EQ(run({.arguments = {"sh", "-c", compile}, .directory = directory.path()}).status, 0);
    Command command = cleat({"check", "--", "./mapped", "leak"});
    command.directory = directory / "build";
    EXPECT_THAT(run(command).err, HasSubstr("| clCreateBuffer("));
}

TEST_F(Check, ReportMergesFilesNamedByProcessId) {
    Words merge{"report", "--json", "report.json", "--sarif", "-", "--source-root", CLEAT_PROGRAM_SOURCES};
    for (int rank = 0; rank < 2; ++rank) {
        RunningCommand running(cleat({"check", "--json", "r-%p.json", "--", subject, "leak"}));
        running.finish();
        merge.push_back("r-" + std::to_string(running.pid()) + ".json");
    }
    const Outcome outcome = run(cleat(merge));
    EXPECT_EQ(outcome.status, 66);
    EXPECT_THAT(outcome.err, StartsWith("error[leak]: 10 buffers (1000 bytes)"));
    EXPECT_THAT(outcome.out, HasSubstr(R"("uri": "subject.c")"));
    EXPECT_THAT(saved().runs, SizeIs(2));
    EXPECT_THAT(run(cleat({"report", "report.json"})).out, StartsWith("error[leak]: 10 buffers"));
}

TEST_F(Check, BadInputGetsOneLineBeforeTheProgramStarts) {
    directory.write("bad.txt", "leak\nleak main\n");
    directory.write("cut.json", R"({"schema": 1, "fin)");
    const auto refuse_options = [&](Words words, const std::string& cause) {
        words.insert(words.begin(), "check");
        words.insert(words.end(), {"--", "echo", "started"});
        expect_refusal(words, 125, cause);
    };
    refuse_options({"--disable", "leek"}, "unknown rule 'leek'");
    refuse_options({"--suppressions", "bad.txt"}, "bad.txt:2: ");
    refuse_options({"--suppressions", "none.txt"}, "cannot read none.txt: No such file");
    refuse_options({"--suppressions", "."}, "Is a directory");
    refuse_options({"--baseline", "cut.json"}, "cut.json is truncated");
    refuse_options({"--json", "none/r.json"}, "cannot write none/r.json: No such file");
    refuse_options({"--sarif", "."}, "Is a directory");
    refuse_options({"--json", "a", "--sarif", "a"}, "two outputs");
    refuse_options({"--timeout", "0"}, "--timeout");
    refuse_options({"--timeout", "soon"}, "--timeout");
    refuse_options({"--timeout", ""}, "--timeout");
    refuse_options({"--fail-on", "fatal"}, "--fail-on");
    refuse_options({"--error-exitcode", "256"}, "--error-exitcode");
    refuse_options({"--jsn"}, "unknown option --jsn");
    refuse_options({"stray"}, "unexpected argument 'stray'");
    expect_refusal({"check", "--"}, 125, "no program");
    expect_refusal({"check", "--", "no-such-program"}, 127, "cannot run no-such-program: No such file");
    expect_refusal({"check", "--", "./bad.txt"}, 126, "cannot run ./bad.txt: Permission denied");
    expect_refusal({"report", "cut.json"}, 125, "cut.json is truncated");
    expect_refusal({"explain", "leek"}, 125, "unknown rule 'leek'");
    expect_refusal({"chek"}, 125, "chek");
    expect_refusal({}, 125, "no command");
}

TEST_F(Check, ProgramThatCannotStartLeavesOutputsAsTheyWere) {
    const std::string earlier = report::to_json_text(report_of({buffer_leak()}));
    directory.write("report.json", earlier);
    EXPECT_EQ(status_of({"no-such-program"}, {"--sarif", "new.sarif"}), 127);
    EXPECT_EQ(read_file(directory / "report.json"), earlier);
    EXPECT_FALSE(std::filesystem::exists(directory / "new.sarif"));
}

TEST_F(Check, OutputThatFailsLateIsAFailureButSparesTheOthers) {
    const Outcome outcome = run(cleat({"check", "--json", "/dev/full", "--sarif", "r.sarif", "--", "true"}));
    EXPECT_EQ(outcome.status, 125);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write /dev/full: No space left"));
    EXPECT_THAT(read_file(directory / "r.sarif"), HasSubstr("2.1.0"));
}

using Information = CleatFixture;

TEST_F(Information, HelpVersionAndExplain) {
    EXPECT_EQ(run(cleat({"--version"})).out, "cleat " CLEAT_VERSION "\n");
    EXPECT_THAT(run(cleat({"check", "--help"})).out, HasSubstr("--gen-suppressions [=FILE]"));
    const std::string help = run(cleat({"--help"})).out;
    EXPECT_THAT(help, HasSubstr("doctor"));
    EXPECT_THAT(help, Not(HasSubstr("render-journal")));
    EXPECT_THAT(run(cleat({"explain"})).out, testing::ContainsRegex("\nmissing-flush +Progress depends"));
    const std::string section = run(cleat({"explain", "missing-flush"})).out;
    EXPECT_THAT(section, HasSubstr("clFlush(compute);"));
    EXPECT_THAT(section, Not(HasSubstr("blocking-in-callback")));
}

TEST_F(Information, DoctorProvesBothRoutes) {
    const Outcome outcome = run(cleat({"doctor"}));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    for (const char* part :
         {"(has layers)", "pocl.icd: libpocl", "platform  Portable Computing Language", "  device  ",
          "preload   works", "layer     works", "stacks    works", "watching  works", "keys      "}) {
        EXPECT_THAT(outcome.out, HasSubstr(part));
    }
}

TEST_F(Information, DoctorNamesADriverThatDoesNotLoad) {
    directory.write("broken.icd", "libno-such-driver.so\n");
    Command doctor = cleat({"doctor"});
    doctor.environment["OCL_ICD_VENDORS"] = directory.path();
    const Outcome outcome = run(doctor);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("broken.icd: does not load: libno-such-driver.so"));
    EXPECT_THAT(outcome.err, HasSubstr("no OpenCL device"));
}

TEST_F(Information, DoctorRunsWithoutALoader) {
    directory.write("libOpenCL.so.1", "");
    Command doctor = cleat({"doctor"});
    doctor.environment["LD_LIBRARY_PATH"] = directory.path();
    const Outcome outcome = run(doctor);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("no OpenCL loader"));
}

TEST_F(Information, DemoHasItsTwoFaults) {
    EXPECT_EQ(run(check({CLEAT_DEMO})).out, "temperature after 100 steps: 50\n");
    EXPECT_THAT(saved_rules(), ElementsAre("missing-flush", "leak"));
    EXPECT_EQ(saved().findings.at(1).count, 99);
}

}  // namespace
}  // namespace cleat::test
