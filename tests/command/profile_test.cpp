// --profile, repeated-upload and --as-gpu on real drivers. The times are compared with the program's own, or
// with a sleep that they cannot be shorter than.
#include <nlohmann/json.hpp>

#include "command/cleat_fixture.hpp"
#include "report/profile/sums.hpp"

namespace cleat::test {
namespace {

using report::Profile;

class Workloads : public CleatFixture {
protected:
    Outcome check_workload(Words arguments, const Words& options, const std::string& driver = "pocl") {
        arguments.insert(arguments.begin(), CLEAT_WORKLOADS);
        Command checked = check(arguments, options);
        checked.environment["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors/" + driver + ".icd";
        checked.environment["RUSTICL_ENABLE"] = "llvmpipe";
        if (arguments[1] == "two-devices") checked.environment["POCL_DEVICES"] = "pthread pthread";
        Outcome outcome = run(checked);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return outcome;
    }

    static Profile::Sum sum_at(const Profile::Rows& rows, const std::string& name, const std::string& mark) {
        Profile::Sum sum;
        for (const Profile::Row& row : rows) {
            if (row.name == name && passes_line(row.site, marked_line(mark, "workloads.c"))) sum += row.sum;
        }
        return sum;
    }
};

TEST_F(Workloads, AProfileAgreesWithTheProgramsOwnEvents) {
    const Outcome outcome = check_workload({"sleeper"}, {"--profile"});
    double in_kernels = 0;
    double first_to_last = 0;
    std::istringstream(outcome.out) >> in_kernels >> first_to_last;

    const Profile profile = saved().profile.value();
    ASSERT_THAT(profile.devices, SizeIs(1));
    const Profile::Device& device = profile.devices[0];
    EXPECT_EQ(device.running.timed_count, 60);
    // The checker's own time is left out.
    EXPECT_LE(device.busy_seconds() + device.idle_seconds(), first_to_last + 1e-6);
    EXPECT_GE(sum_at(device.idle, "host-computing", "table").seconds, 19 * 0.0045);
    ASSERT_THAT(profile.kernels, SizeIs(1));
    EXPECT_EQ(profile.kernels[0].sum.count, 20);
    EXPECT_NEAR(profile.kernels[0].sum.seconds, in_kernels, 1e-8);
    EXPECT_EQ(sum_at(profile.transfers, "upload", "table").bytes, 20 << 20);
    EXPECT_EQ(sum_at(profile.transfers, "download", "read").bytes, 20 * 4096);
    EXPECT_EQ(sum_at(profile.builds, "", "build").count, 1);
    EXPECT_EQ(sum_at(profile.waits, "", "read").count, 20);

    ASSERT_EQ(saved_rules(), Words{"repeated-upload"});
    EXPECT_EQ(saved().findings[0].count, 19);
    EXPECT_EQ(saved().findings[0].bytes, 19 << 20);
    for (const char* part :
         {": busy ", "the host was computing, before clEnqueueWriteBuffer at ", "20 launches  work",
          "20 uploads, 20 MiB at ", "off for the profile: the checks inside kernels"})
        EXPECT_THAT(outcome.err, HasSubstr(part));
    EXPECT_THAT(outcome.err, Not(HasSubstr("did not look inside")));

    const auto written = nlohmann::json::parse(read_file(directory / "report.json"))["profile"];
    EXPECT_NEAR(written["devices"][0]["idle_seconds"], device.idle_seconds(), 1e-9);
    EXPECT_EQ(written["kernels"][0]["name"], "work");
    const Outcome twice = run(cleat({"report", "--json", "-", "report.json", "report.json"}));
    const auto doubled = nlohmann::json::parse(twice.out)["profile"];
    EXPECT_NEAR(doubled["devices"][0]["busy_seconds"], 2 * device.busy_seconds(), 1e-9);
    EXPECT_EQ(doubled["kernels"][0]["launches"], 40);
    EXPECT_THAT(twice.err, HasSubstr("the times of 2 processes"));
}

TEST_F(Workloads, AProfileNamesBuildsAndUserEvents) {
    check_workload({"held-up"}, {"--profile"});
    const Profile profile = saved().profile.value();
    const Profile::Rows& idle = profile.devices.at(0).idle;
    EXPECT_GE(sum_at(idle, "user-event", "gated").seconds, 0.018);
    const auto rebuild = std::ranges::find(profile.builds, 3, [](const Profile::Row& row) {
        return std::ranges::count(row.site.stack, true, &Frame::own);
    });
    ASSERT_NE(rebuild, profile.builds.end());
    EXPECT_NEAR(sum_at(idle, "build", "build").seconds, rebuild->sum.seconds, 1e-3);
}

TEST_F(Workloads, AProfileTellsTwoDevicesApartAndNamesWhatOneWaitsFor) {
    check_workload({"two-devices"}, {"--profile"});
    const Profile profile = saved().profile.value();
    ASSERT_THAT(profile.devices, SizeIs(2));
    const Profile::Rows& idle = profile.devices[0].idle;
    EXPECT_GT(sum_at(idle, "other-queue", "dependent").seconds, 0);
    EXPECT_GT(sum_at(idle, "blocking-call", "finish").seconds, 0);
    EXPECT_GE(profile.devices[0].idle_seconds(), profile.kernels.at(0).sum.seconds / 2);
}

TEST_F(Workloads, AProfileCountsOverlappingQueuesOfThreadsOnce) {
    check_workload({"threads", "1500"}, {"--profile"});
    const Profile profile = saved().profile.value();
    EXPECT_EQ(profile.kernels.at(0).sum.timed_count, 4500);
    EXPECT_GT(profile.devices.at(0).running.seconds, 0);
    EXPECT_LE(profile.devices.at(0).running.seconds, profile.kernels[0].sum.seconds + 1e-9);
}

TEST_F(Workloads, AProfileWithoutTheDevicesTimesStillCounts) {
    const Outcome outcome = check_workload({"repeated-uploads"}, {"--profile"}, "rusticl");
    const auto written = nlohmann::json::parse(read_file(directory / "report.json"))["profile"];
    EXPECT_EQ(written["kernels"][0]["launches"], 20);
    // Later releases of Rusticl have a clock.
    EXPECT_EQ(written["devices"][0]["busy_seconds"].is_null(),
              outcome.err.find("the driver gave none") != std::string::npos);
}

TEST_F(Workloads, AProgramThatNeverWaitsHasTimesWhenItIsCutShort) {
    EXPECT_THAT(check_workload({"polls"}, {"--profile"}).err, Not(HasSubstr("had no times")));
    EXPECT_EQ(saved().profile.value().kernels.at(0).sum.timed_count, 2);

    EXPECT_THAT(check_workload({"callbacks"}, {"--profile"}).err, Not(HasSubstr("the driver gave none")));
    EXPECT_GE(saved().profile.value().kernels.at(0).sum.timed_count, 1);
}

TEST_F(Workloads, ACopyThatTakesNoEventLeavesTheDeviceBusy) {
    EXPECT_THAT(check_workload({"svm-copies"}, {"--profile"}).err, Not(HasSubstr("not yet seen")));
    const Profile profile = saved().profile.value();
    const double copying = sum_at(profile.waits, "", "svm").seconds;
    EXPECT_GT(copying, 0);
    EXPECT_GE(profile.devices.at(0).busy_seconds(), copying / 2);
}

TEST_F(Workloads, UploadsWhoseChangesNoSampleHasAreNotCounted) {
    check_workload({"alternating-uploads"}, {});
    ASSERT_EQ(saved_rules(), Words{"repeated-upload"});
    EXPECT_THAT(saved().findings[0].count, testing::AllOf(testing::Ge(20), testing::Le(40)));
}

TEST_F(Workloads, ChecksThatWouldDistortAProfileAreRefused) {
    for (const char* option : {"--guard-host", "--kernels=full"})
        EXPECT_THAT(run(check({"true"}, {"--profile", option})).err, HasSubstr("would distort"));
}

TEST_F(Workloads, RepeatedUploadsAreCountedForEachRange) {
    check_workload({"repeated-uploads"}, {});
    const Report report = saved();
    ASSERT_EQ(saved_rules(), (Words{"repeated-upload", "repeated-upload"}));
    EXPECT_EQ(report.findings[0].bytes, 19 * 4096);
    EXPECT_EQ(report.findings[1].bytes, 19 * 2048);
}

TEST_F(Workloads, RepeatedUploadsGoByWhatAKernelWritesAndNotByConst) {
    for (const Words& options : {Words{}, Words{"--profile"}}) {
        check_workload({"misdeclared-uploads"}, options);
        ASSERT_EQ(saved_rules(), Words{"repeated-upload"});
        EXPECT_EQ(saved().findings[0].bytes, 19 * 2048);
    }
    run(cleat({"report", "--save-baseline", "b.json", "report.json"}));
    const Outcome unread =
        check_workload({"misdeclared-uploads"}, {"--kernels", "off", "--baseline", "b.json"});
    EXPECT_THAT(unread.err, Not(HasSubstr("fixed")));
}

TEST_F(Workloads, UploadsThatAreNeededAreNoRepeats) {
    for (const Words& options : {Words{}, Words{"--profile"}}) {
        const Outcome outcome = check_workload({"needed-uploads"}, options);
        EXPECT_THAT(saved_rules(), IsEmpty()) << outcome.err;
    }
}

TEST_F(Workloads, AProgramThatFindsNoGpuIsToldOf) {
    const Outcome outcome = check_workload({"gpu-only"}, {});
    EXPECT_THAT(outcome.err, HasSubstr("no kernel ran"));
    EXPECT_EQ(saved().kernel_ran, false);
    EXPECT_EQ(run(cleat({"report", "--require-kernels", "report.json"})).status, 66);
}

TEST_F(Workloads, AsGpuShowsItACpu) {
    for (const char* driver : {"pocl", "rusticl"}) {
        const Outcome outcome = check_workload({"gpu-only"}, {"--as-gpu", "--require-kernels"}, driver);
        EXPECT_EQ(outcome.out, "gpu 1 cpu 0 cpus 0 context 0\n") << driver;
        EXPECT_THAT(outcome.err, Not(HasSubstr("no kernel ran")));
        EXPECT_THAT(saved_rules(), IsEmpty());
    }
}

}  // namespace
}  // namespace cleat::test
