#include <nlohmann/json.hpp>

#include "command/samples.hpp"
#include "report/formats/json/json.hpp"
#include "report/formats/sarif.hpp"
#include "report/formats/text.hpp"
#include "report/symbols/function_name.hpp"
#include "report/symbols/origin.hpp"
#include "report/triage/suppressions.hpp"
#include "report/wording/printable.hpp"
#include "report/wording/rules.hpp"

namespace cleat::test {
namespace {

using nlohmann::json;

Report report_with_text_everywhere(const std::string& text) {
    Finding finding = buffer_leak({{text, "/" + text, 1, text, text, 0, false, true}});
    finding.message = finding.detail = finding.subject = finding.sites[0].label = text;
    Report result = report_of({finding});
    result.runs = {{.command = {text}, .end = report::Run::End::signal, .status = 139}};
    result.processes = {{.pid = 3,
                         .program = text,
                         .end = report::Process::End::running,
                         .lost_records = 2,
                         .damaged = true,
                         .unknown_extensions = {text},
                         .waits = {{finding.sites[0], finding.sites[0]}}}};
    return result;
}

std::string complaint_about(const std::string& text) {
    return message_thrown_by([&] { report::parse_report(text, "r.json"); });
}

TEST(Text, ReadsLikeACompilers) {
    Finding finding = buffer_leak({{.function = "cl::Buffer::Buffer"},
                                   frame_in("step", 20, "make();"),
                                   frame_in("main", 40),
                                   {.function = "_start"}});
    finding.message = "it went wrong";
    finding.note = "a note";
    finding.fix = "do better";
    finding.detail = "log one\r\nlog two\n";
    finding.sites.push_back({.role = "argument-set",
                             .call = "clSetKernelArg",
                             .label = "kernel blur",
                             .times = 3,
                             .stack = {{.function = "bind", .module = "libfx.so", .offset = 0x4f}}});
    EXPECT_EQ(to_text(report_of({finding}), {.directory = "/project"}),
              "error[leak]: it went wrong\n"
              "  --> src/solver.c:20 in step\n"
              "   20 | make();\n"
              "      = created: clCreateBuffer\n"
              "        through cl::Buffer::Buffer\n"
              "        called from src/solver.c:40 in main\n"
              "  --> libfx.so+0x4f in bind\n"
              "      = argument set: clSetKernelArg (kernel blur), 3 times\n"
              "  a note\n"
              "  | log one\n"
              "  | log two\n"
              "  seen 2 times\n"
              "  fix: do better\n"
              "\n"
              "cleat: 1 error in 7 OpenCL calls\n");
}

TEST(Text, CutsDeepStacksShortAndSaysSo) {
    const std::string text = to_text(report_of({buffer_leak(std::vector(20, frame_in("recurse", 3)))}), {});
    EXPECT_THAT(text, HasSubstr("in recurse, and 14 more\n"));
}

TEST(Text, OnlyCountsFindingsOfTheBaseline) {
    Report result = report_of({buffer_leak()});
    result.findings[0].known = true;
    result.suppressed = 3;
    EXPECT_EQ(to_text(result, {}),
              "cleat: no new findings in 7 OpenCL calls; 3 suppressed; 1 in the baseline\n");
}

TEST(Printable, KeepsUnicodeAndSpellsOutTheRest) {
    EXPECT_EQ(report::printable("gr\u00f6\u00dfe\t\u6838"), "gr\u00f6\u00dfe \u6838");
    EXPECT_EQ(report::printable("\x1b[2J\r\n\x7f"), R"(\x1b[2J\x0d\x0a\x7f)");
    EXPECT_EQ(report::printable("\xc2\x9b \xff \xe2(\xe2\x82"), R"(\xc2\x9b \xff \xe2(\xe2\x82)");
}

TEST(Formats, TheProgramsTextStaysTextInAllOfThem) {
    const Report result =
        report_with_text_everywhere("a\"b' </script> {0} \\ \x1b]0;x\x07 \xc2\x9b \xff\r\nz");
    const std::string saved = to_json_text(result);
    const std::string sarif = to_sarif(result, {"/project"});
    const std::string suppressions = to_suppressions(result);
    for (const std::string& output : {to_text(result, {}), saved, sarif, suppressions}) {
        EXPECT_EQ(output.find_first_of("\x1b\x07\x9b\xff\r"), std::string::npos) << output;
        EXPECT_THAT(output, Not(HasSubstr("\nz")));
    }
    const std::string as_unicode = "a\"b' </script> {0} \\ \x1b]0;x\x07 \xc2\x9b \ufffd\r\nz";
    EXPECT_EQ(json::parse(saved)["findings"][0]["message"], as_unicode);
    EXPECT_EQ(json::parse(sarif)["runs"][0]["results"][0]["properties"]["detail"], as_unicode);
}

TEST(Json, HasTheDocumentedFieldsAndNullForTheUnknown) {
    const json saved = json::parse(to_json_text(report_of({buffer_leak({frame_in("step", 20), {}})})));
    EXPECT_EQ(saved.at("schema"), 1);
    EXPECT_EQ(saved.at("calls"), 7);
    const json& finding = saved.at("findings").at(0);
    EXPECT_EQ(finding.at("rule"), "leak");
    EXPECT_EQ(finding.at("severity"), "error");
    EXPECT_EQ(finding.at("count"), 2);
    EXPECT_EQ(finding.at("bytes"), 200);
    EXPECT_EQ(finding.at("sites").at(0), json::parse(R"({
        "role": "created", "call": "clCreateBuffer", "label": null, "times": 1, "object": null, "command": null,
        "stack": [{"function": "step", "file": "/project/src/solver.c", "line": 20, "source": "call();",
                   "module": "solver", "offset": 4116, "inlined": false, "own": true},
                  {"function": null, "file": null, "line": null, "source": null,
                   "module": null, "offset": 0, "inlined": false, "own": false}]})"));
}

TEST(Json, ReadsBackAllThatItWrites) {
    const Report original = report_with_text_everywhere("text");
    const Report read = report::parse_report(to_json_text(original), "r.json");
    EXPECT_EQ(to_json_text(read), to_json_text(original));
    EXPECT_EQ(to_text(read, {}), to_text(original, {}));
}

TEST(Json, AcceptsAByteOrderMarkAndFieldsOfLaterVersions) {
    EXPECT_EQ(
        report::parse_report("\ufeff{\"schema\":1,\"calls\":3,\"findings\":[],\"more\":[1]}\r\n", "r").calls,
        3);
}

TEST(Json, EveryTruncationIsCalledOne) {
    const std::string whole = to_json_text(report_of({buffer_leak()}));
    for (std::size_t size = 1; size + 1 < whole.size(); ++size) {
        ASSERT_THAT(complaint_about(whole.substr(0, size)), StartsWith("r.json is truncated")) << size;
    }
}

TEST(Json, OtherBadFilesGetTheirCause) {
    EXPECT_EQ(complaint_about("\n"), "r.json is empty");
    EXPECT_EQ(complaint_about("{\n  oops }"), "r.json is not JSON in UTF-8: syntax error in line 2");
    EXPECT_THAT(complaint_about("[1]"), StartsWith("r.json is not a cleat report"));
    EXPECT_THAT(complaint_about(to_sarif(Report{}, {"/"})), StartsWith("r.json is not a cleat report"));
    EXPECT_THAT(complaint_about(std::string(100'000, '[')), HasSubstr("nested too deeply"));
    EXPECT_THAT(complaint_about(R"({"schema": 2})"), HasSubstr("has schema 2, and needs a newer cleat"));
    EXPECT_THAT(complaint_about(R"({"schema": 1, "calls": 1})"), EndsWith(".findings is missing"));
    EXPECT_THAT(complaint_about(R"({"schema": 1, "calls": 1, "findings": [{"rule": 5}]})"),
                EndsWith(".findings[0].rule should be a string"));
}

TEST(Sarif, PutsOnlyOwnRelativePathsUnderTheSourceRoot) {
    const Finding finding =
        buffer_leak({{.file = "a.c", .line = 1, .own = true}, {.file = "csu/libc-start.c", .line = 2}});
    const json frames = json::parse(
        to_sarif(report_of({finding}), {"/project"}))["runs"][0]["results"][0]["stacks"][0]["frames"];
    EXPECT_TRUE(frames.at(0)["location"]["physicalLocation"]["artifactLocation"].contains("uriBaseId"));
    EXPECT_FALSE(frames.at(1)["location"]["physicalLocation"]["artifactLocation"].contains("uriBaseId"));
}

TEST(Sarif, HasResultsWithPathsRelativeToTheSourceRoot) {
    Finding finding = buffer_leak();
    finding.sites[0].stack[0].file = "/project/my src/a#1.c";
    finding.sites.push_back({.role = "released", .stack = {{.file = "/projector/b.c", .line = 3}}});
    finding.severity = report::Severity::advice;
    const json log = json::parse(to_sarif(report_of({finding}), {"/project", true}));

    EXPECT_EQ(log.at("version"), "2.1.0");
    const json& sarif_run = log.at("runs").at(0);
    EXPECT_EQ(sarif_run.at("tool").at("driver").at("rules").at(0).at("id"), "leak");
    EXPECT_EQ(sarif_run.at("originalUriBaseIds").at("SRCROOT").at("uri"), "file:///project/");
    const json& result = sarif_run.at("results").at(0);
    EXPECT_EQ(result.at("level"), "note");
    EXPECT_EQ(result.at("baselineState"), "new");
    EXPECT_EQ(result.at("locations").at(0).at("physicalLocation"), json::parse(R"({
        "artifactLocation": {"uri": "my%20src/a%231.c", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 20, "snippet": {"text": "call();"}}})"));
    EXPECT_EQ(result.at("relatedLocations").at(0).at("physicalLocation").at("artifactLocation"),
              json::parse(R"({"uri": "file:///projector/b.c"})"));
    EXPECT_THAT(result.at("stacks"), SizeIs(2));
}

TEST(FunctionName, IsQualifiedAndBare) {
    using report::function_name;
    EXPECT_EQ(function_name("f"), "f");
    EXPECT_EQ(function_name("step.constprop.0"), "step");
    EXPECT_EQ(function_name("_ZNK3app6Solver4stepEPFviE.cold"), "app::Solver::step");
    EXPECT_EQ(function_name("_ZN12_GLOBAL__N_13runEv"), "(anonymous namespace)::run");
    EXPECT_EQ(function_name("_ZN3app4makeIjEESt4pairIiiET_"), "app::make<unsigned int>");
    EXPECT_EQ(function_name("_ZZ4mainENKUlvE_clEv"), "main::{lambda()#1}::operator()");
    EXPECT_EQ(function_name("_ZN3applsIiEEvT_"), "app::operator<< <int>");
}

TEST(Origin, TellsTheUsersCodeFromTheRest) {
    using enum report::Origin;
    EXPECT_EQ(origin_of(Frame{.file = "/home/a/vendor/CL/cl2.hpp"}, "/home/a/app"), bindings);
    EXPECT_EQ(origin_of(Frame{.file = "/opt/boost/compute/buffer.hpp"}, "/home/a/app"), bindings);
    EXPECT_EQ(origin_of(Frame{.function = "cleat::queue::run"}, "/home/a/app"), bindings);
    EXPECT_EQ(origin_of(Frame{.file = "/usr/include/c++/12/bits/invoke.h"}, "/home/a/app"), runtime);
    EXPECT_EQ(origin_of(Frame{.function = "av_buffer_unref"}, "/usr/lib/libavutil.so.57"), installed);
    EXPECT_EQ(origin_of(Frame{.function = "clean", .file = "/home/a/mycl.hpp"}, "/home/a/app"), user);
}

TEST(Rules, EveryFaultHasASectionWithSnippetsAndLookAlikes) {
    for (std::uint16_t code = 0;; ++code) {
        const std::string_view rule = report::word({.fault = static_cast<protocol::Fault>(code)}).rule;
        if (rule == "unknown") break;
        EXPECT_NE(report::find_rule(rule), nullptr) << rule;
    }
    ASSERT_THAT(report::all_rules(), Not(IsEmpty()));
    for (const report::Rule& rule : report::all_rules()) {
        EXPECT_THAT(rule.summary, EndsWith(".")) << rule.name;
        EXPECT_THAT(rule.text, HasSubstr("```")) << rule.name;
        EXPECT_THAT(rule.text, HasSubstr("Not reported:")) << rule.name;
    }
}

}  // namespace
}  // namespace cleat::test
