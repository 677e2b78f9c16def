// Must not compile: an array's elements are checked against a kernel's parameters as a buffer's are.
#include <cleat/cleat.hpp>

template <class Source, class Target>
constexpr bool can_copy =
    requires(cleat::queue queue, Source source, Target target) { queue.copy(source, target); };

static_assert(can_copy<cleat::array<int>, cleat::buffer<int>> &&
              !can_copy<cleat::array<int>, cleat::array<float>>);
static_assert(!std::is_constructible_v<cleat::array<int>, std::vector<float>>);
static_assert(!std::is_convertible_v<cleat::array_use, cleat::memory_use>,
              "a foreign call has no raw buffer for it");

void launch(const cleat::queue& queue, const cleat::kernel<int, cleat::in<float>>& step) {
    queue.run(step, 8, 1, cleat::array<int>{8});
}
