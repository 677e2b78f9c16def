#include "check/twins/twin.hpp"

#include "check/process/ask.hpp"
#include "check/process/quirks.hpp"
#include "check/twins/compiler.hpp"

namespace cleat::intercept {

void Twin::build(Variant& variant, const std::vector<bool>& sites, bool traces) {
    // Once a second launch needs other sites than the first, all are checked, so there is no third build.
    variant.checked = variant.program ? std::vector<bool>(sites.size(), true) : sites;
    variant.release();
    const Quirks quirks{ask<cl_platform_id>(clGetDeviceInfo, device_, CL_DEVICE_PLATFORM)};
    kernels_hold_arguments_ = quirks.kernels_hold_arguments();
    std::string source;
    const auto define = [&](const std::string& name, bool value) {
        source += "#define " + name + (value ? " 1\n" : " 0\n");
    };
    define("__CLEAT_TRACE", traces);
    define("__CLEAT_MISALIGNED_TRAPS", quirks.traps_on_misaligned_access());
    for (std::size_t site = 0; site < sites.size(); ++site)
        define("__cleat_skip_" + std::to_string(site), !variant.checked[site]);
    std::string log;
    variant.program = build_cached(context_, device_, source + plan().source, plan().options, log);
    if (!variant.program) variant.failure = "the driver could not build its twin: " + log;
}

bool Twin::set_arguments(cl_kernel kernel, const GivenSettings& given, const kernels::Launch& launch,
                         const HiddenArguments& hidden) const {
    cl_uint index = 0;
    cl_int codes = CL_SUCCESS;
    for (const GivenArgument& argument : given.arguments) {
        const void* pointer = reinterpret_cast<const void*>(launch.arguments[index].integer);
        codes |= argument.setter ? argument.setter(kernel, index, pointer)
                                 : clSetKernelArg(kernel, index, argument.size,
                                                  argument.bytes.empty() ? nullptr : argument.bytes.data());
        ++index;
    }
    const auto add = [&](const auto& value) {
        codes |= clSetKernelArg(kernel, index++, sizeof value, &value);
    };
    std::apply([&](const auto&... values) { (add(values), ...); },
               std::tie(hidden.report, hidden.trace, hidden.launch, hidden.traced_items, hidden.trace_records,
                        launch.edge));
    for (std::size_t parameter = 0; parameter < given.arguments.size(); ++parameter) {
        if (plan().objects[parameter].is_pointer()) add(launch.arguments[parameter].bounds);
    }
    for (const auto& [name, bytes] : given.exec_infos)
        codes |= clSetKernelExecInfo(kernel, name, bytes.size(), bytes.data());
    return codes == CL_SUCCESS;
}

std::string Twin::launch(const std::vector<bool>& sites, const GivenSettings& given,
                         const kernels::Launch& launch, const HiddenArguments& hidden,
                         const std::function<cl_int(cl_kernel)>& enqueue) {
    const std::scoped_lock lock{mutex_};
    Variant& variant = variants_.at(hidden.trace ? 1 : 0);
    const bool suffices = variant.program && std::ranges::equal(sites, variant.checked, std::less_equal{});
    if (!suffices && variant.failure.empty()) build(variant, sites, hidden.trace != nullptr);
    if (!variant.failure.empty()) return variant.failure;
    if (!variant.kernel) variant.kernel = clCreateKernel(variant.program, name_.c_str(), nullptr);
    std::string failure;
    if (!variant.kernel || !set_arguments(variant.kernel, given, launch, hidden)) {
        failure = "the driver refused its twin's arguments";
    } else if (enqueue(variant.kernel) != CL_SUCCESS) {
        failure = "its twin does not fit the launch; a smaller work-group may";
    }
    if (variant.kernel && kernels_hold_arguments_) clReleaseKernel(std::exchange(variant.kernel, nullptr));
    return failure;
}

void Twin::Variant::release() {
    if (kernel) clReleaseKernel(std::exchange(kernel, nullptr));
    if (program) clReleaseProgram(std::exchange(program, nullptr));
}

void Twin::release() {
    const std::scoped_lock lock{mutex_};
    for (Variant& variant : variants_) variant.release();
}

}  // namespace cleat::intercept
