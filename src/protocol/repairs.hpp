// The bounds of `cleat mend`, which the checker keeps to and the command tells.
#pragma once

#include <cstdint>

namespace cleat::protocol {

/// Released objects are kept while they are among the latest of their type, and fit into these bytes.
inline constexpr std::uint64_t most_kept_data_objects = 256;
inline constexpr std::uint64_t most_kept_bytes = 64 << 20;

/// For the copies of pending transfers' sources.
inline constexpr std::uint64_t most_staged_bytes = 64 << 20;

/// A call site whose events pile up to this many has the further ones freed.
inline constexpr std::uint64_t least_leaked_events = 256;
/// Fewer will do if each was stored over the one before.
inline constexpr std::uint64_t least_overwritten_events = 32;

/// How long a repair waits for the device, unless the user says otherwise.
inline constexpr std::uint64_t usual_patience_ns = 10'000'000'000;

}  // namespace cleat::protocol
