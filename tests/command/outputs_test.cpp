// No output costs the user a file.
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "command/cleat_fixture.hpp"

namespace cleat::test {
namespace {

using testing::HasSubstr;

class OutputFiles : public CleatFixture {
protected:
    void save(const std::string& name, const Words& actions) {
        Words words{"check", "--json", name, "--", subject};
        words.insert(words.end(), actions.begin(), actions.end());
        run(cleat(words));
    }

    void expect_refused(const std::string& name, const Words& words) {
        const std::string before = read_file(directory / name);
        const Outcome outcome = run(cleat(words));
        EXPECT_EQ(outcome.status, 125);
        EXPECT_THAT(outcome.err, HasSubstr("would be overwritten"));
        EXPECT_EQ(outcome.out, "") << "the program ran";
        EXPECT_EQ(read_file(directory / name), before);
    }

    Outcome in_shell(const std::string& script) { return run(command({"bash", "-c", script, cleat_path})); }
};

TEST_F(OutputFiles, EachFormatReplacesItsOwnFilesAndNoOthers) {
    const Words flags{"--json=", "--sarif=", "--html=", "--trace=", "--gen-suppressions="};
    for (const std::string& flag : flags) {
        for (int time = 0; time < 2; ++time) {
            EXPECT_EQ(run(cleat({"check", flag + flag.substr(2), "--", subject, "leak"})).status, 66) << flag;
        }
    }
    directory.write("notes=", "my notes\n");
    directory.write("schema=", R"({"schema": 1, "tables": []})");
    directory.write("lint=", R"({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}}]})");
    for (const std::string& flag : flags) {
        for (const std::string name :
             {"json=", "sarif=", "html=", "trace=", "gen-suppressions=", "notes=", "schema=", "lint="}) {
            if (name != flag.substr(2)) expect_refused(name, {"check", flag + name, "--", "echo", "ran"});
        }
    }
}

TEST_F(OutputFiles, AMergeReplacesOnlyAMergeOrItsBaseline) {
    save("r-1.json", {"leak"});
    save("r-2.json", {});
    expect_refused("r-1.json", {"report", "--json", "r-1.json", "r-2.json"});
    directory.write("r-1.json", nlohmann::json::parse(read_file(directory / "r-1.json")).dump());
    expect_refused("r-1.json", {"report", "--html", "r-1.json", "r-2.json"});

    EXPECT_EQ(run(cleat({"report", "--json", "all.json", "r-1.json"})).status, 66);
    EXPECT_EQ(run(cleat({"report", "--json", "all.json", "r-2.json"})).status, 0);
    EXPECT_EQ(run(cleat({"report", "--baseline", "r-1.json", "--json", "r-1.json", "r-2.json"})).status, 0);
    EXPECT_THAT(saved("r-1.json").findings, testing::IsEmpty());
}

TEST_F(OutputFiles, EditedSuppressionsAreKept) {
    run(cleat({"check", "--gen-suppressions=s", "--", subject, "leak"}));
    directory.write("s", read_file(directory / "s") + "# Ask before you fix this.\n");
    expect_refused("s", {"check", "--gen-suppressions=s", "--", "echo", "ran"});
}

TEST_F(OutputFiles, AFileThatTheProgramMakesIsKept) {
    EXPECT_EQ(run(check({"sh", "-c", "echo results >report.json"})).status, 125);
    EXPECT_EQ(read_file(directory / "report.json"), "results\n");
}

TEST_F(OutputFiles, TwoNamesForOneFileAreRefused) {
    std::filesystem::create_symlink("o", directory / "link");
    for (const std::string other : {"./o", "link"}) {
        EXPECT_THAT(run(cleat({"check", "--json", "o", "--sarif", other, "--", "true"})).err,
                    HasSubstr("two outputs"));
    }
    EXPECT_THAT(run(cleat({"check", "--json", "-", "--sarif", "/dev/fd/1", "--", "true"})).err,
                HasSubstr("two outputs"));
}

TEST_F(OutputFiles, LinksAndModesStay) {
    save("real.json", {"leak"});
    chmod((directory / "real.json").c_str(), 0640);
    std::filesystem::create_symlink("real.json", directory / "report.json");
    EXPECT_EQ(run(check({subject})).status, 0);
    EXPECT_TRUE(std::filesystem::is_symlink(directory / "report.json"));
    EXPECT_THAT(saved("real.json").findings, testing::IsEmpty());
    EXPECT_EQ(std::filesystem::status(directory / "real.json").permissions(), std::filesystem::perms{0640});
}

TEST_F(OutputFiles, APipeIsWrittenDirectly) {
    const Outcome outcome = in_shell(R"(mkfifo p; cat p & "$0" check --json p -- true; wait; test -p p)");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("\"schema\""));
}

TEST_F(OutputFiles, ARunThatDidNotGetThroughDropsNoEntryOfTheBaseline) {
    save("report.json", {"leak"});
    const std::vector<Words> failures{
        {"true"}, {subject, "fail"}, {subject, "crash"}, {"sh", "-c", subject + " crash; true"}};
    for (const Words& program : failures) {
        run(check(program, {"--baseline", "report.json"}));
        EXPECT_EQ(saved_rules(), Words{"leak"}) << program.back();
    }
    EXPECT_EQ(run(check({subject, "leak"}, {"--baseline", "report.json"})).status, 0);
    run(check({subject}, {"--baseline", "report.json"}));
    EXPECT_EQ(saved_rules(), Words{});
}

TEST_F(OutputFiles, AFailedWriteLeavesTheOldFileAndNothingElse) {
    save("report.json", {"leak"});
    const std::string before = read_file(directory / "report.json");
    const Outcome outcome =
        in_shell(R"(ulimit -f 1; "$0" report --baseline report.json --json report.json report.json)");
    EXPECT_EQ(outcome.status, 125);
    EXPECT_EQ(read_file(directory / "report.json"), before);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.path()), {}), 1);
}

TEST_F(OutputFiles, AFailedWriteToTheStandardOutputFails) {
    save("report.json", {});
    for (const std::string words : {"report report.json", "explain", "--help", "check --json - -- true"}) {
        EXPECT_EQ(in_shell("\"$0\" " + words + " >/dev/full").status, 125) << words;
    }
}

TEST_F(OutputFiles, TheTextWaitsForANonBlockingPipe) {
    std::string unused;
    for (int i = 0; i < 500; ++i) unused += "leak function=absent\n";
    directory.write("s", unused);
    const Outcome outcome = in_shell(R"("$0" check --suppressions s -- )" CLEAT_CONFINED " non-blocking " +
                                     subject + " 2>&1 | (sleep 1; cat)");
    EXPECT_EQ(occurrences(outcome.out, "matched nothing"), 500);
    EXPECT_THAT(outcome.out, HasSubstr("no findings"));
}

}  // namespace
}  // namespace cleat::test
