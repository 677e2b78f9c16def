#include "check/api/kernels.hpp"

#include "check/process/quirks.hpp"

namespace cleat::intercept {
namespace {

using model::Argument;
using model::Kernel;
using model::Parameter;

/// Of a kernel whose signature the driver gives.
Parameter ask_parameter(cl_kernel kernel, cl_uint index) {
    using Kind = Parameter::Kind;
    using enum Parameter::Access;
    const auto space = ask<cl_kernel_arg_address_qualifier>(clGetKernelArgInfo, kernel, index,
                                                            CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const std::string type = ask_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    if (type == "sampler_t") return {Kind::sampler};
    if (type == "queue_t") return {Kind::queue};

    const auto access = ask<cl_kernel_arg_access_qualifier>(clGetKernelArgInfo, kernel, index,
                                                            CL_KERNEL_ARG_ACCESS_QUALIFIER);
    const bool is_pointer = type.ends_with('*');
    if (!is_pointer && access == CL_KERNEL_ARG_ACCESS_READ_ONLY) return {Kind::memory, read_only};
    if (!is_pointer &&
        (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY || access == CL_KERNEL_ARG_ACCESS_READ_WRITE)) {
        return {Kind::memory, writable};
    }
    if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) return {Kind::memory, read_only};
    if (space != CL_KERNEL_ARG_ADDRESS_GLOBAL) return {Kind::value};
    const auto qualifiers =
        ask<cl_kernel_arg_type_qualifier>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    return {Kind::memory, (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 ? read_only : writable};
}

std::vector<Parameter> ask_signature(cl_kernel kernel, const Quirks& quirks) {
    std::vector<Parameter> parameters(ask<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));

    if (parameters.empty() || !quirks.has_signature_query()) return parameters;
    if (ask<cl_kernel_arg_address_qualifier>(clGetKernelArgInfo, kernel, 0,
                                             CL_KERNEL_ARG_ADDRESS_QUALIFIER) == 0) {
        return parameters;
    }
    for (cl_uint index = 0; index < parameters.size(); ++index)
        parameters[index] = ask_parameter(kernel, index);
    return parameters;
}

bool allows_any_pointer(cl_kernel_exec_info name, std::size_t size, const void* value) {
    const bool is_about_pointers = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM ||
                                   name == CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
                                   name == CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL;
    const auto bytes = list_of(size, static_cast<const char*>(value));
    return is_about_pointers && std::ranges::any_of(bytes, [](char byte) { return byte != 0; });
}

/// Ends what `begin_change` began, with no need for the lock.
class ExclusiveCall {
public:
    ExclusiveCall(Call& call, Kernel* kernel) : kernel_{kernel} {
        if (kernel) call.tracker().kernels.begin_change(call.caller, *kernel);
    }
    ExclusiveCall(const ExclusiveCall&) = delete;
    ExclusiveCall& operator=(const ExclusiveCall&) = delete;
    ~ExclusiveCall() {
        if (kernel_) rules::KernelTracker::end_change(*kernel_);
    }

private:
    Kernel* kernel_;
};

struct GivenValue {
    std::size_t size;
    const void* bytes;
    GivenArgument::PointerSetter setter = nullptr;
};

/// Sets the argument in the model first, so that a call that succeeds takes the lock only once.
template <class Bind, class Forward>
cl_int set_argument(Call& call, cl_kernel handle, cl_uint index, const GivenValue& given, Bind bind,
                    Forward forward) {
    rules::Tracker& tracker = call.tracker();
    auto* kernel = tracker.handles.use<Kernel>(call.caller, handle);
    Argument argument = kernel ? bind(*kernel) : Argument{};
    if (Executor{call}.stops()) return Executor{call}.code();

    const ExclusiveCall exclusive{call, kernel};
    if (kernel) tracker.kernels.set(call.caller, *kernel, index, std::move(argument));
    KernelWatch* watch = kernel ? kernel->notes.find<KernelWatch>() : nullptr;
    call.unlock();
    const cl_int code = call.result(forward());
    if (code == CL_SUCCESS && watch) watch->set(index, given.size, given.bytes, given.setter);
    if (code != CL_SUCCESS && kernel) rules::KernelTracker::failed_to_set(*kernel, index);
    return code;
}

}  // namespace

void add_object(Call& call, cl_kernel kernel, model::Object* program) {
    const Quirks& quirks = Quirks::of(call, program);
    const auto [name, signature] = call.ask_driver([&] {
        return std::pair{ask_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME),
                         ask_signature(kernel, quirks)};
    });
    const auto object = new_object<Kernel>(kernel, program);
    object->name = call.process().journal.text(name);
    object->identity = model::mix({program ? program->identity : 0, object->name});
    object->prints = !program || static_cast<model::Program*>(program)->prints;
    for (const Parameter parameter : signature) object->arguments.push_back({parameter});
    Twins::of(call).watch(call, *object);
    if (call.process().options.read_kernels) {
        const model::Time began = call.process().host.now();
        Twins::of(call).learn_accesses(call, *object);
        call.tracker().tell(rules::HeldUp{call.caller, began});
    }
    call.tracker().lifetimes.created(call.caller, object);
}

cl_int create_kernels_in_program(Call& call, decltype(clCreateKernelsInProgram)* next, cl_program program,
                                 cl_uint room, cl_kernel* kernels, cl_uint* count_ret) {
    const model::Ref<model::Object> parent = use(call, program);
    if (Executor{call}.stops()) return Executor{call}.code();
    cl_uint count = 0;
    if (kernels && !count_ret) count_ret = &count;
    const cl_int code = call.unlocked([&] { return next(program, room, kernels, count_ret); });
    if (code != CL_SUCCESS || !kernels) return call.result(code);
    for (const cl_kernel kernel : list_of(std::min(room, *count_ret), kernels))
        add_object(call, kernel, parent.get());
    return code;
}

cl_kernel clone_kernel(Call& call, decltype(clCloneKernel)* next, cl_kernel source, cl_int* code) {
    const model::Ref<Kernel> original = call.known().objects.find_as<Kernel>(source);
    const ExclusiveCall exclusive{call, original.get()};
    const auto add = [&](cl_kernel handle, model::Object* /*source*/) {
        const auto clone = new_object<Kernel>(handle, original ? original->parent.get() : nullptr);
        if (original) {
            clone->name = original->name;
            clone->identity = original->identity;
            clone->prints = original->prints;
            clone->arguments = original->arguments;
            clone->indirect = original->indirect;
            clone->follows_any_pointer = original->follows_any_pointer;
            clone->notes.of<KernelWatch>().copy(original->notes.of<KernelWatch>());
        }
        // Whoever gets the clone may replace what the original's thread had set.
        for (Argument& argument : clone->arguments) argument.launched = true;
        call.tracker().lifetimes.created(call.caller, clone);
    };
    return create_and_add(call, add, next, source, code);
}

cl_int set_kernel_arg(Call& call, decltype(clSetKernelArg)* next, cl_kernel kernel, cl_uint index,
                      std::size_t size, const void* value) {
    const auto bind = [&](const Kernel& object) {
        if (value) call.tracker().tell(rules::HostMemoryRead{call.caller, bytes_at(value, size)});
        return call.tracker().kernels.from_bytes(call.caller, object, index, value_of(size, value));
    };
    return set_argument(call, kernel, index, {size, value}, bind,
                        [&] { return next(kernel, index, size, value); });
}

cl_int set_kernel_arg_pointer(Call& call, decltype(clSetKernelArgSVMPointer)* next, cl_kernel kernel,
                              cl_uint index, const void* pointer) {
    const auto bind = [&](const Kernel& object) {
        return call.tracker().kernels.from_pointer(call.caller, object, index, model::address_of(pointer));
    };
    return set_argument(call, kernel, index, {sizeof pointer, &pointer, next}, bind,
                        [&] { return next(kernel, index, pointer); });
}

cl_int set_kernel_exec_info(Call& call, decltype(clSetKernelExecInfo)* next, cl_kernel handle,
                            cl_kernel_exec_info name, std::size_t size, const void* value) {
    const model::Ref<Kernel> kernel = call.tracker().handles.use<Kernel>(call.caller, handle);
    if (Executor{call}.stops()) return Executor{call}.code();
    const ExclusiveCall exclusive{call, kernel.get()};
    const cl_int code = call.unlocked([&] { return next(handle, name, size, value); });

    if (code == CL_SUCCESS && kernel) kernel->notes.of<KernelWatch>().set_exec_info(name, size, value);

    const bool lists_pointers =
        name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
    // Any other name switches on a feature that may be absent.
    if (!lists_pointers) {
        if (code == CL_SUCCESS && kernel && allows_any_pointer(name, size, value))
            rules::KernelTracker::allow_any_pointer(*kernel);
        return code;
    }
    if (code != CL_SUCCESS || !kernel) return call.result(code);
    call.tracker().kernels.declare_pointers(
        call.caller, *kernel, list_of(size / sizeof(void*), static_cast<const void* const*>(value)));
    return code;
}

cl_int get_kernel_arg_info(Call& call, decltype(clGetKernelArgInfo)* next, cl_kernel kernel, cl_uint index,
                           cl_kernel_arg_info name, std::size_t room, void* value, std::size_t* size_ret) {
    const auto* known = call.known().objects.find_as<Kernel>(kernel);
    const auto* program = known ? static_cast<const model::Program*>(known->parent.get()) : nullptr;
    if (program && program->signatures_hidden && known->references > 0 && index < known->arguments.size()) {
        return call.answer(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    }
    return query(call, next, kernel, index, name, room, value, size_ret);
}

}  // namespace cleat::intercept
