// Stands in front of free, realloc and munmap, to see memory end while OpenCL still needs it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cleat::intercept {

/// The free() that the process would use without the checker.
void free_now(void* block);

/// 0 if that allocator cannot tell.
std::size_t block_size(void* block);

/// A counted hint that a block holding this address needs a closer look when it is freed.
void watch_frees_at(std::uint64_t address);
void unwatch_frees_at(std::uint64_t address);
/// For a forked child.
void unwatch_all_frees();

}  // namespace cleat::intercept
