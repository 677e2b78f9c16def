// The page of --html, in headless Chromium.
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "command/cleat_fixture.hpp"
#include "command/recorded_samples.hpp"
#include "report/formats/html.hpp"

namespace cleat::test {
namespace {

class Page : public CleatFixture {
protected:
    /// Runs `steps`, which may use programs/page_user.js, and gives what they stored in `seen`.
    nlohmann::json observe(const std::string& page, const std::string& fragment, const std::string& steps,
                           const Words& flags = {}) {
        const std::string user = read_file(std::filesystem::path(CLEAT_PROGRAM_SOURCES) / "page_user.js");
        const auto file = directory.write(
            "test.html", page + "<script>" + user + "observe(async seen => {" + steps + "});</script>");
        Command browser =
            command({"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                     "--disable-background-networking", "--disable-component-update", "--disable-sync",
                     "--user-data-dir=" + (scratch / "profile").string(), "--window-size=1400,1000",
                     "--virtual-time-budget=10000", "--dump-dom", "file://" + file.string() + fragment});
        browser.arguments.insert(browser.arguments.end(), flags.begin(), flags.end());
        if (geteuid() == 0) browser.arguments.emplace_back("--no-sandbox");
        browser.timeout = std::chrono::seconds{100};
        const Outcome outcome = run(browser);

        const std::size_t start = outcome.out.find("<html lang=\"en\">seen: ");
        if (start == std::string::npos) throw std::runtime_error("the steps did not end: " + outcome.err);
        std::istringstream numbers(outcome.out.substr(outcome.out.find(':', start) + 1));
        std::string bytes;
        for (int byte = 0; numbers >> byte;) bytes += static_cast<char>(byte);
        nlohmann::json seen = nlohmann::json::parse(bytes);
        EXPECT_EQ(seen["errors"].dump(), "[]");
        return seen;
    }

    Command record(const std::string& script) const {
        return cleat({"check", "--html", "page.html", "--", "sh", "-c", script, recorded_subject});
    }

    std::string page_of(const std::string& script) {
        run(record(script));
        return read_file(directory / "page.html");
    }
};

std::string text_of(const nlohmann::json& value) { return value.get<std::string>(); }

TEST_F(Page, DrawsAndFollowsTheUser) {
    const Report report = report_with(relay_recording(), 5, (std::uint64_t{2} << 36) + 1);
    auto seen = observe(to_html(report), "", R"(
        const [first, second] = [queueLane(1), queueLane(2)];
        const barY = second.trackY(0) + 1;
        seen.bars = [barColour(1, 35 * ms), barColour(1, 75 * ms), barColour(2, 35 * ms), barColour(2, 75 * ms)];
        seen.spans = [colourAt(85 * ms, timeline.lanes[1].top + 19), colourAt(44 * ms, timeline.lanes[2].top + 19)];
        const isInked = (time, y) => [-1, 0, 1].some(step => pixelAt(time, y + step)[3] > 100);
        seen.lines = [isInked(15 * ms, first.top + 18), isInked(25 * ms, first.top + 35), isInked(35 * ms, first.top + 18)];
        seen.arrow = [isInked(60 * ms, barY - 5), isInked(70 * ms, barY - 5)];
        const bytes = timeline.lanes.at(-1);
        seen.bytes = [35, 45].map(time => pixelAt(time * ms, bytes.top + 25)[3] > 0);

        sendAt(WheelEvent, 'wheel', 50 * ms, barY, {deltaY: -300 * Math.LN2});
        seen.zoomed = viewInMs();
        sendAt(PointerEvent, 'pointerdown', 50 * ms, barY);
        sendAt(PointerEvent, 'pointermove', 30 * ms, barY);
        sendAt(PointerEvent, 'pointerup', 50 * ms, barY);
        seen.dragged = viewInMs();
        seen.dragChoseNothing = !location.hash.includes('command');

        await follow('missing-flush');
        seen.focused = viewInMs();
        seen.chosen = [barColour(1, 35 * ms), barColour(2, 75 * ms)];
        seen.finding = textOf('.finding.chosen');
        seen.history = textOf('.history');

        sendAt(PointerEvent, 'pointermove', 35 * ms, first.trackY(0) + 1);
        seen.tooltip = textOf('#tooltip');
        sendAt(PointerEvent, 'pointerdown', 35 * ms, first.trackY(0) + 1);
        sendAt(PointerEvent, 'pointerup', 35 * ms, first.trackY(0) + 1);
        seen.command = textOf('.command');
        await follow('sub-buffer #4');
        await follow('buffer #3');
        seen.parent = textOf('.history');
        byId('zoom-all').click();
        seen.all = viewInMs();
    )");
    EXPECT_EQ(seen["bars"].dump(), R"(["transfer","nothing","nothing","kernel"])");
    EXPECT_EQ(seen["spans"].dump(), R"(["wait","callback"])");
    EXPECT_EQ(seen["lines"].dump(), "[true,true,false]");
    EXPECT_EQ(seen["arrow"].dump(), "[true,false]");
    EXPECT_EQ(seen["bytes"].dump(), "[true,false]");
    EXPECT_NEAR(seen["zoomed"][0], 25, 1);
    EXPECT_NEAR(seen["zoomed"][1], 75, 1);
    EXPECT_NEAR(seen["dragged"][0], 45, 1);
    EXPECT_EQ(seen["dragChoseNothing"], true);
    EXPECT_EQ(seen["focused"].dump(), "[5,87]");
    EXPECT_EQ(seen["chosen"].dump(), R"(["transfer","chosen"])");
    EXPECT_THAT(text_of(seen["finding"]), HasSubstr("solver.c:5 in main\ncall();"));
    EXPECT_THAT(text_of(seen["history"]), HasSubstr("Deleted at 80.000 ms, when the wait list of blur"));
    EXPECT_THAT(text_of(seen["history"]), HasSubstr("held by a callback\t\t45.000 ms\tsolver.c:15 in main"));
    EXPECT_THAT(text_of(seen["tooltip"]), StartsWith("FillBuffer (queue 1, no. 1), ran 10 ms"));
    EXPECT_THAT(text_of(seen["command"]), HasSubstr("flushed\t20.000 ms\tclFlush at solver.c:16 in main"));
    EXPECT_THAT(text_of(seen["parent"]), HasSubstr("retained\t2\t\tsolver.c:11 in main"));
    EXPECT_THAT(text_of(seen["parent"]),
                HasSubstr("Deleted at 40.000 ms, when its child sub-buffer #4 let go"));
    EXPECT_EQ(seen["all"].dump(), "[-1,101]");
}

TEST_F(Page, ALateRaceIsShownInItsOwnProcessEachTimeItIsChosen) {
    auto seen = observe(page_of(R"("$0" late-race; "$0" late-race faulty)"), "", R"(
        const faulty = timeline.processes[1];
        const last = faulty.commands.count - 1;
        const isFramed = () => timeline.view.begin > faulty.commands.time[last - 2] && timeline.view.begin < faulty.commands.time[last - 1] && timeline.view.end > faulty.commands.time[last];
        await follow('error[race]');
        seen.whose = textOf('.whose') === `in ${faulty.name}`;
        seen.marked = [...timeline.marks.values()].map(marks => marks.markedCommands().length > 0);
        seen.framed = [isFramed()];
        byId('zoom-all').click();
        seen.framed.push(isFramed());
        document.querySelector('.finding .site').click();
        await pause();
        seen.framed.push(isFramed());
    )");
    EXPECT_EQ(seen["whose"], true);
    EXPECT_EQ(seen["marked"].dump(), "[false,true]");
    EXPECT_EQ(seen["framed"].dump(), "[true,false,true]");
}

TEST_F(Page, AHangShowsItsWaitAndItsUnsetUserEvent) {
    RunningCommand running(record(R"(exec "$0" held-back)"));
    running.wait_for_output("still waiting [");
    kill(running.pid(), SIGTERM);
    running.finish();
    auto seen = observe(read_file(directory / "page.html"), "", R"(
        const [process] = timeline.processes;
        for (const card of ['user-event-never-set', 'a thread of']) {
            await follow(card);
            const marks = timeline.marks.get(process);
            seen[card] = [marks.markedCommands(Mark.named).length, marks.spans.size,
                          timeline.view.begin < process.commands.time[0], textOf('.unset')];
        }
        seen.drawn = Object.keys(drawnTexts()).join();
    )");
    for (const char* card : {"user-event-never-set", "a thread of"}) {
        EXPECT_THAT(seen[card].dump(), StartsWith(R"([3,1,true,"Never set: user event #)")) << card;
    }
    EXPECT_THAT(text_of(seen["drawn"]), HasSubstr("which was never set"));
}

TEST_F(Page, EachCancelledCommandOfOneBarCanBeReached) {
    auto seen = observe(page_of(R"("$0" held-back cancel)"), "", R"(
        const [process] = timeline.processes;
        seen.reached = [];
        for (let click = 0; click < 4; ++click) {
            clickAt(process.commands.time[2] + 25 * ms, queueLane(1).trackY(0) + 1);
            seen.reached.push(timeline.choice.command);
        }
        seen.listed = countOf('.sharers a');
        seen.command = textOf('.command');
    )");
    EXPECT_EQ(seen["reached"].dump(), "[0,1,2,0]");
    EXPECT_EQ(seen["listed"], 3);
    EXPECT_THAT(text_of(seen["command"]), HasSubstr("Cancelled at"));
}

TEST_F(Page, ALeakLeadsToItsObjectsAndAHistoryHasTheFaultyUse) {
    auto seen = observe(page_of(subject + " leak use-released"), "", R"(
        await follow('use-after-release');
        seen.last = textOf('.history tr:last-child td b');
        await follow('never released');
        seen.leaked = countOf('.like tbody a');
        await follow('All objects');
        const search = document.querySelector('input');
        search.value = 'BUFFER use_released';
        search.dispatchEvent(new Event('input'));
        seen.found = countOf('.like tbody a');
    )");
    EXPECT_EQ(seen["last"], "error[use-after-release]: used: clRetainMemObject");
    EXPECT_EQ(seen["leaked"], 5);
    EXPECT_EQ(seen["found"], 1);
}

TEST_F(Page, TheAddressHoldsTheZoomAndKeysMoveIt) {
    Report report = report_with(relay_recording(), 5, 0);
    report.runs = {{.command = {"/bin/first"}}, {.command = {"second", "-x"}}};
    auto seen = observe(to_html(report), "#view=20000000_40000000", R"(
        seen.title = document.title;
        seen.opened = viewInMs();
        await press('ArrowRight');
        seen.address = location.hash;
        await press('ArrowRight', {shiftKey: true});
        seen.command = textOf('.command h2');
        byId('lanes').style.maxHeight = '120px';
        byId('lanes').scrollTop = 0;
        await press('ArrowDown');
        seen.scrolled = byId('lanes').scrollTop;
    )");
    EXPECT_EQ(seen["title"], "cleat: 2 runs: first; second -x");
    EXPECT_EQ(seen["opened"].dump(), "[20,40]");
    EXPECT_EQ(seen["address"], "#view=24000000_44000000");
    EXPECT_THAT(text_of(seen["command"]), StartsWith("FillBuffer"));
    EXPECT_EQ(seen["scrolled"], 40);
}

TEST_F(Page, LabelsAreReadableInDarkMode) {
    auto seen = observe(to_html(report_with(relay_recording(), 5, 0)), "", R"(
        const {colours} = timeline.painter;
        const texts = drawnTexts();
        const contrast = (...pair) => {
            const [dark, light] = pair.map(luminance).sort((a, b) => a - b);
            return (light + 0.05) / (dark + 0.05);
        };
        seen.dark = luminance(colours.paper) < 0.1;
        seen.least = Math.min(contrast(texts.blur, colours.kernel), contrast(texts.FillBuffer, colours.transfer), contrast(texts.enqueued, colours.paper));
    )",
                        {"--blink-settings=preferredColorScheme=0"});
    EXPECT_EQ(seen["dark"], true);
    EXPECT_GE(seen["least"], 4.5);
}

TEST_F(Page, KeepsHostileTextAsText) {
    auto seen = observe(to_html(hostile_recorded_report()), "#finding=1", R"(
        seen.texts = ['#command', '.finding h2', '.finding .source', '.finding summary', '.history'].map(textOf);
        seen.place = textOf('.finding .place');
        await follow('(queue 2, no. 1)');
        seen.texts.push(textOf('.command h2'));
        seen.injected = countOf('#injected, img, .place b');
        seen.scripts = countOf('script');
    )");
    ASSERT_THAT(seen["texts"], SizeIs(6));
    for (const auto& text : seen["texts"]) EXPECT_THAT(text_of(text), HasSubstr(hostile_shown));
    EXPECT_THAT(text_of(seen["place"]), StartsWith("x\\x1b<b>.c:3"));
    EXPECT_EQ(seen["injected"], 0);
    EXPECT_EQ(seen["scripts"], 3);
}

TEST_F(Page, ChartsAProfileBesideItsTimeline) {
    run(cleat({"check", "--profile", "--json", "report.json", "--html", "page.html", "--", CLEAT_WORKLOADS,
               "sleeper"}));
    auto seen = observe(read_file(directory / "page.html"), "", R"(
        const width = selector => document.querySelector(selector).getBoundingClientRect().width;
        const colour = selector => getComputedStyle(document.querySelector(selector)).backgroundColor;
        seen.host = width('.stack [data-kind=host-computing]') / width('.stack');
        seen.colours = new Set(['running', 'host-computing'].map(kind => colour(`.stack [data-kind=${kind}]`))).size;
        seen.text = textOf('#profile');
        seen.before = [width('#profile') > 0, width('#timeline') > 0];
        await follow('repeated-upload');
        await pause();
        settle();
        seen.chosen = [width('#profile') > 0, width('#timeline') > 500, 'enqueued' in drawnTexts()];
        await follow('Profile');
        seen.after = [width('#profile') > 0, width('#timeline') > 0];
    )");
    const report::Profile::Device device = saved().profile->devices.at(0);
    double host = 0;
    for (const report::Profile::Row& row : device.idle)
        host += row.name == "host-computing" ? row.sum.seconds : 0;
    EXPECT_NEAR(seen["host"], host / (device.busy_seconds() + device.idle_seconds()), 0.01);
    EXPECT_EQ(seen["colours"], 2);
    for (const char* part : {"the host was computing, before clEnqueueWriteBuffer at workloads.c:",
                             "20 launches", "20 uploads, 20 MiB at ", "clBuildProgram at workloads.c:"})
        EXPECT_THAT(text_of(seen["text"]), HasSubstr(part));
    EXPECT_EQ(seen["before"].dump(), "[true,false]");
    EXPECT_EQ(seen["chosen"].dump(), "[false,true,true]");
    EXPECT_EQ(seen["after"].dump(), "[true,false]");
}

TEST_F(Page, ChartsAProfileWithoutATimelineAndKeepsItsTextAsText) {
    const std::string name = "<img id=injected src=x></script>";
    const report::Profile::Sum one{.count = 1, .timed_count = 1, .seconds = 1};
    Report report = report_of({});
    report.profile = {
        .devices = {{.name = name, .running = one}},
        .kernels = {{name, {}, one}, {"brief", {}, {.count = 1, .timed_count = 1, .seconds = 0.25}}}};
    auto seen = observe(to_html(report), "", R"(
        seen.text = textOf('#profile');
        seen.injected = countOf('#injected, img');
        const [long, brief] = [...document.querySelectorAll('.track .bar')].map(bar => bar.offsetWidth);
        seen.ratio = brief / long;
    )");
    EXPECT_EQ(occurrences(text_of(seen["text"]), name), 2);
    EXPECT_EQ(seen["injected"], 0);
    EXPECT_NEAR(seen["ratio"], 0.25, 0.01);
}

TEST_F(Page, SaysHowToGetATimeline) {
    auto seen = observe(to_html(report_of({buffer_leak()})), "", "seen.text = document.body.innerText;");
    EXPECT_THAT(text_of(seen["text"]), HasSubstr("2 buffers (200 bytes) were never released"));
    EXPECT_THAT(text_of(seen["text"]), HasSubstr("fix: release each buffer"));
    EXPECT_THAT(text_of(seen["text"]), HasSubstr("cleat check --record --json FILE"));
}

TEST_F(Page, DoesBoundedWorkFor100000CommandsBesideAnotherProcess) {
    run(cleat({"check", "--html", "page.html", "--", "sh", "-c", R"("$0" pipeline; "$0" many 100000)",
               recorded_subject}));
    const std::string page = read_file(directory / "page.html");
    EXPECT_LT(page.size(), 10'000'000);
    auto seen = observe(page, "", R"(
        const process = timeline.processes.find(each => each.commands.count === 100000);
        seen.processes = timeline.processes.length;
        seen.canvasCalls = countCanvasCalls(() => timeline.draw());

        await follow('1 event was never released');
        const lane = timeline.laneOfQueue.get(process)[0];
        const {started, finished, time} = process.commands;
        seen.last = colourAt((started.at(-1) + finished.at(-1)) / 2, lane.trackY(0) + 1);
        seen.inView = timeline.view.begin > time[0] && timeline.view.begin < time.at(-1);

        await follow('no. 100000');
        await follow('buffer #');
        seen.rows = countOf('.history tbody tr');
        seen.ending = textOf('.history tr:last-child td b');
        document.querySelector('.history button').click();
        seen.moreRows = countOf('.history tbody tr');
    )");
    EXPECT_EQ(seen["processes"], 2);
    EXPECT_GT(seen["canvasCalls"], 100);
    EXPECT_LT(seen["canvasCalls"], 20'000);
    EXPECT_EQ(seen["last"], "chosen");
    EXPECT_EQ(seen["inView"], true);
    EXPECT_EQ(seen["rows"], 81);
    EXPECT_EQ(seen["ending"], "released");
    EXPECT_EQ(seen["moreRows"], 581);
}

}  // namespace
}  // namespace cleat::test
