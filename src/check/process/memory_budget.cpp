#include "check/process/memory_budget.hpp"

#include <array>
#include <cstdlib>
#include <new>

#include "platform/resources.hpp"

namespace cleat::intercept {
namespace {

constexpr std::size_t bytes_between_looks = 1 << 20;
constexpr std::uint64_t least_headroom = 16 << 20;
constexpr std::size_t alignment = alignof(std::max_align_t);

alignas(alignment) constinit std::array<std::byte, 4 << 20> reserve{};
constinit std::atomic<std::size_t> reserve_used = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t bytes_since_look = 0;

void stop_checking() {
    if (!must_not_stop && !has_stopped.exchange(true)) must_shrink = true;
}

[[gnu::cold]] void* take_from_reserve(std::size_t size) {
    stop_checking();
    const std::size_t rounded = (size + alignment) / alignment * alignment;
    if (rounded > reserve.size() / 4) throw std::bad_alloc{};
    const std::size_t start = reserve_used.fetch_add(rounded);
    if (start + rounded > reserve.size()) throw std::bad_alloc{};
    return &reserve[start];
}

// Were the checker to take the last of the memory, the program's next request would fail.
[[gnu::cold]] void look_at_headroom(std::size_t size) {
    bytes_since_look = 0;
    if (platform::memory_headroom() < least_headroom + size) stop_checking();
}

}  // namespace
}  // namespace cleat::intercept

// The list of exports hides these from the program.
void* operator new(std::size_t size) {
    using namespace cleat::intercept;
    bytes_since_look += size;
    if (bytes_since_look > bytes_between_looks) look_at_headroom(size);
    void* block = std::malloc(size);
    return block ? block : take_from_reserve(size);
}

void operator delete(void* block) noexcept {
    using namespace cleat;
    if (platform::address_of(block) - platform::address_of(intercept::reserve.data()) >=
        intercept::reserve.size())
        std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
