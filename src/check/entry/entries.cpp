// The entry points, generated from the table of functions.
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_trailing_params.hpp>

#include "check/api/allocations.hpp"
#include "check/api/callbacks.hpp"
#include "check/api/enqueues.hpp"
#include "check/api/kernels.hpp"
#include "check/api/programs.hpp"
#include "check/api/queues.hpp"
#include "check/api/stand_ins.hpp"
#include "check/entry/explanations.hpp"
#include "check/entry/extensions.hpp"
#include "check/entry/routes.hpp"
#include "check/entry/shortcuts.hpp"

namespace cleat::intercept {
namespace {

template <class Handle, Function function, class Signature>
struct Entry;

/// `Handle` calls the function's handler.
template <class Handle, Function function, class R, class... A>
struct Entry<Handle, function, R(A...)> {
    using Result = R;
    template <std::size_t place>
    using Parameter = std::tuple_element_t<place, std::tuple<A...>>;
    using Next = R (*)(A...);

    [[gnu::noinline]] static R enter(void* target, const void* frame, A... arguments) {
        const auto next = reinterpret_cast<Next>(target);
        if (passes_through()) return next(arguments...);
        const Explainable<function, R, A...> explainable{next, arguments...};
        if constexpr (has_shortcut(function)) {
            const Answer answer = page_watch::is_armed
                                      ? std::nullopt
                                      : shortcut({name_of(function), frame}, next, arguments...);
            if (answer) return *answer;
        }
        return handle(next, frame, arguments...);
    }

    [[gnu::noinline]] static R handle(Next next, const void* frame, A... arguments) {
        Call call{{name_of(function), frame}};
        return Handle::run(call, next, arguments...);
    }

    static void* linked(const void* caller) {
        void* target = next_functions[index_of(function)][0].load(std::memory_order_acquire);
        if (!target) target = find_linked(function, caller);
        return target ? target : reinterpret_cast<void*>(&without_loader);
    }

    /// Only a weak reference that is used before it could be mended leads here.
    static R without_loader(A... /*arguments*/) {
        if constexpr (std::is_same_v<R, cl_int>) {
            return CL_PLATFORM_NOT_FOUND_KHR;
        } else {
            return R();
        }
    }

    template <std::size_t route>
    static R routed(A... arguments) {
        return enter(next_functions[index_of(function)][route].load(std::memory_order_acquire),
                     __builtin_dwarf_cfa(), arguments...);
    }

    static void* address(std::size_t route) {
        return [&]<std::size_t... Route>(std::index_sequence<Route...>) {
            return std::array{reinterpret_cast<void*>(&routed<Route + 1>)...}[route - 1];
        }(std::make_index_sequence<route_count - 1>{});
    }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and templates.
#define CLEAT_ENTRY(name, arity, handler)                                            \
    struct name##_entry : Entry<name##_entry, Function::name, decltype(::name)> {    \
        static auto run(Call& call, auto... rest) { return handler(call, rest...); } \
    };
CLEAT_FUNCTIONS(CLEAT_ENTRY)
#undef CLEAT_ENTRY

}  // namespace

void* entry_of(Function function, std::size_t route) {
#define CLEAT_ADDRESS(name, arity, handler) &name##_entry::address,
    static constexpr std::array addresses{CLEAT_FUNCTIONS(CLEAT_ADDRESS)};
#undef CLEAT_ADDRESS
    return addresses[index_of(function)](route);
}

}  // namespace cleat::intercept

#define CLEAT_PARAMETER(z, place, entry) entry::Parameter<place> a##place
#define CLEAT_DEFINE(name, arity, entry)                                                    \
    CLEAT_EXPORT entry::Result name(BOOST_PP_ENUM(arity, CLEAT_PARAMETER, entry)) {         \
        return entry::enter(entry::linked(__builtin_return_address(0)),                     \
                            __builtin_dwarf_cfa() BOOST_PP_ENUM_TRAILING_PARAMS(arity, a)); \
    }
#define CLEAT_EXPORTED(name, arity, handler) CLEAT_DEFINE(name, arity, cleat::intercept::name##_entry)
CLEAT_LOADER_FUNCTIONS(CLEAT_EXPORTED)
// NOLINTEND(bugprone-macro-parentheses)
