// Explains the failures of commands that read, write, copy, fill or map memory.
#pragma once

#include "check/explain/inquiry.hpp"

namespace cleat::intercept::explain {

/// From what the inquiry's command touches.
Cause transfer(const Inquiry& inquiry);
Cause fill_pattern(const void* pattern, std::size_t pattern_size, std::size_t offset, std::size_t size);
Cause migration_flags(cl_mem_migration_flags flags);
Cause map_flags(cl_map_flags flags);
Cause unmap(const Inquiry& inquiry, cl_mem memory);

}  // namespace cleat::intercept::explain
