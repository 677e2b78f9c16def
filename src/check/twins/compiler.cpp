#include "check/twins/compiler.hpp"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "check/process/ask.hpp"
#include "check/process/quirks.hpp"
#include "check/twins/disk_cache.hpp"

namespace cleat::intercept {
namespace {

std::string binary_of(cl_program program, cl_device_id device) {
    const auto count = ask<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    std::vector<cl_device_id> devices(count);
    std::vector<std::size_t> sizes(count);
    clGetProgramInfo(program, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id), devices.data(), nullptr);
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof(std::size_t), sizes.data(), nullptr);
    std::vector<std::string> binaries;
    std::vector<char*> places;
    binaries.reserve(count);
    places.reserve(count);
    for (const std::size_t size : sizes) places.push_back(binaries.emplace_back(size, '\0').data());
    const std::size_t index = std::ranges::find(devices, device) - devices.begin();
    const cl_int code =
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof(char*), places.data(), nullptr);
    return code == CL_SUCCESS && index < count ? binaries[index] : "";
}

cl_program load_binary(cl_context context, cl_device_id device, const std::string& binary,
                       const std::string& options) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr);
    if (!program || clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS)
        return program;
    clReleaseProgram(program);
    return nullptr;
}

}  // namespace

std::string compiler_identity(cl_device_id device) {
    std::string identity;
    for (const cl_device_info name :
         {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS})
        identity += ask_text(clGetDeviceInfo, device, name) + "\n";
    // Drivers take further options from variables such as POCL_EXTRA_BUILD_FLAGS and AMD_OCL_BUILD_OPTIONS.
    for (char** entry = environ; entry && *entry; ++entry) {
        const std::string_view text = *entry;
        const std::string_view name = text.substr(0, text.find('='));
        if (name.find("CL_") != std::string_view::npos && !name.starts_with("OCL_ICD") &&
            !name.starts_with("OPENCL_"))
            identity.append(text).append("\n");
    }
    return identity;
}

cl_program build_quietly(cl_context context, cl_device_id device, const std::string& source,
                         const std::string& options, std::string& log) {
    const char* text = source.c_str();
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    if (!program || clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS)
        return program;
    log = ask_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    log.erase(0, std::min(std::min(log.find("error"), log.find("Error")),
                          log.size() - std::min<std::size_t>(log.size(), 200)));
    log.resize(std::min<std::size_t>({log.find('\n'), log.size(), 200}));
    clReleaseProgram(program);
    return nullptr;
}

cl_program build_cached(cl_context context, cl_device_id device, const std::string& source,
                        const std::string& options, std::string& log) {
    if (Quirks{ask<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM)}.caches_builds())
        return build_quietly(context, device, source, options, log);

    const std::string key = "binary\n" + compiler_identity(device) + options + "\n" + source;
    const std::optional<std::string> known = disk_cache::load(key);
    if (cl_program program = known ? load_binary(context, device, *known, options) : nullptr) return program;
    cl_program program = build_quietly(context, device, source, options, log);
    if (const std::string binary = program ? binary_of(program, device) : ""; !binary.empty())
        disk_cache::store(key, binary);
    return program;
}

}  // namespace cleat::intercept
