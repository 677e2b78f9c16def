#include "check/api/allocations.hpp"

namespace cleat::intercept {

void add_allocation(Call& call, void* pointer, std::size_t size, model::Object* context, Sharing sharing,
                    cl_svm_mem_flags flags) {
    const auto object = new_object<model::Allocation>(pointer, context);
    if (sharing == Sharing::usm_with_host || sharing == Sharing::usm_on_device)
        object->noun = "USM allocation";
    object->size = object->bytes = size;
    object->needs_map = sharing == Sharing::coarse_svm;
    object->host_readable = sharing == Sharing::fine_svm || sharing == Sharing::usm_with_host;
    object->kernels_only_read = (flags & CL_MEM_READ_ONLY) != 0;
    object->kernels_only_write = (flags & CL_MEM_WRITE_ONLY) != 0;
    call.tracker().lifetimes.created_with_storage(call.caller, object, {});
}

void* svm_alloc(Call& call, decltype(clSVMAlloc)* next, cl_context context, cl_svm_mem_flags flags,
                std::size_t size, cl_uint alignment) {
    const model::Ref<model::Object> parent = use(call, context);
    if (Executor{call}.stops()) return nullptr;
    void* pointer = call.unlocked([&] { return next(context, flags, size, alignment); });
    if (!pointer) {
        call.tracker().failed(rules::CreationFailed{call.caller, model::Type::allocation, CL_SUCCESS,
                                                    call.why_failed(CL_SUCCESS)});
        return nullptr;
    }
    const bool fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
    add_allocation(call, pointer, size, parent.get(), fine ? Sharing::fine_svm : Sharing::coarse_svm, flags);
    return pointer;
}

void svm_free(Call& call, decltype(clSVMFree)* next, cl_context context, void* pointer) {
    call.tracker().lifetimes.free_allocation(call.caller, context, model::address_of(pointer), false);
    if (Executor{call}.stops()) return;
    call.unlock();
    next(context, pointer);
}

}  // namespace cleat::intercept
