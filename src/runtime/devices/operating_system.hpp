// All that the library needs beyond standard C++. The build takes one of two source files.
#pragma once

#include <cleat/native.hpp>

#include <string>

namespace cleat::detail::operating_system {

/// $CLEAT_CACHE_DIR, or cleat's folder among the user's caches, in UTF-8. "" if the user has none.
std::string default_cache_directory();

/// Tells a forked child from its parent.
std::uint64_t process_id();

/// Has `finish` called at the process's exit, perhaps more than once, while other threads still run.
/// It comes before the destructors of static objects; on Windows, of those that exist by now.
void call_at_exit(void (*finish)());

/// Windows kills a process's other threads, the driver's too, before it destroys the static objects of DLLs.
bool other_threads_are_gone() noexcept;

using create_with_il = cl_program(CL_API_CALL*)(cl_context, const void*, std::size_t, cl_int*);
/// clCreateProgramWithIL, or null. A program that linked to it would not start with a loader of OpenCL 1.2.
create_with_il loaders_create_with_il();

}  // namespace cleat::detail::operating_system
