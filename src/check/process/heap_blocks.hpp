// The sizes that the program asked of malloc, by any address inside a block. It takes no lock and no heap
// memory. It relies on the C library's allocator, whose blocks start at least 32 bytes apart.
#pragma once

#include "platform/region.hpp"

namespace cleat::intercept::heap_blocks {

void add(const void* block, std::size_t size);
/// Gives the size that it had, or 0.
std::size_t remove(const void* block);

/// Empty if no known block has the address.
platform::Range around(std::uint64_t address);

}  // namespace cleat::intercept::heap_blocks
