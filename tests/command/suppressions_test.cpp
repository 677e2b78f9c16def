#include "report/triage/suppressions.hpp"
#include "report/formats/json/json.hpp"

#include "command/samples.hpp"

namespace cleat::test {
namespace {

bool suppresses(const std::string& text, const Finding& finding = buffer_leak()) {
    return std::ranges::any_of(report::parse_suppressions(text, "s.txt"),
                               [&](const report::Suppression& each) { return each.matches(finding); });
}

std::string objection_to(const std::string& text) {
    return message_thrown_by([&] { report::parse_suppressions(text, "s.txt"); });
}

TEST(Suppressions, MatchByRule) {
    EXPECT_TRUE(suppresses("leak"));
    EXPECT_TRUE(suppresses("*"));
    EXPECT_FALSE(suppresses("race"));
}

TEST(Suppressions, MatchAnyFrameUnlessHeldToTheHeadline) {
    EXPECT_TRUE(suppresses("leak function=main"));
    EXPECT_TRUE(suppresses("leak function=st* headline"));
    EXPECT_FALSE(suppresses("leak function=main headline"));
    EXPECT_FALSE(suppresses("leak function=ste"));
}

TEST(Suppressions, MatchFilesByTheirLastComponents) {
    EXPECT_TRUE(suppresses("* file=solver.c"));
    EXPECT_TRUE(suppresses("* file=src/*"));
    EXPECT_TRUE(suppresses("* file=/project/src/solver.c"));
    EXPECT_FALSE(suppresses("* file=olver.c"));
}

TEST(Suppressions, MatchAsPeopleTypeThem) {
    for (const std::string condition :
         {"function='step'", "function=step()", "function=step(int)", "function=\u201cstep\u201d",
          "function=\u2018step\u2019", "function=step\u00a0", "function=step,",
          "function=step, file=solver.c;", "function=step\u00a0headline", "file=./solver.c",
          "file=solver.c:20", "call=clCreateBuffer()"}) {
        EXPECT_TRUE(suppresses("leak " + condition)) << condition;
    }
    EXPECT_FALSE(suppresses("leak file=solver.c:21"));
    EXPECT_FALSE(suppresses("leak function='other'"));
    for (const std::string name : {"Sum::operator()", "Sum::operator,", "pair<int,int>::f", "a\u00a0b"}) {
        EXPECT_TRUE(suppresses("leak function=" + name + " headline", buffer_leak({frame_in(name, 1)})))
            << name;
    }
}

TEST(Suppressions, MatchModulesOfAnyVersion) {
    const Finding finding = buffer_leak({{.module = "libfx.so.2.1"}});
    EXPECT_TRUE(suppresses("* module=libfx.so", finding));
    EXPECT_FALSE(suppresses("* module=libf", finding));
    EXPECT_FALSE(suppresses("* function=*", finding));
}

TEST(Suppressions, NeedAllConditionsInOneFrame) {
    const Finding finding = buffer_leak({{.function = "inner", .module = "libfx.so"}, frame_in("main", 3)});
    EXPECT_TRUE(suppresses("leak call=clCreate* function=inner module=libfx.so", finding));
    EXPECT_FALSE(suppresses("leak function=main module=libfx.so", finding));
    EXPECT_FALSE(suppresses("leak call=clFlush function=inner", finding));
}

TEST(Suppressions, ReadAsEditorsSaveThem) {
    EXPECT_TRUE(suppresses("\ufeffleak function=step\r\n"));
    EXPECT_TRUE(suppresses("\ufeff# why\r\n\r\n \t\r\n\tleak \t function=\"step\"  \r\n\r\n"));
    EXPECT_TRUE(suppresses("leak function=step  # kept on purpose"));
    EXPECT_TRUE(suppresses("# why\rleak\r"));
    EXPECT_FALSE(suppresses("# leak\n\n"));
}

TEST(Suppressions, MistakesGetFileLineAndCause) {
    EXPECT_THAT(objection_to("leak\n\nleek"), StartsWith("s.txt:3: unknown rule 'leek'"));
    EXPECT_THAT(objection_to("leak:main"), StartsWith("s.txt:1: expected a rule or *"));
    EXPECT_THAT(objection_to("leak func=main"), EndsWith("but found 'func'"));
    EXPECT_THAT(objection_to("leak function = main"), HasSubstr("expected function=PATTERN"));
    EXPECT_THAT(objection_to("leak function= file=a.c"), HasSubstr("expected function=PATTERN"));
    EXPECT_THAT(objection_to("leak function=\"\""), HasSubstr("expected function=PATTERN"));
    EXPECT_THAT(objection_to("leak function=\"main"), HasSubstr("closing quote"));
    EXPECT_THAT(objection_to("leak file=a file=b"), HasSubstr("given twice"));
    EXPECT_THAT(objection_to("leak module=/usr/lib/libfx.so"), HasSubstr("without its directory"));
    EXPECT_THAT(objection_to(std::string("\xff\xfel\0e\0", 6)), HasSubstr("not UTF-8"));
}

TEST(Suppressions, GeneratedOnesMatchTheirFindingAndNoOther) {
    for (const char* name : {"main", "a<int, char*>::operator[]", "operator\"\" _x", "b\\ \xff\x1b\t"}) {
        const Finding finding = buffer_leak({frame_in(name, 20)});
        const std::string generated = to_suppressions(report_of({finding}));
        EXPECT_TRUE(suppresses(generated, finding)) << generated;
        const Report saved = report::parse_report(to_json_text(report_of({finding})), "r.json");
        EXPECT_TRUE(suppresses(generated, saved.findings.at(0))) << generated;
        EXPECT_FALSE(suppresses(generated, buffer_leak({frame_in("callee", 5), frame_in(name, 21)})));
    }
}

}  // namespace
}  // namespace cleat::test
