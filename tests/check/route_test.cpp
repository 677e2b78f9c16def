// However a program reaches OpenCL, each call is seen once, and the program sees what it would without cleat.
#include <gmock/gmock.h>

#include "checked_run.hpp"

namespace cleat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int calls_in_work = 6;

/// With all of the machine's drivers, so that their order shows.
Command with_all_drivers(std::vector<std::string> arguments) {
    return {std::move(arguments), {{"OCL_ICD_VENDORS", std::nullopt}, {"RUSTICL_ENABLE", "llvmpipe"}}};
}

/// Gives the program's output.
std::string expect_work_is_seen(const Command& command, const std::vector<std::string>& options = {}) {
    const CheckedRun checked = run_checked(command, options);
    SCOPED_TRACE(checked.outcome.err);
    EXPECT_EQ(checked.outcome.status, 66);
    EXPECT_EQ(checked.report.at("calls"), calls_in_work);
    EXPECT_THAT(checked.findings(), ElementsAre("error[leak]"));
    EXPECT_EQ(checked.report.at("/findings/0/sites/0/stack/0/function"_json_pointer), "work");
    EXPECT_EQ(checked.outcome.out, run(command).out);
    return checked.outcome.out;
}

TEST(Routes, LinkedLoader) { expect_work_is_seen(with_all_drivers({CLEAT_LINKED})); }

TEST(Routes, LoaderOpenedByAnyNameAndClosed) {
    for (const char* name : {"libOpenCL.so.1", "libOpenCL.so", CLEAT_SYSTEM_LOADER}) {
        expect_work_is_seen(with_all_drivers({CLEAT_OPENER, "loader", name}));
    }
}

TEST(Routes, LoaderThatComesWithAPlugin) {
    expect_work_is_seen(with_all_drivers({CLEAT_OPENER, "plugin", CLEAT_PLUGIN}));
}

TEST(Routes, LayerCatchesWhatPassesByThePreload) {
    expect_work_is_seen(with_all_drivers({CLEAT_OPENER, "deep", CLEAT_PLUGIN}));
}

TEST(Routes, BundledLoaderWithoutLayers) {
    EXPECT_THAT(expect_work_is_seen(with_all_drivers({CLEAT_BUNDLING})),
                HasSubstr("1 platforms, first Portable"));
}

TEST(Routes, LoaderWithoutLayersOpenedByItsPath) {
    EXPECT_THAT(expect_work_is_seen(with_all_drivers({CLEAT_OPENER, "loader", CLEAT_PLAIN_LOADER})),
                HasSubstr("1 platforms"));
}

TEST(Routes, LayerAloneReportsAtExit) {
    Command command = on_default_driver({CLEAT_LINKED});
    command.environment["OPENCL_LAYERS"] = CLEAT_CHECKER;
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("error[leak]: 1 buffer"));
    EXPECT_THAT(outcome.err, HasSubstr("6 OpenCL calls"));
}

TEST(Routes, OtherLookupsAreUntouched) {
    EXPECT_EQ(run_checked({{CLEAT_OPENER, "lookups"}}).outcome.out,
              "OpenCL absent\nnext is next to the program\n");
}

TEST(Routes, ChildThatClosesItsDescriptorsAndClearsItsEnvironment) {
    const CheckedRun checked = run_checked(on_default_driver({CLEAT_FAMILY}));
    EXPECT_EQ(checked.report.at("calls"), (2 * calls_in_work) + 1);
    EXPECT_THAT(checked.findings(), ElementsAre("error[leak]", "error[leak]"));
}

TEST(Hosts, ProgramWithAddressSanitizer) {
    Command command = on_default_driver({CLEAT_SANITIZED});
    command.environment["ASAN_OPTIONS"] = "detect_leaks=0";
    expect_work_is_seen(command);

    // The driver may leak, but the checker must add nothing.
    command.environment["ASAN_OPTIONS"] = "detect_leaks=1";
    EXPECT_THAT(run_checked(command).outcome.err,
                testing::Not(HasSubstr("in operator new(unsigned long) (" CLEAT_CHECKER)));
}

TEST(Hosts, ProgramWithItsOwnAllocator) { expect_work_is_seen(on_default_driver({CLEAT_OWN_ALLOCATOR})); }

TEST(Hosts, WatchedPagesDisturbNoSanitizerOrAllocator) {
    for (const char* program : {CLEAT_SANITIZED, CLEAT_OWN_ALLOCATOR}) {
        Command command = on_default_driver({program});
        command.environment["ASAN_OPTIONS"] = "detect_leaks=0";
        expect_work_is_seen(command, {"--guard-host"});
    }
}

TEST(Hosts, CheckerShowsNothingButItsEntryPoints) {
    std::istringstream symbols{
        run({{"nm", "-D", "--defined-only", "--format=just-symbols", CLEAT_CHECKER}}).out};
    std::vector<std::string> others;
    for (std::string name; symbols >> name;) {
        if (!name.starts_with("cl")) others.push_back(name);
    }
    EXPECT_THAT(others, ElementsAre("_Exit", "_exit", "aligned_alloc", "calloc", "dlsym", "exit", "free",
                                    "malloc", "malloc_usable_size", "memalign", "munmap", "posix_memalign",
                                    "quick_exit", "realloc", "sigaction", "signal"));
}

TEST(Hosts, CheckerHasEveryFunctionOfTheLoader) {
    const auto exports = [](const char* library) {
        return run({{"nm", "-D", "--defined-only", "--format=just-symbols", "--without-symbol-versions",
                     library}})
            .out;
    };
    const std::string own = exports(CLEAT_CHECKER);
    std::istringstream symbols{exports(CLEAT_SYSTEM_LOADER)};
    int functions = 0;
    for (std::string name; symbols >> name;) {
        if (!name.starts_with("cl")) continue;
        ++functions;
        EXPECT_THAT(own, HasSubstr(name + "\n"));
    }
    EXPECT_GT(functions, 120);
}

}  // namespace
}  // namespace cleat::test
