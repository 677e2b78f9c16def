// Which memory is watched, and which pages carry the key for it.
#pragma once

#include "platform/region.hpp"

namespace cleat::platform::page_watch {

inline constexpr std::uint64_t page_size = 4096;

/// Gives 0 past the limit of watches, or if the pages cannot be marked. Needs the process's lock.
std::uint32_t add_watch(const Region& memory, std::uint32_t site, int key);
void remove_watch(std::uint32_t watch);
void remove_all_watches();

// Safe in a signal handler, with no lock.
bool any_watch();
/// The watch that covers the byte, or 0.
std::uint32_t watch_at(std::uint64_t address);
/// Counts an access to an unwatched byte of a watched page. Stepping is slow, so a page that sees many
/// is given up.
void charge_neighbour(std::uint64_t address);

}  // namespace cleat::platform::page_watch
