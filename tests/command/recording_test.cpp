// Lifetimes, histories, traces and saved forms of recordings whose times are known.
#include <nlohmann/json.hpp>

#include "command/recorded_samples.hpp"
#include "report/formats/json/json.hpp"
#include "report/formats/text.hpp"
#include "report/formats/trace.hpp"
#include "report/read/device_clock.hpp"
#include "report/timeline/lifetimes.hpp"
#include "report/timeline/time_axis.hpp"

namespace cleat::test {
namespace {

std::string with_histories(const Report& report) {
    return to_text(report, {.directory = "/project/src", .histories = true});
}

std::vector<nlohmann::json> trace_events(const Report& report, const std::string& key,
                                         const std::string& value) {
    std::vector<nlohmann::json> found;
    const auto trace = nlohmann::json::parse(to_trace(report));
    for (const auto& event : trace.at("traceEvents")) {
        if (event.value(key, "") == value) found.push_back(event);
    }
    return found;
}

TEST(Lifetimes, LastUntilCommandsWaitListsAndChildrenLetGo) {
    const report::Lifetimes lifetimes = lifetimes_of(relay_recording());
    EXPECT_THAT(lifetimes.let_go, ElementsAre(none, none, 23 * ms, 24 * ms, 25 * ms));
    EXPECT_THAT(lifetimes.deleted, ElementsAre(none, none, 40 * ms, 40 * ms, 80 * ms));
}

TEST(Lifetimes, LastUntilCallbacksHaveReturned) {
    Recording recording = relay_recording();
    recording.changes.back().time = 95 * ms;
    EXPECT_EQ(lifetimes_of(recording).deleted[relay::event], 95 * ms);
    recording.changes.pop_back();
    EXPECT_EQ(lifetimes_of(recording).deleted[relay::event], none);
}

TEST(Lifetimes, GoByTheHostsWaitsWithoutDeviceTimes) {
    Recording recording = relay_recording();
    recording.commands[relay::fill].finished = none;
    EXPECT_EQ(lifetimes_of(recording).deleted[relay::buffer], 90 * ms);
    recording.commands[relay::fill].synchronized = none;
    EXPECT_EQ(lifetimes_of(recording).deleted[relay::buffer], none);
}

TEST(DeviceClock, FollowsAClockWithAnotherOriginThatDrifts) {
    constexpr std::uint64_t origin = 1'700'000'000'000'000'000;
    Recording recording;
    recording.commands = {{{1000}, 0, 1, none, 1010}, {{9000}, 0, 2, none, 9010}, {{9500}, 0, 3, none, 9510}};
    const std::vector<report::DeviceTimes> times{{0, origin + 1000, origin + 1200, origin + 1300},
                                                 {1, origin + 9400, origin + 9450, origin + 9500},
                                                 {2, 0, 1, 2}};
    set_device_times(recording, times);
    EXPECT_EQ(recording.commands[0].started, 1200);
    EXPECT_EQ(recording.commands[0].finished, 1300);
    EXPECT_EQ(recording.commands[1].started, 9060);
    EXPECT_EQ(recording.commands[2].started, none);
}

TEST(DeviceClock, PutsALoneBlockingCommandAtItsCallsStart) {
    Recording recording;
    recording.commands = {{{1000}, 0, 1, none, 900'000}};
    set_device_times(recording, std::vector<report::DeviceTimes>{{0, 5'000'000, 5'000'100, 5'000'200}});
    EXPECT_EQ(recording.commands[0].started, 1100);
}

TEST(History, TellsEachCallAndHoldWithItsLine) {
    EXPECT_THAT(with_histories(report_with(relay_recording(), 5)), HasSubstr(R"(  history of event #5
       11.000 ms | created by clEnqueueFillBuffer at solver.c:13 in main: 1 reference
       11.000 ms | held until 40.000 ms by its own command clEnqueueFillBuffer (queue 1, no. 1), from solver.c:13 in main
       12.000 ms | held until 80.000 ms by the wait list of blur (queue 2, no. 1), from solver.c:14 in main
       14.000 ms | held until 45.000 ms by a callback, from solver.c:15 in main
       25.000 ms | released at solver.c:12 in main: 0 references
                 = deleted at 80.000 ms, when the wait list of blur (queue 2, no. 1) let go
)"));
    const std::string buffer = with_histories(report_with(relay_recording(), 3));
    EXPECT_THAT(buffer, HasSubstr("retained at solver.c:11 in main: 2 references"));
    EXPECT_THAT(buffer, HasSubstr("deleted at 40.000 ms, when its child sub-buffer #4 let go"));
}

TEST(History, FoldsRepeats) {
    Recording recording = relay_recording();
    for (int i = 0; i < 1000; ++i) {
        recording.changes.push_back(
            {{(50 * ms) + i, relay::retain, 1}, relay::second_queue, Recording::Change::retained, 2});
        recording.changes.push_back(
            {{(50 * ms) + i, relay::release, 1}, relay::second_queue, Recording::Change::released, 1});
    }
    const std::string text = with_histories(report_with(recording, 2));
    EXPECT_THAT(text, HasSubstr(": those 2 steps 999 more times"));
    EXPECT_THAT(text, HasSubstr("never deleted: still held by the program (1 reference)"));
    EXPECT_LT(std::ranges::count(text, '\n'), 20);
}

TEST(History, KeepsBothEndsOfALongOne) {
    Recording recording = recording_with_calls(std::vector<std::string>(200, "clRetain"));
    recording.texts = {"buffer"};
    recording.objects = {{{0, 0, 1}, 1, none, 0, 0}};
    for (Row site = 1; site < 200; ++site)
        recording.changes.push_back({{site, site, 1}, 0, Recording::Change::retained, site + 1});
    const std::string text = with_histories(report_with(recording, 1));
    EXPECT_THAT(text, HasSubstr("solver.c:24 in main: 15 references\n                 | ... 170 more"));
    EXPECT_THAT(text, HasSubstr("solver.c:209 in main: 200 references"));
}

TEST(History, KeepsHostileTextFromTheTerminal) {
    const std::string text = with_histories(hostile_recorded_report());
    EXPECT_THAT(text, HasSubstr("by the wait list of " + hostile_shown));
    EXPECT_EQ(text.find_first_of("\x1b\xff\xe2"), std::string::npos);
}

TEST(Trace, HasSlicesArrowsAndCounters) {
    const Report report = report_with(relay_recording(), 5);
    const auto runs = trace_events(report, "cat", "command");
    ASSERT_THAT(runs, SizeIs(2));
    EXPECT_EQ(runs[1]["name"], "blur");
    EXPECT_EQ(runs[1]["ts"], 60'000);
    EXPECT_EQ(runs[1]["dur"], 20'000);
    EXPECT_EQ(runs[1]["args"]["flushed"], 50'000);

    const auto arrow = trace_events(report, "cat", "wait list");
    ASSERT_THAT(arrow, SizeIs(2));
    EXPECT_EQ(arrow[0]["id"], arrow[1]["id"]);
    for (const std::size_t end : {0, 1}) {
        EXPECT_EQ(arrow[end]["ph"], end == 0 ? "s" : "f");
        EXPECT_EQ(arrow[end]["tid"], runs[end]["tid"]);
        EXPECT_EQ(arrow[end]["ts"], runs[end]["ts"]);
    }
    const auto bytes = trace_events(report, "name", "live bytes");
    ASSERT_THAT(bytes, SizeIs(2));
    EXPECT_EQ(bytes[0]["args"]["value"], 4096);
    EXPECT_EQ(bytes[1]["args"]["value"], 0);
}

TEST(Trace, GivesCommandsThatRunAtOnceATrackEach) {
    Recording recording = relay_recording();
    recording.queues[0].in_order = 0;
    recording.commands[relay::launch].queue = 0;
    recording.commands[relay::launch].started = 35 * ms;
    const auto runs = trace_events(report_with(recording, 0), "cat", "command");
    EXPECT_NE(runs.at(0)["tid"], runs.at(1)["tid"]);
    EXPECT_EQ(runs.at(1)["ts"], 35'000);
}

TEST(Trace, KeepsHostileTextAsText) {
    EXPECT_EQ(trace_events(hostile_recorded_report(), "cat", "command").at(1)["name"], hostile_shown);
}

TEST(SavedRecording, GivesTheSameOutputsAgain) {
    const Report report = report_with(relay_recording(), 5);
    const Report again = report::parse_report(to_json_text(report), "r.json");
    EXPECT_EQ(to_json_text(again), to_json_text(report));
    EXPECT_EQ(to_trace(again), to_trace(report));
    EXPECT_EQ(with_histories(again), with_histories(report));
}

TEST(SavedRecording, IsRefusedWhereARowPointsNowhere) {
    const auto complaint = [](const char* pointer, const nlohmann::json& value) {
        auto saved = nlohmann::json::parse(to_json_text(report_with(relay_recording(), 5)));
        saved["recordings"][0][nlohmann::json::json_pointer(pointer)] = value;
        return message_thrown_by([&] { report::parse_report(saved.dump(), "r.json"); });
    };
    EXPECT_THAT(complaint("/holds/object/0", 9), HasSubstr(".recordings[0].holds.object should be"));
    EXPECT_THAT(complaint("/commands/queue/0", -1), HasSubstr("commands.queue should be"));
    EXPECT_THAT(complaint("/changes/what/0", 77), HasSubstr("changes.what should be"));
    EXPECT_THAT(complaint("/objects/parent/0", 0), HasSubstr("earlier rows"));
    EXPECT_THAT(complaint("/spans/end/2", 0), HasSubstr("as long as the table's other columns"));
    EXPECT_THAT(complaint("/spans/end/0", "soon"), HasSubstr("an array of integers"));
    EXPECT_THAT(complaint("/process", 1), HasSubstr("the place of a process"));
}

TEST(MergedRecordings, KeepEachFindingWithAProcessThatWasRecorded) {
    Report plain = report_with({}, 1);
    plain.processes.front().recording.reset();
    const Report merged = report::merge({plain, report_with(relay_recording(), 5)});
    ASSERT_THAT(merged.findings, SizeIs(1));
    EXPECT_EQ(merged.findings.front().count, 2);
    EXPECT_THAT(with_histories(merged), HasSubstr("history of event #5 of solver (pid 10)"));
}

TEST(MergedRecordings, ShareOneAxisWithoutLongPauses) {
    std::vector<report::Process> processes(3, {.recording = relay_recording()});
    processes[0].recording->start += 5000;
    processes[2].recording->start += 3'600'000'000;
    EXPECT_THAT(starts_on_axis(processes), ElementsAre(5 * ms, 0, 105 * ms));
}

}  // namespace
}  // namespace cleat::test
