// Runs example-stereo as a user would, on a generated pair whose disparity is known.
#include <cleat/device.hpp>

#include <gtest/gtest.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

namespace {

using bytes = std::vector<unsigned char>;

class Stereo : public testing::Test {
protected:
    // No multiples of the kernel's tile.
    static constexpr int width = 101, height = 53, max_disparity = 21;

    /// A near rectangle before a far wall.
    static int truth(int x, int y) { return x >= 45 && x < 85 && y >= 12 && y < 42 ? max_disparity : 5; }

    static bytes load(const std::string& path) {
        int columns = 0, rows = 0;
        stbi_uc* data = stbi_load(path.c_str(), &columns, &rows, nullptr, 1);
        bytes grey(data, data + std::ptrdiff_t{columns} * rows);
        stbi_image_free(data);
        return grey;
    }

    static double share_within_two(const bytes& found, const bytes& expected) {
        double known = 0, close = 0;
        for (std::size_t at = 0; at < expected.size(); ++at) {
            known += expected[at] != 0;
            close += expected[at] != 0 && std::abs(found.at(at) - expected[at]) <= 2;
        }
        return close / known;
    }

    void SetUp() override {
        ASSERT_TRUE(mkdtemp(folder.data()));
        std::mt19937 random{1};
        std::generate(right.begin(), right.end(), [&] { return random() % 256; });
        for (int at = 0; at < width * height; ++at) {
            const int shift = truth(at % width, at / width);
            known_disparity[at] = at % width >= shift ? shift : 0;
            left[at] = right[at - known_disparity[at]];
        }
        stbi_write_png(path("left.png").c_str(), width, height, 1, left.data(), 0);
        stbi_write_png(path("right.png").c_str(), width, height, 1, right.data(), 0);
    }

    void TearDown() override { std::filesystem::remove_all(folder); }

    std::string path(const std::string& name) const { return folder + "/" + name; }

    int run(const std::string& arguments, const std::string& before = "") {
        const int status = std::system(
            ("cd " + folder + " && " + before + " '" EXAMPLE_STEREO "' " + arguments + " >log 2>&1").c_str());
        std::ifstream file{path("log")};
        std::getline(file, log, '\0');
        return WEXITSTATUS(status);
    }

    bytes match(const std::string& left_name, const std::string& options = "") {
        std::filesystem::remove(path("out.png"));
        EXPECT_EQ(run(left_name + " right.png out.png --max-disparity " + std::to_string(max_disparity) +
                      " " + options),
                  0)
            << log;
        return load(path("out.png"));
    }

    void expect_refusal(const std::string& arguments, const std::string& cause) {
        EXPECT_NE(run(arguments), 0) << arguments;
        EXPECT_NE(log.find(cause), log.npos) << log;
        EXPECT_FALSE(std::filesystem::exists(path("out.png")));
    }

    /// Block matching as its definition has it.
    bytes plain_match() const {
        const auto pixel = [](const bytes& image, int x, int y) {
            return image[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
        };
        bytes result(left.size());
        for (int at = 0; at < width * height; ++at) {
            std::vector<int> costs(std::min(max_disparity, at % width) + 1);
            for (int shift = 0; shift < std::ssize(costs); ++shift) {
                for (int near = 0; near < 81; ++near) {
                    const int x = at % width + near % 9 - 4, y = at / width + near / 9 - 4;
                    costs[shift] += std::abs(pixel(left, x, y) - pixel(right, x - shift, y));
                }
            }
            result[at] = std::min_element(costs.begin(), costs.end()) - costs.begin();
        }
        return result;
    }

    std::string folder = testing::TempDir() + "cleat-stereo-XXXXXX", log;
    bytes left = bytes(std::size_t{width} * height), right = left, known_disparity = left;
};

TEST_F(Stereo, FindsTheSameOnOneDeviceAndOnSeveral) {
    const bytes expected = plain_match();
    EXPECT_GT(share_within_two(expected, known_disparity), 0.95);
    EXPECT_EQ(match("left.png"), expected);
    EXPECT_EQ(match("left.png", "--device 0 --device 0"), expected);
    EXPECT_EQ(match("left.png", "--device 0 --device 0 --frames 6"), expected);
    EXPECT_NE(log.find("6 frames of 101x53"), log.npos) << log;
    EXPECT_NE(log.find("frames per second"), log.npos) << log;
    EXPECT_NE(log.find("%  " + cleat::all_devices().front().name()), log.npos) << log;
}

using StereoFiles = Stereo;

TEST_F(StereoFiles, ReadsImagesAsPeopleSaveThem) {
    std::string rgba, deep, text, colour;
    for (const unsigned char grey : left) {
        const int twelve_bits = grey * 4095 / 255;
        rgba += std::string(3, static_cast<char>(grey)) + '\x80';
        colour += std::string(3, static_cast<char>(grey));
        deep += {static_cast<char>(twelve_bits / 256), static_cast<char>(twelve_bits % 256)};
        text += "\r\n" + std::to_string(grey);
    }
    stbi_write_png(path("rgba.png").c_str(), width, height, 4, rgba.data(), 0);
    stbi_write_jpg(path("left.jpg").c_str(), width, height, 3, colour.data(), 95);
    std::ofstream{path("deep.pgm")} << "P5\n# a comment\n101 53\n# another\n4095\n" << deep;
    std::ofstream{path("text.pgm")} << "P2 101 53 255" << text;
    std::ofstream{path("colour.ppm")} << "P6 101 53 255\n" << colour;

    const std::string plain{left.begin(), left.end()};
    std::ofstream{path("windows.pgm")} << "P5\r\n# a comment\r\n101 53\r\n255\r\n" << plain;
    std::ofstream{path("mac.pgm")} << "P5\r# a comment\r101 53\r255# another\r" << plain;

    const bytes expected = plain_match();
    for (const char* name : {"rgba.png", "deep.pgm", "text.pgm", "colour.ppm", "windows.pgm", "mac.pgm"})
        EXPECT_EQ(match(name), expected) << name;
    EXPECT_GT(share_within_two(match("left.jpg"), known_disparity), 0.95);
}

TEST_F(StereoFiles, ReadsTenBitsInSixteenAndFromAPipe) {
    for (const auto& [name, image] : {std::pair{"left.pgm", left}, std::pair{"right.pgm", right}}) {
        std::ofstream file{path(name)};
        file << "P5 101 53 65535\n";
        for (const unsigned char grey : image)
            file << static_cast<char>(grey / 64) << static_cast<char>(grey % 64 * 4);
    }
    const std::string rest = " out.png --max-disparity " + std::to_string(max_disparity);
    ASSERT_EQ(run("left.pgm right.pgm" + rest), 0) << log;
    EXPECT_EQ(load(path("out.png")), plain_match());

    std::filesystem::remove(path("out.png"));
    ASSERT_EQ(run("/dev/stdin right.png" + rest, "cat left.png |"), 0) << log;
    EXPECT_EQ(load(path("out.png")), plain_match());
}

TEST_F(StereoFiles, RefusesBadInputAndSaysWhy) {
    stbi_write_png(path("small.png").c_str(), 10, 7, 1, left.data(), 0);
    std::ofstream{path("words.png")} << "not an image";
    std::ofstream{path("short.pgm")} << "P5 101 53 255\n" << std::string(left.size() - 1, 'x');
    std::ofstream{path("huge.pgm")} << "P5 60000 60000 255\n";
    std::ofstream{path("negative.pgm")} << "P5 -101 53 255\n";
    std::ofstream{path("words.pgm")} << "P2 2 1 255 7 seven";
    std::ofstream{path("empty.png")} << "";
    std::filesystem::copy_file(path("left.png"), path("short.png"));
    std::filesystem::resize_file(path("short.png"), 2000);

    expect_refusal("absent.png right.png out.png", "cannot read absent.png: No such file");
    expect_refusal(". right.png out.png", "cannot read .: Is a directory");
    expect_refusal("left.png words.png out.png", "cannot read words.png: it is not PNG");
    expect_refusal("short.png right.png out.png", "cannot read short.png: it is damaged");
    expect_refusal("short.pgm right.png out.png", "ends before its last pixel");
    expect_refusal("empty.png right.png out.png", "it is empty");
    expect_refusal("negative.pgm right.png out.png", "the width is not a valid number");
    expect_refusal("words.pgm right.png out.png", "a pixel is not a valid number");
    expect_refusal("huge.pgm right.png out.png", "256 million pixels");
    expect_refusal("left.png small.png out.png", "left.png is 101x53, and small.png is 10x7");
    expect_refusal("left.png right.png ./left.png", "would overwrite the input");
    expect_refusal("left.png right.png out.png --max-disparity 256", "0 to 255");
    expect_refusal("left.png right.png out.png --frames 0", "--frames");
    expect_refusal("left.png right.png out.png --device abacus", "no OpenCL device matches 'abacus'");
    // These would never end if the matching came first.
    expect_refusal("left.png right.png absent/out.png --frames 1000000000",
                   "cannot write absent/out.png: No such");
    expect_refusal("left.png right.png . --frames 1000000000", "cannot write .: Is a directory");
    expect_refusal("left.png right.png /dev/full", "cannot write /dev/full: No space left");
}

// The Middlebury pair is not part of the project. CLEAT_ALOE names a directory that has it.
TEST_F(Stereo, DISABLED_GetsMostOfAloeRight) {
    const char* aloe = std::getenv("CLEAT_ALOE");
    ASSERT_TRUE(aloe) << "CLEAT_ALOE must name the directory of aloeL.jpg, aloeR.jpg and aloeGT.png";
    const std::string stem = std::filesystem::absolute(aloe) / "aloe";
    const std::string arguments = "'" + stem + "L.jpg' '" + stem + "R.jpg' --max-disparity 224 ";
    ASSERT_EQ(run(arguments + "one.png --device 0"), 0) << log;
    ASSERT_EQ(run(arguments + "all.png"), 0) << log;

    const double share = share_within_two(load(path("all.png")), load(stem + "GT.png"));
    std::printf("%s%.1f%% of the known pixels are within 2\n", log.c_str(), 100 * share);
    EXPECT_GE(share, 0.75);
    EXPECT_TRUE(load(path("one.png")) == load(path("all.png")));
}

}  // namespace
