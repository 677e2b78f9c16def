// What the public types must refuse to compile.
#include <cleat/cleat.hpp>

namespace {

template <class Target, class... Sources>
concept made_from = requires(Sources... sources) { Target{sources...}; };

// Braces must not turn a handle into one of another type.
static_assert(made_from<cleat::event, cleat::future<int>>);
static_assert(!made_from<cleat::future<int>, cleat::event>);
static_assert(!made_from<cleat::future<int>, cleat::future<float>>);
static_assert(!made_from<cleat::mapping<int>, cleat::mapping<const int>>);
static_assert(!made_from<cleat::buffer<int>, cleat::buffer<float>>);
static_assert(!made_from<cleat::buffer<int>, cleat::image>);
static_assert(!made_from<cleat::kernel<int>, cleat::kernel<float>>);

// Whose reference a raw handle is, and how memory is used, must be said by name.
static_assert(!made_from<cleat::owned<cl_mem>, cl_mem>);
static_assert(!made_from<cleat::memory_use, cleat::buffer<int>>);

}  // namespace
