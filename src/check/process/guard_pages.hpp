// Which memory is guarded, and which pages carry the key for it.
#pragma once

#include "check/model/memory/region.hpp"
#include "check/model/types.hpp"

namespace cleat::intercept::guard {

inline constexpr std::uint64_t page_size = 4096;

/// Gives 0 past the limit of guards, or if the pages cannot be marked. Needs the process's lock.
std::uint32_t add_guard(const model::Region& memory, model::SiteId site, int key);
void remove_guard(std::uint32_t guard);
void remove_all_guards();

// Safe in a signal handler, with no lock.
bool any_guard();
/// The guard that covers the byte, or 0.
std::uint32_t guard_at(std::uint64_t address);
/// Counts an access to an unguarded byte of a guarded page. Stepping is slow, so a page that sees many
/// is given up.
void charge_neighbour(std::uint64_t address);

}  // namespace cleat::intercept::guard
