#include <cleat/device.hpp>

#include "driver.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <map>
#include <tuple>

namespace cleat {
namespace {

#ifdef _WIN32
constexpr const char* installation_advice =
    "no OpenCL device was found. Install your GPU's driver from its maker, or Intel's CPU Runtime for "
    "OpenCL to run on the CPU";
#else
constexpr const char* installation_advice =
    "no OpenCL device was found. Install your GPU's OpenCL driver (on Debian: nvidia-opencl-icd, "
    "intel-opencl-icd or mesa-opencl-icd), or pocl-opencl-icd to run on the CPU";
#endif

/// Sorts before that of a worse device.
auto rank_of(const device& candidate) {
    const bool integrated = candidate.info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE;
    const auto speed = static_cast<long long>(candidate.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)) *
                       candidate.info<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY);
    return std::tuple{candidate.type(), integrated, -speed};
}

std::string lower_case(std::string_view text) {
    std::string result{text};
    for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return result;
}

std::string type_word(device_type type) {
    switch (type) {
        case device_type::gpu: return "gpu";
        case device_type::accelerator: return "accelerator";
        case device_type::cpu: return "cpu";
        default: return "other";
    }
}

std::string full_name(const device& candidate) {
    return candidate.name() + " (" + candidate.platform().name() + ")";
}

bool is_selected(std::string_view selector, const device& candidate, std::size_t index) {
    const std::string wanted = lower_case(selector);
    if (wanted == "gpu" || wanted == "accelerator" || wanted == "cpu" || wanted == "other") {
        return wanted == type_word(candidate.type());
    }
    // A longer number is a model's, such as 4090.
    constexpr std::size_t longest_index = 2;
    std::size_t number = 0;
    const char* end = wanted.data() + wanted.size();
    if (!wanted.empty() && wanted.size() <= longest_index &&
        std::from_chars(wanted.data(), end, number).ptr == end) {
        return number == index;
    }
    return lower_case(full_name(candidate)).find(wanted) != std::string::npos;
}

device select_device(std::string_view selector, const std::string& described_as, detail::site where) {
    const std::vector<device> devices = all_devices();
    if (devices.empty()) throw error(errc::no_device, installation_advice, where);

    std::string choices;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        const device& candidate = devices[index];
        if (is_selected(selector, candidate, index)) return candidate;
        choices += "; " + std::to_string(index) + " is the " + type_word(candidate.type()) + " " +
                   full_name(candidate);
    }
    throw error(errc::no_device, "no OpenCL device matches " + described_as + choices, where);
}

}  // namespace

std::vector<device> all_devices() {
    std::multimap<decltype(rank_of(device{})), device> ranked;
    std::exception_ptr broken_driver;
    for (const platform& driver : all_platforms()) {
        try {
            for (const device& candidate : driver.devices()) {
                if (candidate.info<cl_bool>(CL_DEVICE_AVAILABLE))
                    ranked.emplace(rank_of(candidate), candidate);
            }
        } catch (const error&) {
            // One broken driver must not hide the devices of the others.
            broken_driver = std::current_exception();
        }
    }
    if (ranked.empty() && broken_driver) std::rethrow_exception(broken_driver);

    std::vector<device> devices;
    devices.reserve(ranked.size());
    for (const auto& [rank, candidate] : ranked) devices.push_back(candidate);
    return devices;
}

device best_device(detail::site where) {
    const char* variable = std::getenv("CLEAT_DEVICE");
    const std::string selector = variable ? variable : "";
    return select_device(selector, "CLEAT_DEVICE=" + selector, where);
}

device find_device(device_type type, detail::site where) { return find_device(type_word(type), where); }

device find_device(std::string_view selector, detail::site where) {
    return select_device(selector, "'" + std::string(selector) + "'", where);
}

}  // namespace cleat
