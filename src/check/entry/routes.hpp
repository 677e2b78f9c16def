// Where calls go next. A process can reach one function by several routes: the linked loader, a
// loader that it opened, a layer's dispatch table, a driver's extension address. Each route gets its
// own entry, so that every call goes on to where it would have gone without cleat.
#pragma once

#include <atomic>
#include <optional>
#include <string_view>

#include "check/entry/functions.hpp"

namespace cleat::intercept {

/// Route 0 is the exported symbol.
inline constexpr std::size_t route_count = 6;

using Routes = std::array<std::atomic<void*>, route_count>;
inline constinit std::array<Routes, function_names.size()> next_functions{};

std::optional<Function> function_named(std::string_view name);

/// The checker's entry for one route. Defined with the entries.
void* entry_of(Function function, std::size_t route);

/// An entry that checks a call and forwards it to `next`; or `next` itself, if no route is left.
void* route_to(Function function, void* next);

/// What the exported symbol stands in front of, for a call from `caller`. Null if no loader is there.
void* find_linked(Function function, const void* caller);

}  // namespace cleat::intercept
