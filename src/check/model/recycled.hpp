#pragma once

#include <cstddef>
#include <new>
#include <utility>

namespace cleat::model {

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

/// A base for objects that are made for every command. Their memory goes round a short list, since
/// taking it from malloc each time would scatter the driver's heap and slow the driver down.
template <class T>
class Recycled {
public:
    static void* operator new(std::size_t size) {
        if (!spare_) return ::operator new(size);
        --spares_;
        return std::exchange(spare_, spare_->next);
    }

    static void operator delete(void* memory) {
        constexpr std::size_t most_spares = 4096;
        // AddressSanitizer has to see each object end.
        if (spares_ == most_spares || is_sanitized) {
            ::operator delete(memory);
            return;
        }
        ++spares_;
        spare_ = new (memory) Spare{spare_};
    }

    /// Drops the list, which another thread may have been changing when the process forked.
    static void forget_spares() {
        spare_ = nullptr;
        spares_ = 0;
    }

private:
    friend T;
    Recycled() = default;

    struct Spare {
        Spare* next;
    };

    static inline Spare* spare_ = nullptr;
    static inline std::size_t spares_ = 0;
};

}  // namespace cleat::model
