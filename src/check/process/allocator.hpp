// Stands in front of the allocator and munmap, to know the sizes of blocks, and to see memory end while
// OpenCL still needs it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cleat::intercept {

/// The free() that the process would use without the checker.
void free_now(void* block);

/// 0 if that allocator cannot tell.
std::size_t block_size(void* block);

/// Not if the program brings its own allocator.
bool sees_every_free();

/// The module of an allocator such as jemalloc, whose operator delete does not call free; or null.
const void* allocator_with_own_delete();
void block_is_deleted(void* block, const void* frame);

/// A counted hint that a block holding this address needs a closer look when it is freed.
void watch_frees_at(std::uint64_t address);
void unwatch_frees_at(std::uint64_t address);
/// For a forked child.
void unwatch_all_frees();

}  // namespace cleat::intercept
