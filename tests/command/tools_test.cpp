// With a debugger, and with PyOpenCL.
#include "command/cleat_fixture.hpp"

namespace cleat::test {
namespace {

class Break : public CleatFixture {
protected:
    /// The marks of the lines at which gdb stopped.
    Words stops(Words options) {
        options.emplace_back("--break");
        const Outcome outcome = run(check({"gdb",
                                           "-nx",
                                           "-batch",
                                           "-iex",
                                           "set debuginfod enabled off",
                                           "-iex",
                                           "set debug-file-directory",
                                           "-ex",
                                           "run",
                                           "-ex",
                                           "bt",
                                           "-ex",
                                           "continue",
                                           "-ex",
                                           "bt",
                                           "-ex",
                                           "continue",
                                           "-ex",
                                           "info inferiors",
                                           "--args",
                                           recorded_subject,
                                           "faults"},
                                          options));
        EXPECT_THAT(outcome.out, HasSubstr("went on"));
        Words marks;
        for (const std::string mark : {"failed", "stale"}) {
            const std::string place = "recorded.c:" + std::to_string(marked_line(mark, "recorded.c")) + "\n";
            if (occurrences(outcome.out, place) > 0) marks.push_back(mark);
        }
        EXPECT_EQ(occurrences(outcome.out, "SIGTRAP"), marks.size());
        return marks;
    }
};

TEST_F(Break, StopsAtErrors) { EXPECT_THAT(stops({}), ElementsAre("stale")); }

TEST_F(Break, FollowsFailOnAndDisable) {
    EXPECT_THAT(stops({"--fail-on", "warning", "--disable", "use-after-release"}), ElementsAre("failed"));
}

TEST_F(Break, RunsOnWithoutADebugger) {
    const Outcome outcome = run(check({recorded_subject, "faults"}, {"--break"}));
    EXPECT_EQ(outcome.status, 66);
    EXPECT_EQ(outcome.out, "went on\n");
}

constexpr std::string_view racing_script = R"(import pyopencl as cl
context = cl.create_some_context(interactive=False)
first, second = cl.CommandQueue(context), cl.CommandQueue(context)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 64)
program = cl.Program(context, "kernel void bump(global int* value) { *value += 1; }").build()
def step(queue):
    program.bump(queue, (1,), None, buffer)
cl.enqueue_fill_buffer(first, buffer, b"0000", 0, 64)
step(second)
first.finish()
second.finish()
)";

using Python = CleatFixture;

TEST_F(Python, FindingsShowTheUsersLines) {
    directory.write("my app.py", racing_script);
    // Debian's packages are for this interpreter, whichever comes first on the path.
    Command command = check({"/usr/bin/python3", "my app.py"});
    command.environment["PYOPENCL_NO_CACHE"] = "1";
    const Outcome outcome = run(command);
    EXPECT_THAT(outcome.err,
                HasSubstr("--> my app.py:7 in step\n    7 | program.bump(queue, (1,), None, buffer)\n"));
    EXPECT_THAT(outcome.err, HasSubstr("called from my app.py:9 in <module>"));
    EXPECT_THAT(outcome.err, HasSubstr("--> my app.py:8 in <module>"));
    ASSERT_THAT(saved_rules(), ElementsAre("race"));

    const auto is_suppressed = [&](std::string_view line) {
        directory.write("rules", line);
        return occurrences(run(cleat({"report", "--suppressions", "rules", "report.json"})).out,
                           "1 suppressed") == 1;
    };
    EXPECT_TRUE(is_suppressed("race function=step headline"));
    EXPECT_TRUE(is_suppressed("race file=\"my app.py\""));
    EXPECT_FALSE(is_suppressed("race function=<module> headline"));
}

}  // namespace
}  // namespace cleat::test
