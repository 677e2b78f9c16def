// Stereo block matching on every device: one pair is split by rows, and a stream of frames is dealt out.
#include "footage.hpp"

#include <unistd.h>
#include <CLI/CLI.hpp>

#include <cstdio>
#include <filesystem>
#include <ranges>

namespace {

using pixels = std::vector<std::uint8_t>;

struct settings {
    std::string left, right, output;
    int max_disparity = 255;
    int frames = 1;
    std::vector<std::string> devices;
};

std::vector<cleat::device> choose_devices(const std::vector<std::string>& selectors) {
    std::vector<cleat::device> chosen;
    for (const std::string& selector : selectors) {
        if (!selector.empty()) chosen.push_back(cleat::find_device(selector));
    }
    return chosen.empty() ? cleat::all_devices() : chosen;
}

std::string size_of(const auto& picture) {
    return std::to_string(picture.width) + "x" + std::to_string(picture.height);
}

stereo::padded_pair read_pair(const settings& wanted) {
    const stereo::deep_picture left = stereo::read_picture(wanted.left);
    const stereo::deep_picture right = stereo::read_picture(wanted.right);
    if (left.width != right.width || left.height != right.height) {
        throw std::runtime_error("the images differ in size: " + wanted.left + " is " + size_of(left) +
                                 ", and " + wanted.right + " is " + size_of(right));
    }
    const unsigned gain = std::min(stereo::headroom(left), stereo::headroom(right));
    return {stereo::to_eight_bits(left, gain), stereo::to_eight_bits(right, gain), wanted.max_disparity};
}

/// Refuses now what would otherwise be found out after the matching.
void check_output(const settings& wanted) {
    for (const std::string& input : {wanted.left, wanted.right}) {
        if (std::error_code missing;
            std::filesystem::equivalent(stereo::as_path(input), stereo::as_path(wanted.output), missing)) {
            throw std::runtime_error("the output would overwrite the input " + input);
        }
    }
    stereo::check_writable(wanted.output);
}

cleat::batch_options batch_options() {
    cleat::batch_options options{.in_order = false, .overtake = true};
    if (!isatty(STDERR_FILENO)) return options;
    options.on_progress = [shown = SIZE_MAX](const cleat::progress& so_far) mutable {
        const std::size_t percent = 100 * so_far.delivered / *so_far.total;
        if (std::exchange(shown, percent) == percent) return;
        std::fprintf(stderr, "\rmatching: %3zu%%%s", percent, percent == 100 ? "\n" : "");
    };
    return options;
}

void print_shares(const std::vector<cleat::device_statistics>& devices) {
    double total = 0;
    for (const auto& each : devices) total += static_cast<double>(each.completed);
    for (const auto& each : devices) {
        std::printf("%5.1f%%  %s (%s)\n", 100 * static_cast<double>(each.completed) / total,
                    each.device.name().c_str(), each.device.platform().name().c_str());
        if (!each.failure.empty()) std::printf("        failed: %s\n", each.failure.c_str());
    }
}

void match_and_report(const settings& wanted) {
    // Declared before the scheduler, because a device that was overtaken may still be reading it.
    const stereo::padded_pair pair = read_pair(wanted);
    check_output(wanted);
    // A job has an upload, a kernel and a download, so a GPU can use several at once.
    const cleat::scheduler devices{choose_devices(wanted.devices), {.jobs_per_device = 4}};
    const auto matchers = devices.prepare([](const cleat::context& ctx) { return stereo::matcher{ctx}; });

    stereo::footage frames{pair.width, pair.height, static_cast<std::size_t>(wanted.frames)};
    const auto match_rows = [&](const cleat::worker& on, cleat::interval rows) {
        return matchers[on].match(on.queue(), pair, rows);
    };
    const auto keep_rows = [&](cleat::interval rows, const pixels& found) { frames.keep(rows, found); };
    const auto match_band = [&](const cleat::worker& on, std::size_t band) {
        return match_rows(on, frames.rows_of(band));
    };
    const auto keep_band = [&](std::size_t band, const pixels& found) {
        keep_rows(frames.rows_of(band), found);
    };

    const auto start = std::chrono::steady_clock::now();
    const cleat::batch matching = wanted.frames == 1
                                      ? devices.split(frames.rows(), match_rows, keep_rows, batch_options())
                                      : devices.for_each(std::views::iota(std::size_t{0}, frames.bands()),
                                                         match_band, keep_band, batch_options());
    matching.wait();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

    stereo::write_png(wanted.output, frames.disparity());
    std::printf("%d %s of %s in %.3f s: %.2f frames per second\n", wanted.frames,
                wanted.frames == 1 ? "frame" : "frames", size_of(pair).c_str(), taken.count(),
                wanted.frames / taken.count());
    print_shares(matching.statistics());
    // The scheduler may still have to wait for a device that was overtaken.
    std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
    settings wanted;
    CLI::App command{"Writes the disparity of a rectified stereo pair, using every OpenCL device."};
    command.add_option("LEFT", wanted.left, "The left image: PNG, JPEG, PGM or PPM")->required();
    command.add_option("RIGHT", wanted.right, "The right image, of the same size")->required();
    command.add_option("OUT.png", wanted.output, "The left image's disparity in pixels, as 8-bit grey")
        ->required();
    command.add_option("--max-disparity", wanted.max_disparity, "The largest disparity to try")
        ->check(CLI::Range(0, 255))
        ->capture_default_str();
    command.add_option("--frames", wanted.frames, "Match the pair this often, as if it were a video")
        ->check(CLI::Range(1, 1'000'000'000))
        ->capture_default_str();
    command.add_option("--device", wanted.devices, "Use only this device: a type, index or name. Repeatable")
        ->allow_extra_args(false)
        ->envname("CLEAT_DEVICE");
    CLI11_PARSE(command, argc, argv);

    match_and_report(wanted);
    return 0;
} catch (const std::bad_alloc&) {
    std::fputs("example-stereo: there is not enough memory for images of this size\n", stderr);
    return 1;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "example-stereo: %s\n", problem.what());
    return 1;
}
