#include "rig.hpp"

namespace {

cleat::device best_device_given(const std::string& selector) {
    const scoped_variable chosen{"CLEAT_DEVICE", selector};
    return cleat::best_device();
}

}  // namespace

TEST(Devices, AreChosenByTypeNameIndexAndVariable) {
    const cleat::device best = cleat::all_devices().at(0);
    std::string shouted = best.name();
    for (char& letter : shouted) letter = static_cast<char>(std::toupper(letter));

    EXPECT_EQ(cleat::find_device(best.type()), best);
    EXPECT_EQ(cleat::find_device(shouted), best);
    EXPECT_EQ(cleat::find_device(best.platform().name()), best);
    EXPECT_EQ(best_device_given("0"), best);
    EXPECT_ERROR(best_device_given("abacus"), no_device, "CLEAT_DEVICE=abacus; 0 is the");
    EXPECT_ERROR(cleat::find_device("99"), no_device, best.name());
}

TEST(Devices, SubDevicesRunCommands) {
    const cleat::device whole = cleat::best_device();
    if (whole.info<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES) < 2) {
        EXPECT_ERROR(whole.partition(1), invalid_argument, "cannot be divided");
        return;
    }
    EXPECT_ERROR(whole.partition(0), invalid_argument, "compute units");
    const cleat::device part = whole.partition(1).at(1);
    EXPECT_EQ(part.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
    const cleat::context ctx{part};
    const cleat::queue queue{ctx};
    EXPECT_EQ(queue.download(queue.upload(counting(4))).get(), counting(4));
}

// Run by itself, with no driver visible.
TEST(Devices, DISABLED_WithNoneTheErrorSaysWhatToInstall) {
    EXPECT_TRUE(cleat::all_devices().empty());
    EXPECT_ERROR(cleat::best_device(), no_device, is_windows ? "CPU Runtime" : "pocl-opencl-icd");
}
