#include "check/entry/references.hpp"

#include <dlfcn.h>

#include <cerrno>

#include "check/entry/deletes.hpp"
#include "check/entry/routes.hpp"
#include "platform/modules.hpp"
#include "platform/references.hpp"

namespace cleat::intercept {
namespace {

using namespace platform;

bool is_layer_entry(std::string_view name) {
    return name.starts_with("clInitLayer") || name == "clGetLayerInfo" || name == "clDeinitLayer";
}

void mend(const Reference& reference) {
    if (!has_opencl_name(reference.name.c_str())) return intercept_delete(reference);
    const bool of_layer = is_layer_entry(reference.name);
    const bool is_call = reference.use == Reference::Use::call;
    if (!of_layer &&
        (is_call || (reference.is_to_function && !reference.is_weak) || !function_named(reference.name)))
        return;
    // A call may not have been bound yet, and a copy holds the first bytes of the checker's function.
    if (reference.use == Reference::Use::address && !is_in_checker(*reference.slot)) return;

    void* definition = definition_for(reference);
    const bool is_absent = !definition && reference.is_weak && reference.use == Reference::Use::address;
    if (is_absent || (definition && (of_layer || is_variable(definition)))) rebind(reference, definition);
}

// Before the executable's own code runs.
[[gnu::constructor]] void mend_at_start() { mend_references(); }

}  // namespace

void mend_references() {
    const int saved_errno = errno;
    const std::vector<Reference> references =
        new_references([](const char* name) { return has_opencl_name(name) || is_allocators_delete(name); });
    for (const Reference& reference : references) mend(reference);
    // The program must not find a failed lookup's message.
    if (!references.empty()) dlerror();
    errno = saved_errno;
}

}  // namespace cleat::intercept
