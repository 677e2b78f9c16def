// The checker as a loader layer. Under the launcher this catches what the exported symbols miss, such
// as a statically linked loader.
#include <dlfcn.h>

#include <algorithm>

#include "check/api/queries.hpp"
#include "check/entry/routes.hpp"
#include "check/process/opencl.hpp"

using namespace cleat::intercept;

CLEAT_EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                                   size_t* param_value_size_ret) {
    static constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static constexpr char name[] = "cleat";
    switch (param_name) {
        case CL_LAYER_API_VERSION:
            return answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
        case CL_LAYER_NAME:
            return answer(name, sizeof name, param_value_size, param_value, param_value_size_ret);
        default: return CL_INVALID_VALUE;
    }
}

CLEAT_EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret) return CL_INVALID_VALUE;
    // Repairs call the loader at exit, when the program may have closed it.
    if (Dl_info loader; given_options().mend && dladdr(target_dispatch, &loader) != 0)
        dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    constexpr cl_uint own_entries = sizeof(cl_icd_dispatch) / sizeof(void*);
    const auto* const targets = reinterpret_cast<void* const*>(target_dispatch);
    // Each loader in the process keeps its table for good. On the heap, LeakSanitizer would report it.
    static constinit std::array<std::array<void*, own_entries>, route_count> tables{};
    static constinit std::atomic<std::size_t> tables_used = 0;
    const std::size_t table = tables_used++;
    if (table >= tables.size()) return CL_OUT_OF_RESOURCES;
    void** const entries = tables[table].data();

    const auto fill = [&](Function function, std::size_t offset) {
        const std::size_t slot = offset / sizeof(void*);
        if (slot < num_entries && targets[slot]) entries[slot] = route_to(function, targets[slot]);
    };
#define CLEAT_FILL(name, arity, handler) fill(Function::name, offsetof(cl_icd_dispatch, name));
    CLEAT_LOADER_FUNCTIONS(CLEAT_FILL)
#undef CLEAT_FILL

    *num_entries_ret = std::min(num_entries, own_entries);
    *layer_dispatch_ret = reinterpret_cast<const cl_icd_dispatch*>(entries);
    return CL_SUCCESS;
}

CLEAT_EXPORT cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                              cl_uint* num_entries_ret,
                                              const cl_icd_dispatch** layer_dispatch_ret,
                                              const cl_properties* /*properties*/) {
    return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

// The report is made at exit, which calls no OpenCL.
CLEAT_EXPORT cl_int clDeinitLayer() { return CL_SUCCESS; }
