#include <cstring>
#include <memory>
#include <random>

#include "command/samples.hpp"
#include "protocol/recording.hpp"
#include "report/formats/html.hpp"
#include "report/formats/json/json.hpp"
#include "report/formats/text.hpp"
#include "report/formats/trace.hpp"
#include "report/read/collect.hpp"

namespace cleat::test {
namespace {

constexpr protocol::Time second = 1'000'000'000;

class Journal : public testing::Test {
protected:
    struct Memory {
        protocol::Header header;
        std::array<std::byte, 2048> records;
    };

    Journal() {
        header().magic = protocol::journal_magic;
        header().pid = 42;
        header().used = sizeof(protocol::Header);
        header().program = add_text("/bin/solver");
    }

    protocol::Header& header() { return memory->header; }
    std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(memory.get(), 1)); }

    template <class T>
    T& at(protocol::Id id) {
        return *reinterpret_cast<T*>(&bytes()[id]);
    }

    template <class T>
    protocol::Id add(const void* trailer, std::size_t trailer_size) {
        const auto id = static_cast<protocol::Id>(header().used);
        const auto size = static_cast<std::uint32_t>((sizeof(T) + trailer_size + 7) / 8 * 8);
        at<T>(id).record = {T::tag, size};
        std::memcpy(&bytes()[id + sizeof(T)], trailer, trailer_size);
        header().used += size;
        return id;
    }

    protocol::Id add_text(std::string_view text) {
        const protocol::Id id = add<protocol::Text>(text.data(), text.size());
        at<protocol::Text>(id).length = text.size();
        return id;
    }

    protocol::Id add_site(std::string_view call) {
        const protocol::Id name = add_text(call);
        const protocol::Id path = add_text("/no/such/libgone.so");
        const protocol::Frame frame{0x1234, add<protocol::Module>("", 0)};
        at<protocol::Module>(frame.module).path = path;
        const protocol::Id id = add<protocol::Site>(&frame, sizeof frame);
        at<protocol::Site>(id).call = name;
        at<protocol::Site>(id).depth = 1;
        return id;
    }

    protocol::Finding& add_finding(protocol::Holds holds = protocol::Holds::always) {
        const protocol::Id subject = add_text("event");
        const protocol::Participant made{
            protocol::Role::created, add_site("clEnqueueTask"), add_text("step"), 3, 5, 6};
        auto& finding = at<protocol::Finding>(add<protocol::Finding>(&made, sizeof made));
        finding.holds = holds;
        finding.participants = 1;
        finding.subject = subject;
        finding.count = 9;
        return finding;
    }

    Report collect(const report::Ending& ending = {}) {
        report::JournalReader reader(bytes().first(std::min<std::size_t>(header().used, sizeof(Memory))));
        report::Symbolizer symbolizer;
        return report::collect(reader, ending, symbolizer);
    }

    std::unique_ptr<Memory> memory = std::make_unique<Memory>();
};

TEST_F(Journal, GivesFindingsWithTheirSitesAndCallsOfAllThreads) {
    add_finding();
    header().threads.front().calls = 4;
    header().threads.back().calls = 6;
    header().exited = 1;

    const Report result = collect();
    EXPECT_EQ(result.calls, 10);
    EXPECT_EQ(result.processes.at(0).end, report::Process::End::exited);
    EXPECT_FALSE(result.processes.at(0).damaged);
    EXPECT_THAT(result.findings.at(0).message, StartsWith("9 events"));
    const report::Site& site = result.findings.at(0).sites.at(0);
    EXPECT_EQ(std::tie(site.role, site.call, site.label, site.times, site.object, site.command),
              std::tuple("created", "clEnqueueTask", "step", 3, 5, 6));
    EXPECT_THAT(to_text(result, {}), HasSubstr("--> libgone.so+0x1234\n"));
}

TEST_F(Journal, WithdrawnFindingIsNone) {
    add_finding().count = 0;
    EXPECT_THAT(collect().findings, IsEmpty());
}

TEST_F(Journal, FindingForAnEarlyEndGoesWithANormalExit) {
    add_finding(protocol::Holds::if_cut_short);
    EXPECT_THAT(collect().findings, SizeIs(1));
    header().exited = 1;
    EXPECT_THAT(collect().findings, IsEmpty());
}

TEST_F(Journal, FindingForAStopMustHaveStoodBeforeIt) {
    add_finding(protocol::Holds::if_stopped).changed = 5 * second;
    const auto stopped_at = [&](protocol::Time time) {
        return collect({.stop = report::Stop{time}}).findings;
    };
    EXPECT_THAT(collect().findings, IsEmpty());
    EXPECT_THAT(stopped_at(4 * second), IsEmpty());
    EXPECT_THAT(stopped_at(5 * second + protocol::least_standing_ns - 1), IsEmpty());
    EXPECT_THAT(stopped_at(5 * second + protocol::least_standing_ns), SizeIs(1));
}

TEST_F(Journal, WaitsAreThoseAtTheStop) {
    header().threads[3].waiting_in = add_site("clWaitForEvents");
    header().threads[3].waiting_for = add_site("clCreateUserEvent");
    const report::Stop stop = stop_at(second, report::JournalReader(bytes()));
    header().threads[3].waiting_in = 0;

    const auto waits = collect({.stop = stop}).processes.at(0).waits;
    ASSERT_THAT(waits, SizeIs(1));
    EXPECT_EQ(waits[0].in.call, "clWaitForEvents");
    EXPECT_EQ(waits[0].awaited.value().role, "user-event-created");
}

TEST_F(Journal, SummaryNamesWhatWasNotJudged) {
    const protocol::Id name = add_text("clMagicVENDOR");
    at<protocol::Extension>(add<protocol::Extension>("", 0)).name = name;
    header().lost = 2;
    const std::string text = to_text(collect(), {});
    EXPECT_THAT(text, HasSubstr("solver (pid 42) did not get through a normal exit"));
    EXPECT_THAT(text, HasSubstr("records were lost"));
    EXPECT_THAT(text, HasSubstr("clMagicVENDOR"));
    EXPECT_THAT(to_text(collect({.running = true}), {}), HasSubstr("solver (pid 42) kept running"));
}

TEST_F(Journal, DamageIsToldAndSparesTheRest) {
    add_finding();
    add_finding().participants = 1'000'000;
    add_finding().record.size = 0;
    const Report result = collect();
    ASSERT_THAT(result.findings, SizeIs(2));
    EXPECT_THAT(result.findings[0].sites, SizeIs(1));
    EXPECT_THAT(result.findings[1].sites, IsEmpty());
    EXPECT_THAT(to_text(result, {}), HasSubstr("wrote over cleat's records"));
}

TEST_F(Journal, RandomDamageStillGivesAReportThatCanBeSaved) {
    add_finding();
    add_finding();
    const auto records = bytes().subspan(sizeof(protocol::Header), header().used - sizeof(protocol::Header));
    const std::vector<std::byte> intact(records.begin(), records.end());
    std::mt19937 random(1);
    int noticed = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        std::ranges::copy(intact, records.begin());
        for (int i = 0; i < 4; ++i) records[random() % records.size()] = static_cast<std::byte>(random());
        const Report result = collect();
        noticed += result.processes.at(0).damaged;
        ASSERT_EQ(report::parse_report(to_json_text(result), "r").findings.size(), result.findings.size());
    }
    EXPECT_GT(noticed, 1000);
}

TEST_F(Journal, AnOverwrittenRecordingStillGivesEveryOutput) {
    const protocol::Hold hold{.object = 1};
    const protocol::Id first = add<protocol::Object>("", 0);
    at<protocol::Object>(first).serial = 1;
    at<protocol::Change>(add<protocol::Change>("", 0)).object = 1;
    at<protocol::Command>(add<protocol::Command>(&hold, sizeof hold)).holds = 1;
    add<protocol::Flush>("", 0);
    add<protocol::Span>("", 0);

    std::mt19937 random(1);
    for (std::size_t place = first + sizeof(protocol::Record); place < header().used; ++place) {
        const std::byte kept = std::exchange(bytes()[place], static_cast<std::byte>(random() | 0x80));
        report::JournalReader reader(bytes());
        report::Symbolizer symbols;
        const Report result = report::collect(reader, {}, symbols);
        // Reading it back checks that every row refers to one that exists.
        EXPECT_TRUE(report::parse_report(to_json_text(result), "saved").has_recording()) << place;
        EXPECT_THAT(to_trace(result), EndsWith("]}\n"));
        EXPECT_THAT(to_html(result), EndsWith("</html>\n"));
        bytes()[place] = kept;
    }
}

}  // namespace
}  // namespace cleat::test
