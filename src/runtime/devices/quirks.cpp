#include "quirks.hpp"

#include <cstdlib>

namespace cleat::detail::quirks {
namespace {

bool is_nvidia(const device& target) { return target.platform().name().starts_with("NVIDIA"); }
bool is_pocl(const device& target) { return target.platform().name() == "Portable Computing Language"; }
bool is_rusticl(const device& target) { return target.platform().name() == "rusticl"; }

int major_version(const device& target) {
    return std::atoi(target.info<std::string>(CL_DRIVER_VERSION).c_str());
}

}  // namespace

bool spins_while_waiting(const device& target) { return is_nvidia(target); }

bool lets_the_waiter_work(const device& target) {
    return target.type() == device_type::cpu && target.platform().name().starts_with("Intel");
}

bool starts_work_unflushed(const device& target) { return is_nvidia(target); }

bool hangs_in_huge_fills(const device& target) { return is_nvidia(target); }

bool copies_on_one_core(const device& target) { return is_pocl(target) && !is_remote(target); }

bool status_query_blocks(const device& target) { return is_rusticl(target); }

bool mixes_up_concurrent_kernels(const device& target) {
    return is_rusticl(target) && target.info<std::string>(CL_DRIVER_VERSION).starts_with("22.");
}

bool aborts_on_overlapping_launches(const device& target) {
    return is_pocl(target) && major_version(target) <= 5;
}

bool frees_sub_buffers_unsafely(const device& target) {
    return is_pocl(target) && major_version(target) >= 7;
}

bool needs_sub_buffers_released_newest_first(const device& target) { return is_nvidia(target); }

bool mishandles_sub_buffers_in_copies(const device& target) {
    return is_rusticl(target) || (is_pocl(target) && major_version(target) < 7);
}

bool needs_plain_include_paths(const device& target) { return is_pocl(target) && major_version(target) < 7; }

std::string build_environment() {
    std::string settings;
    for (const char* name :
         {"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD", "POCL_KERNELLIB_NAME", "POCL_LLVM_CPU_NAME",
          "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND", "AMD_OCL_LINK_OPTIONS",
          "AMD_OCL_LINK_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS", "CLOVER_EXTRA_COMPILE_OPTIONS",
          "CLOVER_EXTRA_LINK_OPTIONS", "RUSTICL_FEATURES", "CLVK_CLSPV_OPTIONS", "OCLGRIND_BUILD_OPTIONS",
          "IGC_ExtraOCLOptions", "IGC_ExtraOCLInternalOptions", "CL_CONFIG_CPU_TARGET_ARCH",
          "CL_CONFIG_USE_FAST_RELAXED_MATH"}) {
        if (const char* value = std::getenv(name))
            settings.append(" ").append(name).append("= ").append(value);
    }
    return settings;
}

bool gives_incomplete_signatures(const device& target) { return target.platform().name() == "Clover"; }

bool caches_stale_includes(const device& target) { return is_nvidia(target); }

bool reports_success_when_lost(const device& target) { return is_pocl(target); }

bool is_remote(const device& target) {
    return target.info<std::string>(CL_DEVICE_VERSION).find("pocl-remote") != std::string::npos;
}

bool strands_commands_when_lost(const device& target) { return is_remote(target); }

}  // namespace cleat::detail::quirks
