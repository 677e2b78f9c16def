#include "check/twins/rewriter.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <filesystem>

#include "check/process/ask.hpp"
#include "check/twins/compiler.hpp"
#include "check/twins/disk_cache.hpp"
#include "platform/hidden_child.hpp"
#include "platform/modules.hpp"

namespace cleat::intercept {
namespace {

std::filesystem::path rewriter_path() {
    const std::filesystem::path checker =
        platform::path_of(*platform::module_at(reinterpret_cast<const void*>(&rewriter_path)));
    return checker.parent_path() / "cleat-rewrite";
}

twin::Plan run_rewriter(const twin::Request& request) {
    const platform::ChildOutcome outcome = platform::run_hidden(rewriter_path(), protocol::packed(request));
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

template <class T>
std::optional<T> cached(const std::string& key) {
    return protocol::unpacked<T>(disk_cache::load(key).value_or(""));
}

twin::Plan make_plan(twin::Request request, const std::string& maker, cl_context context,
                     cl_device_id device) {
    // Each answer can open an include with further conditionals.
    constexpr int most_rounds = 12;
    request.address_bits = ask<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS);
    const std::string options = driver_options(request.units.front().options);
    const std::string key = "macros\n" + maker + options;
    twin::DriverMacros& known = request.macros =
        cached<twin::DriverMacros>(key).value_or(twin::DriverMacros{});
    for (int round = 0; round < most_rounds; ++round) {
        twin::Plan plan = run_rewriter(request);
        if (plan.probe.empty()) return plan;

        std::string log;
        cl_program probe = build_quietly(context, device, plan.probe, options + "-w", log);
        if (!probe) return {.refusal = "the driver's macros could not be learnt: " + log};
        std::vector<std::string> answers;
        boost::split(answers, ask_text(clGetProgramInfo, probe, CL_PROGRAM_KERNEL_NAMES),
                     boost::is_any_of(";"));
        clReleaseProgram(probe);
        if (std::ranges::count(answers, "probe") == 0)
            return {.refusal = "the driver does not list a program's kernels"};
        known.asked.insert(known.asked.end(), plan.probed.begin(), plan.probed.end());
        known.answers.insert(known.answers.end(), answers.begin(), answers.end());
        disk_cache::store(key, protocol::packed(known));
    }
    return {.refusal = "its includes depend too deeply on the driver's macros"};
}

}  // namespace

twin::Plan plan_for(twin::Request request, cl_context context, cl_device_id device) {
    std::error_code missing;
    const std::string maker = protocol::packed(std::filesystem::last_write_time(rewriter_path(), missing)) +
                              compiler_identity(device);
    if (std::ranges::any_of(request.units, &twin::Unit::may_read_files))
        return make_plan(std::move(request), maker, context, device);
    const std::string key = "plan\n" + maker + protocol::packed(request);
    if (std::optional<twin::Plan> known = cached<twin::Plan>(key)) return std::move(*known);
    twin::Plan plan = make_plan(std::move(request), maker, context, device);
    if (plan.refusal.empty()) disk_cache::store(key, protocol::packed(plan));
    return plan;
}

}  // namespace cleat::intercept
