// Which memory is watched, what each watch may still cost, and which pages carry the key.
#pragma once

#include "platform/page_watch.hpp"

namespace cleat::platform::page_watch {

inline constinit GapHandler note_gap = nullptr;

/// Gives 0 past the limit of watches. `key` is 0 where there is none. Needs the process's lock.
std::uint32_t add_watch(const Region& memory, std::uint32_t site, Effort effort, int key);
void remove_all_watches();

// Safe in a signal handler, with no lock.

/// The watch that covers the byte, or 0.
std::uint32_t watch_at(std::uint64_t address);
Range extent_of(std::uint32_t watch);
/// These charge each watch, and tell whether any could still afford it.
bool spend_step();
bool spend_trap();
bool any_key();
bool any_shared_page();
/// Counts an access to an unwatched byte of a page with the key. That is slow, so a page that sees many is
/// given up.
void charge_neighbour(std::uint64_t address);

}  // namespace cleat::platform::page_watch
