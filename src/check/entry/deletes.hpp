// An allocator such as jemalloc or tcmalloc has its own operator delete, which calls no free. The references
// to that are led through the checker.
#pragma once

#include "platform/references.hpp"

namespace cleat::intercept {

bool is_allocators_delete(const char* name);
void intercept_delete(const platform::Reference& reference);

}  // namespace cleat::intercept
