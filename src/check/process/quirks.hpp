// How drivers differ, above all in giving kernels' signatures, which the race rules need. Measured on each.
#pragma once

#include <string>

#include "check/model/objects/objects.hpp"
#include "check/process/opencl.hpp"

namespace cleat::intercept {

class Session;

class Quirks {
public:
    /// Of the object's platform, which is asked the first time.
    static const Quirks& of(Session& session, const model::Object* object);
    explicit Quirks(cl_platform_id platform);

    /// OpenCL 1.1 has no such option, and some drivers give signatures without it.
    bool source_needs_option(const char* options) const {
        if (is_pocl()) return options != nullptr;
        return !predates_1_2_ && name_ != "Intel(R) OpenCL" && name_ != "rusticl";
    }
    /// PoCL goes by the options of the last step, even for a binary. Intel fails a link that has the option.
    bool binary_and_link_need_option(const char* options) const { return is_pocl() && options != nullptr; }
    /// NVIDIA cannot build a kernel without parameters once it has the option, and unknown drivers may have
    /// such faults too. So it is only tried, where a failure can be tried again without it.
    bool option_can_break_build() const { return !is_pocl(); }
    /// These are known to refuse clGetKernelArgInfo without the option, so the program must be refused too.
    bool refuses_without_option() const { return is_pocl() || name_ == "NVIDIA CUDA"; }
    /// PoCL 7 crashes if a copy between addresses that it does not know is given an event.
    bool any_copy_takes_event() const { return !is_pocl(); }
    /// PoCL would also compile each kernel once more to give its binary.
    bool caches_builds() const { return is_pocl() || name_ == "NVIDIA CUDA"; }
    /// A kernel then keeps a buffer alive that the program has released.
    bool kernels_hold_arguments() const { return name_ == "rusticl"; }
    /// Rusticl 22 waits only for the commands that this very call flushes.
    bool finish_misses_flushed_commands() const { return name_ == "rusticl"; }
    bool traps_on_misaligned_access() const { return name_ == "NVIDIA CUDA"; }
    /// Not in OpenCL 1.1. That includes Clover, whose answers lack const and access qualifiers.
    bool has_signature_query() const { return !predates_1_2_; }

private:
    bool is_pocl() const { return name_ == "Portable Computing Language"; }

    std::string name_;
    bool predates_1_2_ = true;
};

}  // namespace cleat::intercept
