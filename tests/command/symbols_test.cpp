// Stacks of real programs, built and stripped in the usual ways.
#include "command/cleat_fixture.hpp"

namespace cleat::test {
namespace {

class Symbols : public CleatFixture {
protected:
    void shell(const std::string& script) {
        const Outcome outcome = run(command({"sh", "-ec", script, subject}));
        ASSERT_EQ(outcome.status, 0) << outcome.err;
    }

    std::vector<Frame> stack_of(const Words& program) {
        text = run(check(program)).err;
        return saved().findings.at(0).sites.at(0).stack;
    }

    static void expect_source_lines(const std::vector<Frame>& stack) {
        const auto brief = [&](std::size_t i) {
            return std::tuple(stack.at(i).function, stack.at(i).line, stack.at(i).inlined);
        };
        EXPECT_EQ(brief(0), std::tuple("make_buffer", marked_line("create"), true));
        EXPECT_EQ(brief(1), std::tuple("leak_buffers", marked_line("loop"), false));
        EXPECT_EQ(brief(2), std::tuple("main", marked_line("main"), false));
        EXPECT_EQ(stack.at(0).file, CLEAT_PROGRAM_SOURCES "/subject.c");
        EXPECT_THAT(stack.at(1).source, EndsWith("// mark: loop"));
    }

    std::string text;
};

TEST_F(Symbols, GoThroughInlinedFrames) {
    expect_source_lines(stack_of({subject, "leak"}));
    expect_source_lines(stack_of({CLEAT_OPTIMIZED_SUBJECT, "leak"}));
}

TEST_F(Symbols, NeedNoAddressIndexWhichClangLeavesOut) {
    shell(R"(objcopy --remove-section=.debug_aranges "$0" app)");
    expect_source_lines(stack_of({"./app", "leak"}));
}

TEST_F(Symbols, ComeFromASeparateDebugFile) {
    shell(R"(objcopy --only-keep-debug --compress-debug-sections "$0" app.debug
             objcopy --strip-all --add-gnu-debuglink=app.debug "$0" app)");
    expect_source_lines(stack_of({"./app", "leak"}));
}

TEST_F(Symbols, WithoutDebugInformationAreModuleSymbolAndOffset) {
    shell(R"(objcopy --strip-debug "$0" app)");
    const Frame frame = stack_of({"./app", "leak"}).at(0);
    EXPECT_EQ(std::tie(frame.function, frame.module, frame.file, frame.line),
              std::tuple("leak_buffers", "app", "", 0));
    EXPECT_THAT(text, testing::ContainsRegex("--> app\\+0x[0-9a-f]+ in leak_buffers\n"));
}

TEST_F(Symbols, OfAStrippedProgramAreOffsetsThatFitTheUnstrippedOne) {
    shell(R"(objcopy --strip-all "$0" app)");
    const Frame frame = stack_of({"./app", "leak"}).at(0);
    EXPECT_EQ(frame.function, "");
    EXPECT_EQ(frame.offset, stack_of({subject, "leak"}).at(0).offset);
}

TEST_F(Symbols, OfAReplacedOrDeletedProgramAreNotGuessed) {
    for (const char* afterwards : {"rm app", R"(rm app; cp "$1" app)"}) {
        // Cleat is stopped meanwhile, or it could read the symbols in time.
        const std::string script =
            std::string(R"(cp "$0" app; kill -STOP $PPID; ./app leak; )") + afterwards + "; kill -CONT $PPID";
        const Frame frame = stack_of({"sh", "-c", script, subject, CLEAT_OPTIMIZED_SUBJECT}).at(0);
        EXPECT_EQ(std::tie(frame.function, frame.module, frame.line), std::tuple("", "app", 0));
    }
}

TEST_F(Symbols, HeadlineIsTheUsersFrameNotOpenclHpps) {
    const std::vector<Frame> stack = stack_of({CLEAT_BINDINGS_SUBJECT});
    EXPECT_THAT(stack.at(0).file, EndsWith("/opencl.hpp"));
    const std::string line = std::to_string(marked_line("marker", "bindings.cpp"));
    EXPECT_THAT(
        text, testing::ContainsRegex("--> [^\n]*bindings.cpp:" + line + " in solver::Stepper::step<int>\n"));
    EXPECT_THAT(text, HasSubstr("through cl::CommandQueue::enqueueMarkerWithWaitList\n"));
    EXPECT_THAT(text, Not(HasSubstr("same variable")));
}

}  // namespace
}  // namespace cleat::test
