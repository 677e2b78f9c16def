// The checker exports OpenCL's names, so the dynamic linker binds to it even what does not mean OpenCL's
// functions: a variable of the same name, a weak reference where there is no loader, or another layer's own
// entry. These are bound again as they would be without it.
#pragma once

namespace cleat::intercept {

inline bool has_opencl_name(const char* name) {
    return name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z';
}

/// In the modules that were loaded since the last call.
[[gnu::noinline]] void mend_references();

}  // namespace cleat::intercept
