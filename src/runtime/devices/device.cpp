#include <cleat/device.hpp>

#include "driver.hpp"

#include <CL/cl_ext.h>

namespace cleat {

struct detail::platform_state {
    cl_platform_id native;
};

struct detail::device_state {
    owned<cl_device_id> native;
};

platform::platform(cl_platform_id native) {
    if (!native) detail::refuse("the raw platform is null", {});
    state_of(*this) = std::make_shared<detail::platform_state>(detail::platform_state{native});
}

cl_platform_id platform::native() const { return detail::require(*this, "platform")->native; }

std::string platform::name() const {
    return detail::query_text("clGetPlatformInfo", clGetPlatformInfo, native(), CL_PLATFORM_NAME);
}

std::string platform::version() const {
    return detail::query_text("clGetPlatformInfo", clGetPlatformInfo, native(), CL_PLATFORM_VERSION);
}

std::vector<device> platform::devices() const {
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(native(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND) return {};
    detail::check(status, "clGetDeviceIDs");
    if (count == 0) return {};

    std::vector<cl_device_id> ids(count);
    detail::check(clGetDeviceIDs(native(), CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "clGetDeviceIDs");
    std::vector<device> result;
    result.reserve(count);
    for (cl_device_id id : ids) result.emplace_back(retain(id));
    return result;
}

std::vector<platform> all_platforms() {
    cl_uint count = 0;
    const cl_int status = clGetPlatformIDs(0, nullptr, &count);
    if (status == CL_PLATFORM_NOT_FOUND_KHR) return {};
    detail::check(status, "clGetPlatformIDs");
    if (count == 0) return {};

    std::vector<cl_platform_id> ids(count);
    detail::check(clGetPlatformIDs(count, ids.data(), nullptr), "clGetPlatformIDs");
    return {ids.begin(), ids.end()};
}

device::device(owned<cl_device_id> native) {
    if (!native) detail::refuse("the raw device is null", {});
    state_of(*this) = std::make_shared<detail::device_state>(detail::device_state{std::move(native)});
}

cl_device_id device::native() const { return detail::require(*this, "device")->native.get(); }

std::string device::text(cl_device_info property) const {
    return detail::query_text("clGetDeviceInfo", clGetDeviceInfo, native(), property);
}

void device::query(cl_device_info property, void* value, std::size_t size) const {
    std::size_t actual = 0;
    detail::check(clGetDeviceInfo(native(), property, size, value, &actual), "clGetDeviceInfo");
    if (actual != size) {
        detail::refuse("the device property has " + std::to_string(actual) +
                           " bytes, and the type asked for " + std::to_string(size),
                       {});
    }
}

std::string device::name() const { return text(CL_DEVICE_NAME); }

device_type device::type() const {
    const auto bits = info<cl_device_type>(CL_DEVICE_TYPE);
    if (bits & CL_DEVICE_TYPE_GPU) return device_type::gpu;
    if (bits & CL_DEVICE_TYPE_ACCELERATOR) return device_type::accelerator;
    if (bits & CL_DEVICE_TYPE_CPU) return device_type::cpu;
    return device_type::other;
}

bool device::supports_spirv() const {
    // Older versions do not know the query.
    return info<std::string>(CL_DEVICE_VERSION) >= "OpenCL 2.1" &&
           info<std::string>(CL_DEVICE_IL_VERSION).find("SPIR-V") != std::string::npos &&
           detail::il_creator_of(platform().native());
}

platform device::platform() const { return cleat::platform{info<cl_platform_id>(CL_DEVICE_PLATFORM)}; }

bool device::has_extension(std::string_view extension) const {
    return (" " + text(CL_DEVICE_EXTENSIONS) + " ").find(" " + std::string(extension) + " ") !=
           std::string::npos;
}

std::vector<device> device::partition(unsigned compute_units, detail::site where) const {
    const auto available = info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
    if (info<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES) < 2) {
        detail::refuse(name() + " cannot be divided into sub-devices", where);
    }
    if (compute_units == 0 || compute_units > available) {
        detail::refuse("a sub-device of " + name() + " needs 1 to " + std::to_string(available) +
                           " compute units, not " + std::to_string(compute_units),
                       where);
    }

    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, compute_units, 0};
    cl_uint count = 0;
    detail::check(clCreateSubDevices(native(), equally, 0, nullptr, &count), "clCreateSubDevices", where);
    std::vector<cl_device_id> ids(count);
    detail::check(clCreateSubDevices(native(), equally, count, ids.data(), nullptr), "clCreateSubDevices",
                  where);
    std::vector<device> result;
    result.reserve(count);
    for (cl_device_id id : ids) result.emplace_back(adopt(id));
    return result;
}

bool operator==(const device& left, const device& right) {
    return left && right ? left.native() == right.native() : !left && !right;
}

}  // namespace cleat
