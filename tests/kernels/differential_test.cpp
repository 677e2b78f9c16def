// Random kernels, with and without the checker. For a longer search:
//
//     CLEAT_TEST_SEED=100 CLEAT_TEST_KERNELS=500 kernel-tests --gtest_filter='*RandomKernels*'
//
// A rare seed differs through the driver: Intel's fuses other products in a twin than in its original, which
// `#pragma OPENCL FP_CONTRACT OFF` shows, and PoCL miscompiles some originals with conditional barriers.
#include <gmock/gmock.h>

#include <cstdio>
#include <cstdlib>

#include "random_kernel.hpp"
#include "stage.hpp"

namespace cleat::test {
namespace {

unsigned setting(const char* name, unsigned otherwise) {
    const char* text = std::getenv(name);
    return text ? std::stoul(text) : otherwise;
}

class RandomKernels : public testing::TestWithParam<unsigned> {
protected:
    std::filesystem::path write_kernel(bool plant_faults) {
        text_ = random_kernel(GetParam(), plant_faults);
        return files_.write("random.cl", text_);
    }

    void TearDown() override {
        if (HasFailure()) std::puts(text_.c_str());
    }

private:
    TemporaryDirectory files_;
    std::string text_;
};

TEST_P(RandomKernels, ACorrectOneIsSilentAndGivesTheSameBytes) {
    const Stage stage{write_kernel(false)};
    const Outcome plain = stage.plain();
    ASSERT_EQ(plain.status, 0) << plain.err;
    for (const char* mode : {"fast", "full"}) {
        SCOPED_TRACE(mode);
        const CheckedRun checked = stage.checked({"--kernels", mode});
        expect_all_checked(checked);
        expect_marked_findings(checked, {});
        EXPECT_EQ(checked.outcome.out, plain.out);
    }
}

TEST_P(RandomKernels, PlantedFaultsAreFoundAtTheirLines) {
    const std::filesystem::path file = write_kernel(true);
    const CheckedRun checked = Stage{file}.checked();
    expect_all_checked(checked);
    expect_marked_findings(checked, {file});
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomKernels,
                         testing::Range(setting("CLEAT_TEST_SEED", 1),
                                        setting("CLEAT_TEST_SEED", 1) + setting("CLEAT_TEST_KERNELS", 2)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace cleat::test
