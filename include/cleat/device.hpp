#pragma once

#include <cleat/handle.hpp>

#include <vector>

namespace cleat {

namespace detail {
struct platform_state;
struct device_state;
}  // namespace detail

class device;

enum class device_type { gpu, accelerator, cpu, other };

/// An installed OpenCL driver.
class platform : public detail::handle<detail::platform_state> {
public:
    platform() = default;
    explicit platform(cl_platform_id native);

    std::string name() const;
    std::string version() const;
    std::vector<device> devices() const;
    cl_platform_id native() const;
};

/// A device or a sub-device.
class device : public detail::handle<detail::device_state> {
public:
    device() = default;
    explicit device(owned<cl_device_id> native);

    std::string name() const;
    device_type type() const;
    cleat::platform platform() const;
    bool has_extension(std::string_view extension) const;
    bool supports_spirv() const;

    /// Any property of fixed size, or a string: `info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)`.
    template <class T>
    T info(cl_device_info property) const {
        T value{};
        if constexpr (std::is_same_v<T, std::string>) {
            value = text(property);
        } else {
            query(property, &value, sizeof value);
        }
        return value;
    }

    /// As many sub-devices of that many compute units as fit. Throws if the device cannot be divided so.
    std::vector<device> partition(unsigned compute_units, detail::site where = detail::site::current()) const;

    cl_device_id native() const;

    friend bool operator==(const device& left, const device& right);

private:
    std::string text(cl_device_info property) const;
    void query(cl_device_info property, void* value, std::size_t size) const;
};

std::vector<platform> all_platforms();

/// Every available device, best first: discrete GPUs, other GPUs, accelerators, CPUs. May be empty.
std::vector<device> all_devices();

/// The device that the environment variable CLEAT_DEVICE selects, as find_device() would, or else the
/// first of all_devices(). With none, throws errc::no_device and says what to install.
device best_device(detail::site where = detail::site::current());

/// The best device of a type. Throws errc::no_device with a list of those there are.
device find_device(device_type type, detail::site where = detail::site::current());

/// `selector` is "gpu", "accelerator" or "cpu", an index into all_devices(), or part of the name of a
/// device or its platform, in any case.
device find_device(std::string_view selector, detail::site where = detail::site::current());

}  // namespace cleat
