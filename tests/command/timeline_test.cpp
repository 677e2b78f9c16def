// Recordings of real programs on real drivers.
#include "command/cleat_fixture.hpp"
#include "command/recorded_samples.hpp"
#include "protocol/recording.hpp"

namespace cleat::test {
namespace {

class Timeline : public CleatFixture {
protected:
    static Command on_rusticl(Command command) {
        command.environment["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors/rusticl.icd";
        command.environment["RUSTICL_ENABLE"] = "llvmpipe";
        return command;
    }

    static std::string marked_place(const std::string& mark) {
        return "recorded.c:" + std::to_string(marked_line(mark, "recorded.c")) + " in pipeline";
    }
};

TEST_F(Timeline, RecordsEachStageOfEachCommand) {
    ASSERT_EQ(run(check({recorded_subject, "pipeline"}, {"--record"})).status, 66);
    const Recording recording = saved().processes.at(0).recording.value();
    ASSERT_THAT(recording.commands, SizeIs(3));
    const auto [fill, bump, read] =
        std::tie(recording.commands[0], recording.commands[1], recording.commands[2]);
    EXPECT_EQ(recording.command_name(1), "bump");
    EXPECT_EQ(recording.sites.at(fill.site).headline()->line, marked_line("fill", "recorded.c"));
    EXPECT_EQ(recording.sites.at(fill.flushed_at).headline()->line, marked_line("flush", "recorded.c"));
    EXPECT_EQ(recording.call(bump.flushed_at), "clEnqueueReadBuffer");
    EXPECT_LE(read.flushed, read.returned);
    for (const Recording::Command& command : recording.commands) {
        EXPECT_LE(command.time, command.flushed);
        EXPECT_LE(command.time, command.started);
        EXPECT_LE(command.started, command.finished);
        EXPECT_LE(command.finished, command.synchronized);
    }
    EXPECT_THAT(recording.holds,
                testing::Contains(testing::FieldsAre(1, testing::_, Recording::Hold::wait_list, 0)));
    for (const auto what : {Recording::Span::wait, Recording::Span::callback, Recording::Span::build}) {
        EXPECT_EQ(std::ranges::count(recording.spans, what, &Recording::Span::what), 1) << what;
    }
}

TEST_F(Timeline, RecordsNothingUnasked) {
    run(check({recorded_subject, "pipeline"}));
    EXPECT_FALSE(saved().has_recording());

    const Outcome trace = run(cleat({"report", "--trace", "t.json", "--history", "report.json"}));
    EXPECT_EQ(trace.status, 125);
    EXPECT_THAT(trace.err, HasSubstr("there is no timeline for --trace"));
    EXPECT_THAT(trace.out, HasSubstr("there are no histories; save the report with `cleat check --record`"));
    EXPECT_THAT(run(cleat({"check", "--record", "--", "true"})).err, HasSubstr("--record needs --json"));
}

TEST_F(Timeline, HistoryIsTheSameOnEveryDriver) {
    const Command command = check({recorded_subject, "pipeline"}, {"--history"});
    for (const Outcome& outcome : {run(command), run(on_rusticl(command))}) {
        EXPECT_THAT(outcome.err, HasSubstr(marked_place("retain") + ": 2 references"));
        EXPECT_THAT(outcome.err, HasSubstr("by command bump (queue 2, no. 1)"));
        EXPECT_THAT(outcome.err, HasSubstr(marked_place("release") + ": 1 reference"));
        EXPECT_THAT(outcome.err, HasSubstr("never deleted: still held by the program (1 reference)\n"));
    }
}

TEST_F(Timeline, SavedRecordingsOfSeveralProcessesAreMerged) {
    run(check({"sh", "-c", R"("$0" pipeline; "$0" pipeline)", recorded_subject}, {"--record"}));
    const Outcome outcome =
        run(cleat({"report", "--json", "all.json", "--trace", "-", "report.json", "report.json"}));
    EXPECT_EQ(occurrences(outcome.out, R"("name":"bump")"), 4);
    EXPECT_EQ(occurrences(outcome.out, R"("name":"process_name")"), 4);
    EXPECT_EQ(saved("all.json").processes.at(3).recording.value().commands.size(), 3);
}

TEST_F(Timeline, ProgramCannotNoticeTheProfiling) {
    const Command alone = command({recorded_subject, "suspicious"});
    const Command checked = check({recorded_subject, "suspicious"}, {"--record"});
    const std::string expected = run(alone).out;
    EXPECT_THAT(expected, EndsWith("deleted 1\nrebuilt 0\n"));
    EXPECT_EQ(run(checked).out, expected);
    EXPECT_NE(saved().processes.at(0).recording.value().commands.back().finished, none);

    const std::string expected_of_rusticl = run(on_rusticl(alone)).out;
    EXPECT_THAT(expected_of_rusticl, EndsWith("deleted 1\nrebuilt 0\n"));
    EXPECT_EQ(run(on_rusticl(checked)).out, expected_of_rusticl);
}

TEST_F(Timeline, PastTheLimitFindingsStayAndTheLossIsTold) {
    const std::string commands = std::to_string(protocol::most_recorded_commands + 123);
    const Outcome outcome =
        run(cleat({"check", "--html", "page.html", "--", recorded_subject, "many", commands}));
    EXPECT_EQ(outcome.status, 66);
    EXPECT_THAT(outcome.err, HasSubstr("1 event was never released"));
    const std::string loss =
        "limit after 250000 commands, so timelines and histories lack the other 123 commands";
    EXPECT_THAT(outcome.err, HasSubstr(loss));
    EXPECT_EQ(occurrences(read_file(directory / "page.html"), loss), 1);
}

}  // namespace
}  // namespace cleat::test
