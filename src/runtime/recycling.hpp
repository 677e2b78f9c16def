#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace cleat::detail {

/// For objects that one thread makes and another frees at a high rate, which would have both sleeping on
/// malloc's lock. It keeps some freed ones for reuse, and goes to malloc rather than wait for its own lock.
template <class T>
struct recycling_allocator {
    using value_type = T;

    recycling_allocator() = default;
    template <class Other>
    explicit recycling_allocator(const recycling_allocator<Other>& /*other*/) {}

    T* allocate(std::size_t count) {
        spare* taken = nullptr;
        if (count == 1 && !busy.test_and_set(std::memory_order_acquire)) {
            taken = spares;
            if (taken) {
                spares = taken->next;
                --spare_count;
                prefetch(spares);
            }
            busy.clear(std::memory_order_release);
        }
        return taken ? static_cast<T*>(static_cast<void*>(taken)) : std::allocator<T>{}.allocate(count);
    }

    void deallocate(T* memory, std::size_t count) noexcept {
        if (count == 1 && !busy.test_and_set(std::memory_order_acquire)) {
            if (spare_count < most_spares) {
                spares = new (static_cast<void*>(std::exchange(memory, nullptr))) spare{spares};
                ++spare_count;
            }
            busy.clear(std::memory_order_release);
        }
        if (memory) std::allocator<T>{}.deallocate(memory, count);
    }

    friend bool operator==(recycling_allocator, recycling_allocator) = default;

private:
    struct spare {
        spare* next;
    };

    /// The next one was last used on another core.
    static void prefetch(const spare* next) {
        constexpr std::size_t cache_line = 64;
        for (std::size_t offset = 0; next && offset < sizeof(T); offset += cache_line) {
            __builtin_prefetch(reinterpret_cast<const char*>(next) + offset, 1);
        }
    }

#ifdef __SANITIZE_ADDRESS__
    static constexpr int most_spares = 0;  // Reuse would hide a use after free.
#else
    static constexpr int most_spares = 1024;
#endif
    static inline std::atomic_flag busy;
    static inline spare* spares = nullptr;
    static inline int spare_count = 0;
};

template <class T, class... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
    return std::allocate_shared<T>(recycling_allocator<T>{}, std::forward<Arguments>(arguments)...);
}

}  // namespace cleat::detail
