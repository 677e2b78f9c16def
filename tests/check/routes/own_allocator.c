/* Replaces malloc in the executable, where no preloaded library can get in front of it. */
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { HEADER = 16 };
static char arena[1UL << 30];
static atomic_size_t used;

void* aligned_alloc(size_t alignment, size_t size) {
    alignment = alignment < HEADER ? HEADER : alignment;
    char* block = arena + atomic_fetch_add(&used, size + alignment + HEADER) + HEADER;
    block += -(uintptr_t)block % alignment;
    ((size_t*)block)[-1] = size;
    return block;
}

int posix_memalign(void** block, size_t alignment, size_t size) {
    *block = aligned_alloc(alignment, size);
    return 0;
}

void* memalign(size_t alignment, size_t size) { return aligned_alloc(alignment, size); }
void* malloc(size_t size) { return aligned_alloc(HEADER, size); }
void* calloc(size_t count, size_t size) { return aligned_alloc(HEADER, count * size); }
void free(void* block) { (void)block; }

void* realloc(void* block, size_t size) {
    const size_t old = block ? ((size_t*)block)[-1] : 0;
    void* moved = aligned_alloc(HEADER, size);
    return block ? memcpy(moved, block, old < size ? old : size) : moved;
}
