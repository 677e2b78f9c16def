#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

namespace cleat::detail {

/// For objects that one thread makes and another frees at a high rate, which would have both fighting for
/// malloc's lock. Each thread keeps a few freed ones, and they pass between threads in bundles.
template <class T>
class recycling_allocator {
public:
    using value_type = T;

    recycling_allocator() = default;
    template <class Other>
    explicit recycling_allocator(const recycling_allocator<Other>& /*other*/) {}

    T* allocate(std::size_t count) {
        if (count != 1 || (!mine.first && !fetch_bundle())) return std::allocator<T>{}.allocate(count);
        spare* const taken = std::exchange(mine.first, mine.first->next);
        --mine.count;
        prefetch(mine.first);
        return static_cast<T*>(static_cast<void*>(taken));
    }

    void deallocate(T* memory, std::size_t count) noexcept {
        if (count != 1 || !may_keep()) return std::allocator<T>{}.deallocate(memory, count);
        if (mine.count == bundle_size) pass_bundle_on();
        mine.first = new (static_cast<void*>(memory)) spare{mine.first};
        ++mine.count;
    }

    friend bool operator==(recycling_allocator, recycling_allocator) = default;

private:
    struct spare {
        spare* next;
    };

    static constexpr int bundle_size = 32;
    static constexpr int most_bundles = 32;

    /// It has no destructor, since handles in globals are freed after those of a thread have run.
    struct thread_spares {
        spare* first = nullptr;
        int count = 0;
        bool thread_has_ended = false;
    };

    struct thread_cleaner {
        ~thread_cleaner() {
            free_mine();
            mine.thread_has_ended = true;
        }
    };

    static bool may_keep() noexcept {
#ifdef __SANITIZE_ADDRESS__
        return false;  // Reuse would hide a use after free.
#elif defined(__MINGW32__)
        return false;  // It frees a thread's variables before it runs their destructors.
#else
        if (mine.thread_has_ended) return false;
        thread_local const thread_cleaner cleaner;
        return true;
#endif
    }

    static bool fetch_bundle() {
        if (!may_keep()) return false;
        const std::lock_guard lock{mutex};
        if (bundle_count == 0) return false;
        mine.first = bundles[--bundle_count];
        mine.count = bundle_size;
        return true;
    }

    static void pass_bundle_on() noexcept {
        std::unique_lock lock{mutex};
        if (bundle_count < most_bundles) bundles[bundle_count++] = std::exchange(mine.first, nullptr);
        lock.unlock();
        free_mine();
    }

    static void free_mine() noexcept {
        while (mine.first) {
            void* const memory = std::exchange(mine.first, mine.first->next);
            std::allocator<T>{}.deallocate(static_cast<T*>(memory), 1);
        }
        mine.count = 0;
    }

    /// The next one was last used on another core.
    static void prefetch(const spare* next) {
        constexpr std::size_t cache_line = 64;
        for (std::size_t offset = 0; next && offset < sizeof(T) + cache_line; offset += cache_line) {
            [[maybe_unused]] const char* const address =
                reinterpret_cast<const char*>(next) + std::min(offset, sizeof(T) - 1);
#ifdef __x86_64__
            // The built-in only fetches for reading, unless the build is for a particular processor.
            asm volatile("prefetchw (%0)" : : "r"(address));
#elif defined(__GNUC__)
            __builtin_prefetch(address, 1);
#endif
        }
    }

    static inline thread_local constinit thread_spares mine{};
    static inline std::mutex mutex;
    static inline spare* bundles[most_bundles] = {};
    static inline int bundle_count = 0;
};

template <class T, class... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
    return std::allocate_shared<T>(recycling_allocator<T>{}, std::forward<Arguments>(arguments)...);
}

}  // namespace cleat::detail
