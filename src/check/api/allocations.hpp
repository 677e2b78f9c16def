// Handlers for SVM and USM allocations.
#pragma once

#include "check/api/lifetimes.hpp"

namespace cleat::intercept {

enum class Sharing : std::uint8_t { coarse_svm, fine_svm, usm_with_host, usm_on_device };

void add_allocation(Call& call, void* pointer, std::size_t size, model::Object* context, Sharing sharing,
                    cl_svm_mem_flags flags = 0);

template <bool host_readable, class... A>
void* usm_alloc(Call& call, void* (*next)(A...), A... arguments) {
    const std::size_t size = std::get<place_of<std::size_t, A...>>(std::tuple{arguments...});
    const auto add = [&](void* pointer, model::Object* context) {
        add_allocation(call, pointer, size, context,
                       host_readable ? Sharing::usm_with_host : Sharing::usm_on_device);
    };
    return create_and_add(call, add, next, arguments...);
}

template <bool waits>
cl_int usm_free(Call& call, cl_int (*next)(cl_context, void*), cl_context context, void* pointer) {
    if (waits) call.tracker().progress.may_block(call.caller);
    call.tracker().lifetimes.free_allocation(call.caller, context, model::address_of(pointer), waits);
    if (Executor{call}.stops()) return Executor{call}.code();
    call.unlock();
    return call.result(next(context, pointer));
}

Handler<decltype(clSVMAlloc)> svm_alloc;
Handler<decltype(clSVMFree)> svm_free;

}  // namespace cleat::intercept
