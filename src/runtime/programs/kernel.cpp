#include "kernel_state.hpp"

namespace cleat::detail {

std::shared_ptr<kernel_state> make_kernel(const program_state& program, owned<cl_kernel> native,
                                          parameter_list declared, site where) {
    const auto& core = program.core;
    auto kernel = std::make_shared<kernel_state>();
    kernel->name = query_text("clGetKernelInfo", clGetKernelInfo, native.get(), CL_KERNEL_FUNCTION_NAME);
    const auto count =
        query_value<cl_uint>("clGetKernelInfo", clGetKernelInfo, native.get(), CL_KERNEL_NUM_ARGS);
    if (count != declared.size()) {
        refuse("kernel '" + kernel->name + "' has " + std::to_string(count) + " parameters, not " +
                   std::to_string(declared.size()),
               where);
    }
    const auto known = program.signatures.find(kernel->name);
    kernel->actual =
        known != program.signatures.end() ? known->second : query_signature(native.get(), core->target);
    if (program.types) {
        // The other kernels' types too, so that a program is probed in one build.
        std::vector<type_question> opaque;
        list_opaque_types(kernel->actual, opaque);
        if (!opaque.empty()) {
            for (const auto& [name, other] : program.signatures) list_opaque_types(other, opaque);
            program.types->prepare(std::move(opaque));
        }
        check_signature(kernel->name, kernel->actual, declared, *program.types, where);
    }

    const auto own_local_bytes =
        query_value<cl_ulong>("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo, native.get(),
                              core->target.native(), CL_KERNEL_LOCAL_MEM_SIZE);
    if (own_local_bytes > core->traits.local_bytes) {
        refuse("kernel '" + kernel->name + "' needs " + std::to_string(own_local_bytes) +
                   " bytes of local memory, and the device has " + std::to_string(core->traits.local_bytes),
               where);
    }
    kernel->spare_local_bytes = core->traits.local_bytes - own_local_bytes;
    if (program.has_variables)
        kernel->program_variables = track_program_variables(core, program.native.get());
    kernel->order = core->launch_order_of(kernel->name);
    // Launches may outlast both the kernel and its program.
    if (program.copy) core->keep_until_closed(program.copy);
    kernel->core = core;
    kernel->native = std::move(native);
    kernel->parameters = declared;
    kernel->current.resize(count);
    return kernel;
}

std::shared_ptr<kernel_state> import_kernel(const context& owner, owned<cl_kernel> native,
                                            parameter_list declared, site where) {
    const auto& core = require(owner, "context", where)->core;
    if (!native) refuse("the raw kernel is null", where);
    require_same_context(
        *core, query_value<cl_context>("clGetKernelInfo", clGetKernelInfo, native.get(), CL_KERNEL_CONTEXT),
        "raw kernel", where);
    const auto program = import_program(
        *state_of(owner),
        retain(query_value<cl_program>("clGetKernelInfo", clGetKernelInfo, native.get(), CL_KERNEL_PROGRAM)));
    auto kernel = make_kernel(*program, std::move(native), declared, where);
    kernel->shared = true;
    // The driver's figure counted the local arguments that others had set.
    kernel->spare_local_bytes = core->traits.local_bytes;
    return kernel;
}

std::string untyped_kernel::name() const { return require(*this, "kernel")->name; }

std::size_t untyped_kernel::max_group_size() const {
    const kernel_state& kernel = *require(*this, "kernel");
    return query_value<std::size_t>("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo, kernel.native.get(),
                                    kernel.core->target.native(), CL_KERNEL_WORK_GROUP_SIZE);
}

cl_kernel untyped_kernel::native() const {
    kernel_state& kernel = *require(*this, "kernel");
    kernel.shared = true;
    return kernel.native.get();
}

}  // namespace cleat::detail
