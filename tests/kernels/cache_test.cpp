// The cache of twins saves work, and never changes a verdict.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>

#include "stage.hpp"

namespace cleat::test {
namespace {

namespace fs = std::filesystem;

Stage spilling() { return Stage{case_file("small.cl"), {"build", "buffer a 8", "launch spill 1 a 2"}}; }

void expect_the_spill(const Stage& stage) {
    const CheckedRun checked = stage.checked();
    expect_all_checked(checked);
    EXPECT_THAT(kinds_in(checked), testing::ElementsAre("kernel-out-of-bounds.write"));
}

/// With its inode, which changes when an entry is stored anew.
std::map<fs::path, ino_t> entries_in(const fs::path& folder) {
    std::map<fs::path, ino_t> entries;
    for (const auto& entry : fs::directory_iterator{folder}) {
        struct stat status{};
        if (stat(entry.path().c_str(), &status) == 0) entries[entry.path()] = status.st_ino;
    }
    return entries;
}

TEST(TwinCache, IsPrivateAndReusedAndSurvivesDamage) {
    const Stage stage = spilling();
    const fs::path twins = stage.folder / "cache/twins";
    expect_the_spill(stage);
    const auto entries = entries_in(twins);
    ASSERT_FALSE(entries.empty());
    EXPECT_EQ(fs::status(twins).permissions(), fs::perms::owner_all);

    expect_the_spill(stage);
    EXPECT_EQ(entries_in(twins), entries);

    for (const auto& [path, inode] : entries) {
        const auto near_the_end = static_cast<std::streamoff>(fs::file_size(path) * 9 / 10);
        std::fstream{path, std::ios::in | std::ios::out}.seekp(near_the_end) << "damage";
    }
    expect_the_spill(stage);
    for (const auto& [path, inode] : entries) fs::resize_file(path, fs::file_size(path) / 2);
    expect_the_spill(stage);
}

TEST(TwinCache, IsNotNeeded) {
    Stage stage = spilling();
    stage.command.environment["XDG_CACHE_HOME"] = stage.folder / "caches";
    stage.command.environment["CLEAT_CACHE_DIR"] = "";
    expect_the_spill(stage);
    EXPECT_FALSE(fs::exists(stage.folder / "caches/cleat"));
}

TEST(TwinCache, FollowsAnIncludedFileThatChanges) {
    const TemporaryDirectory files;
    const Stage stage{files.write("k.cl", "#include \"at.h\"\nkernel void put(global int* a) { a[AT] = 9; }"),
                      {"build -I " + files.path().string(), "buffer whole 12", "sub-buffer part whole 0 8",
                       "launch put 1 part", "print whole"}};
    files.write("at.h", "#define AT 1\n");
    const CheckedRun before = stage.checked();
    expect_all_checked(before);
    EXPECT_THAT(kinds_in(before), testing::IsEmpty());
    EXPECT_EQ(before.outcome.out, "whole: 0 9 2\n");

    files.write("at.h", "#define AT 2\n");
    const CheckedRun after = stage.checked();
    expect_all_checked(after);
    EXPECT_THAT(kinds_in(after), testing::ElementsAre("kernel-out-of-bounds.write"));
    EXPECT_EQ(after.outcome.out, "whole: 0 1 9\n");
}

}  // namespace
}  // namespace cleat::test
