#include "check/entry/routes.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <string>
#include <vector>

#include "check/entry/references.hpp"
#include "check/process/opencl.hpp"
#include "check/process/session.hpp"
#include "platform/modules.hpp"

namespace cleat::intercept {
namespace {

/// Routes outlive any dlclose, so what they lead to has to stay loaded.
void pin_module_of(const void* function) {
    const link_map* module = module_at(function);
    if (module && *module->l_name) dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/// Drivers export some of the same names, which a loader looks up for itself.
bool is_loader(void* handle) {
    return real_dlsym(handle, "clCreateContext") && !real_dlsym(handle, "clIcdGetPlatformIDsKHR");
}

void* find_in_loader_of(const char* module, const char* name) {
    void* handle = *module ? dlopen(module, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (!handle) return nullptr;
    void* found = is_loader(handle) ? real_dlsym(handle, name) : nullptr;
    dlclose(handle);
    return is_in_checker(found) ? nullptr : found;
}

/// For a loader that came in with a plug-in, outside the global scope.
void* find_in_local_scopes(const char* name, const void* caller) {
    std::vector<std::string> modules;
    if (const link_map* own = module_at(caller)) modules.emplace_back(own->l_name);
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* list) {
            static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
            return 0;
        },
        &modules);
    for (const std::string& module : modules) {
        if (void* found = find_in_loader_of(module.c_str(), name)) return found;
    }
    return nullptr;
}

[[gnu::noinline]] void* look_up_function(void* handle, const char* name, Function function,
                                         const void* caller) {
    const bool redirect = handle != RTLD_DEFAULT && is_loader(handle);
    // Last, so that dlerror speaks of this lookup.
    void* found = real_dlsym(handle, name);
    if (is_in_checker(found)) {
        if (find_linked(function, caller)) return real_dlsym(handle, name);
        return real_dlsym(RTLD_NEXT, name);
    }
    if (!found || !redirect) return found;
    pin_module_of(found);
    return route_to(function, found);
}

}  // namespace

std::optional<Function> function_named(std::string_view name) {
    const auto* found = std::ranges::find(function_names, name);
    if (found == function_names.end()) return std::nullopt;
    return static_cast<Function>(found - function_names.begin());
}

void* route_to(Function function, void* next) {
    Routes& routes = next_functions[index_of(function)];
    for (std::size_t route = 1; route < route_count; ++route) {
        void* taken = nullptr;
        if (routes[route].compare_exchange_strong(taken, next) || taken == next)
            return entry_of(function, route);
    }
    return next;
}

void* find_linked(Function function, const void* caller) {
    Routes& routes = next_functions[index_of(function)];
    if (void* known = routes[0].load(std::memory_order_acquire)) return known;
    // The checker's own calls carry a handle, so any route takes them to its driver.
    if (void* other = routes[1].load(std::memory_order_acquire);
        other && inside_checker && !is_in_checker(other)) {
        return other;
    }
    void* found = real_dlsym(RTLD_NEXT, name_of(function));
    if (!found) found = find_in_local_scopes(name_of(function), caller);
    if (found) pin_module_of(found);
    routes[0] = found;
    return found;
}

}  // namespace cleat::intercept

// A program that opens the loader finds it by its own rules, whatever its name or place; only the
// addresses that it looks up are changed. Every other lookup is a tail call, because dlsym tells from
// its return address whose scope to search.
CLEAT_EXPORT void* dlsym(void* handle, const char* name) noexcept {
    using namespace cleat::intercept;
    // A module that was just opened is reached through this call, so its references are mended in time.
    if (has_opencl_name(name) || (handle != RTLD_DEFAULT && handle != RTLD_NEXT)) mend_references();
    if (has_opencl_name(name) && handle != RTLD_NEXT && !inside_checker) {
        if (const auto function = function_named(name)) {
            return look_up_function(handle, name, *function, __builtin_return_address(0));
        }
    }
    return system_dlsym()(handle, name);
}
