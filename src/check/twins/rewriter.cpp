#include "check/twins/rewriter.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <filesystem>

#include "check/process/ask.hpp"
#include "platform/hidden_child.hpp"
#include "platform/modules.hpp"

namespace cleat::intercept {
namespace {

twin::Plan run_rewriter(const twin::Request& request) {
    const std::filesystem::path checker =
        platform::path_of(*platform::module_at(reinterpret_cast<const void*>(&run_rewriter)));
    const std::string program = checker.parent_path() / "cleat-rewrite";
    const platform::ChildOutcome outcome = platform::run_hidden(program, protocol::packed(request));
    if (!outcome.failure.empty()) return {.refusal = "cleat-rewrite " + outcome.failure};
    return protocol::unpacked<twin::Plan>(outcome.output)
        .value_or(twin::Plan{.refusal = "cleat-rewrite is of another version"});
}

/// The options that can change which macros the driver defines.
std::string driver_options(const std::string& options) {
    std::vector<std::string> words;
    boost::split(words, options, boost::is_space());
    std::string kept;
    for (const std::string& word : words) kept += word.starts_with("-cl-") ? word + " " : "";
    return kept;
}

}  // namespace

cl_program build_quietly(cl_context context, cl_device_id device, const std::string& source,
                         const std::string& options, std::string& log) {
    const char* text = source.c_str();
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    if (!program || clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS)
        return program;
    log = ask_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    log.erase(0, std::min(log.find("error"), log.size() - std::min<std::size_t>(log.size(), 200)));
    log.resize(std::min<std::size_t>({log.find('\n'), log.size(), 200}));
    clReleaseProgram(program);
    return nullptr;
}

twin::Plan Rewriter::plan_for(twin::Request request, cl_context context, cl_device_id device) {
    // Each answer can open an include with further conditionals.
    constexpr int most_rounds = 12;
    request.address_bits = ask<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS);
    const std::pair key{device, driver_options(request.units.front().options)};
    for (int round = 0; round < most_rounds; ++round) {
        std::unique_lock lock{mutex_};
        request.macros = macros_[key];
        lock.unlock();
        twin::Plan plan = run_rewriter(request);
        if (plan.probe.empty()) return plan;

        std::string log;
        cl_program probe = build_quietly(context, device, plan.probe, key.second + "-w", log);
        if (!probe) return {.refusal = "the driver's macros could not be learnt: " + log};
        std::vector<std::string> answers;
        boost::split(answers, ask_text(clGetProgramInfo, probe, CL_PROGRAM_KERNEL_NAMES),
                     boost::is_any_of(";"));
        clReleaseProgram(probe);
        if (std::ranges::count(answers, "probe") == 0)
            return {.refusal = "the driver does not list a program's kernels"};
        lock.lock();
        twin::DriverMacros& known = macros_[key];
        known.asked.insert(known.asked.end(), plan.probed.begin(), plan.probed.end());
        known.answers.insert(known.answers.end(), answers.begin(), answers.end());
    }
    return {.refusal = "its includes depend too deeply on the driver's macros"};
}

}  // namespace cleat::intercept
