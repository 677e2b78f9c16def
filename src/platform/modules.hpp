// The process's loaded modules. Only dlsym takes the dynamic linker's lock.
#pragma once

#include <link.h>

#include <string>

namespace cleat::platform {

const link_map* module_at(const void* address);

using Dlsym = void* (*)(void*, const char*) noexcept;
/// The C library's dlsym. It is noexcept so that a call of it can be a tail call.
Dlsym system_dlsym();
/// A call of it in which RTLD_NEXT means "after the checker".
void* real_dlsym(void* handle, const char* name);

bool is_in_checker(const void* address);

/// Judged by the file's name, which is enough to leave its frames out of a stack.
bool looks_like_loader(const link_map& module);

std::string path_of(const link_map& module);

/// The raw GNU build id of the module that holds the address; empty if it has none.
std::string build_id_at(const void* address);

}  // namespace cleat::platform
