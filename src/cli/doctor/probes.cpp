// The parts of `cleat doctor` that call OpenCL. They open the loader by hand, so that cleat runs without one.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "cli/commands/commands.hpp"
#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "report/wording/cl_errors.hpp"
#include "report/wording/printable.hpp"

namespace cleat::cli {
namespace {

void* loader() {
    static void* const handle = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!handle) {
        throw Failure(
            fmt::format("no OpenCL loader: {}; install one, such as ocl-icd-libopencl1", dlerror()));
    }
    return handle;
}

#define CLEAT_LOADED(name) reinterpret_cast<decltype(&(name))>(dlsym(loader(), #name))

void show(std::string_view heading, std::string_view text) {
    print(fmt::format("{:10}{}\n", heading, report::printable(text)));
}

std::string library_holding(void* function) {
    Dl_info info{};
    return dladdr(function, &info) ? std::filesystem::weakly_canonical(info.dli_fname).native() : "unknown";
}

template <class Query, class Handle>
std::string text_info(Query query, Handle handle, cl_uint name) {
    std::size_t size = 0;
    if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return "unknown";
    std::string text(size + 1, '\0');
    query(handle, name, size, text.data(), nullptr);
    return text.substr(0, text.find('\0'));
}

std::vector<cl_platform_id> all_platforms() {
    cl_uint count = 0;
    CLEAT_LOADED(clGetPlatformIDs)(0, nullptr, &count);
    std::vector<cl_platform_id> platforms(count);
    if (count > 0) CLEAT_LOADED(clGetPlatformIDs)(count, platforms.data(), nullptr);
    return platforms;
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
    cl_uint count = 0;
    CLEAT_LOADED(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    std::vector<cl_device_id> devices(count);
    if (count > 0) CLEAT_LOADED(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    return devices;
}

void show_loader() {
    const std::string path = library_holding(dlsym(loader(), "clGetPlatformIDs"));
    // No call asks for this, and a loader without layers ignores them in silence.
    const bool has_layers = read_file(path).find("OPENCL_LAYERS") != std::string::npos;
    show("loader", fmt::format("{} ({})", path, has_layers ? "has layers" : "has no layers"));
    for (const char* name : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OPENCL_LAYERS"}) {
        if (const char* value = std::getenv(name)) show("", fmt::format("{}={}", name, value));
    }
}

// Loaders skip a driver that fails to load without a word.
void show_drivers() {
    const char* chosen = std::getenv("OCL_ICD_VENDORS");
    const std::filesystem::path vendors = chosen && *chosen ? chosen : "/etc/OpenCL/vendors";
    std::set<std::filesystem::path> files{"/etc/OpenCL/vendors" / vendors};
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(vendors, ignored))
        files.insert(entry.path());

    for (const std::filesystem::path& file : files) {
        if (file.extension() != ".icd") continue;
        std::string library;
        if (!std::getline(std::ifstream(file), library)) {
            show("driver", file.native() + ": cannot be read, or is empty");
        } else if (!dlopen(library.c_str(), RTLD_LAZY)) {
            show("driver", fmt::format("{}: does not load: {}", file.native(), dlerror()));
        } else {
            show("driver", fmt::format("{}: {}", file.native(), library));
        }
    }
}

using Bytes = std::array<char, 8192>;

[[gnu::noinline]] void write_from_own_frame(cl_command_queue queue, cl_mem buffer) {
    const Bytes source{};
    const volatile cl_int code = CLEAT_LOADED(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, sizeof source,
                                                                    source.data(), 0, nullptr, nullptr);
    static_cast<void>(code);
}

void misuse_host_memory(cl_context context, cl_device_id device, cl_mem buffer) {
    const auto finish = CLEAT_LOADED(clFinish);
    cl_command_queue queue = CLEAT_LOADED(clCreateCommandQueue)(context, device, 0, nullptr);
    if (!queue) return;
    write_from_own_frame(queue, buffer);
    finish(queue);

    static Bytes destination;
    CLEAT_LOADED(clEnqueueReadBuffer)(queue, buffer, CL_FALSE, 0, sizeof destination, destination.data(), 0,
                                      nullptr, nullptr);
    [[maybe_unused]] const char early = *static_cast<volatile char*>(destination.data());
    finish(queue);
    CLEAT_LOADED(clReleaseCommandQueue)(queue);
}

}  // namespace

int probe_devices() {
    show_loader();
    show_drivers();
    const auto platform_info = CLEAT_LOADED(clGetPlatformInfo);
    const auto device_info = CLEAT_LOADED(clGetDeviceInfo);
    bool any_device = false;
    for (cl_platform_id platform : all_platforms()) {
        show("platform", fmt::format("{} ({})", text_info(platform_info, platform, CL_PLATFORM_NAME),
                                     text_info(platform_info, platform, CL_PLATFORM_VERSION)));
        const std::vector<cl_device_id> devices = devices_of(platform);
        if (devices.empty()) show("", "no devices");
        for (cl_device_id device : devices) {
            show("  device", fmt::format("{} (driver {})", text_info(device_info, device, CL_DEVICE_NAME),
                                         text_info(device_info, device, CL_DRIVER_VERSION)));
            any_device = true;
        }
    }
    if (!any_device) throw Failure("no OpenCL device; install a driver, such as pocl-opencl-icd");
    return 0;
}

// Faults that do no harm if the checker is not there.
int probe_fault() {
    cl_int code = CL_DEVICE_NOT_FOUND;
    for (cl_platform_id platform : all_platforms()) {
        for (cl_device_id device : devices_of(platform)) {
            cl_context context = CLEAT_LOADED(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, &code);
            if (code != CL_SUCCESS) continue;
            cl_mem leaked =
                CLEAT_LOADED(clCreateBuffer)(context, CL_MEM_READ_WRITE, sizeof(Bytes), nullptr, &code);
            if (code == CL_SUCCESS) misuse_host_memory(context, device, leaked);
            CLEAT_LOADED(clReleaseContext)(context);
            if (code == CL_SUCCESS) return 0;
        }
    }
    throw Failure("no device can make a buffer: " + report::describe_cl_error(code));
}

#undef CLEAT_LOADED

}  // namespace cleat::cli
