#pragma once

#include <mutex>

#include "check/twins/kernel_knowledge.hpp"
#include "check/twins/kernel_watch.hpp"

namespace cleat::intercept {

/// The twin's hidden arguments.
struct HiddenArguments {
    cl_mem report = nullptr;
    cl_mem trace = nullptr;
    cl_uint launch = 0;
    cl_uint traced_items = 0;
    cl_uint trace_records = 0;
};

/// One kernel's twin on one device, built when it is first needed. It comes in a quick and a tracing variant.
/// Except where noted, it is used without the process's lock.
class Twin {
public:
    Twin(std::shared_ptr<KernelKnowledge> knowledge, std::string name, cl_context context,
         cl_device_id device)
        : knowledge_{std::move(knowledge)}, name_{std::move(name)}, context_{context}, device_{device} {}

    const twin::Plan& plan() const { return knowledge_->plan; }
    KernelKnowledge& knowledge() const { return *knowledge_; }
    cl_context context() const { return context_; }
    cl_device_id device() const { return device_; }

    /// Has `enqueue` launch the twin's kernel, with at least these sites checked. Returns why not, or
    /// nothing.
    std::string launch(const std::vector<bool>& sites, const GivenSettings& given,
                       const kernels::Launch& launch, const HiddenArguments& hidden,
                       const std::function<cl_int(cl_kernel)>& enqueue);
    /// Gives the driver its objects back.
    void release();

private:
    struct Variant {
        cl_program program = nullptr;
        cl_kernel kernel = nullptr;
        std::vector<bool> checked;
        std::string failure;

        void release();
    };

    void build(Variant& variant, const std::vector<bool>& sites, bool traces);
    bool set_arguments(cl_kernel kernel, const GivenSettings& given, const kernels::Launch& launch,
                       const HiddenArguments& hidden) const;

    const std::shared_ptr<KernelKnowledge> knowledge_;
    const std::string name_;
    const cl_context context_;
    const cl_device_id device_;
    /// A driver may call back inside an enqueue, and the callback may launch again.
    std::recursive_mutex mutex_;
    std::array<Variant, 2> variants_;
    bool kernels_hold_arguments_ = false;
};

}  // namespace cleat::intercept
