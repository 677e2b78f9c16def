// Keeps two contexts from running one binary, for a driver that would abort (see quirks.hpp). Within a
// context the launches take turns instead, but devices that wait for each other would gain nothing.
#pragma once

#include <memory>
#include <string>

namespace cleat::detail {

class engine;

/// The number that tells one context's programs from all others'. It is taken while something refers to it.
/// It does not go by their text, since the driver takes sources that differ in spelling for the same.
struct program_copy {
    const engine* owner = nullptr;
    std::size_t number = 0;

    /// The first context needs nothing.
    std::string build_option() const { return number == 0 ? "" : " -DCLEAT_COPY=" + std::to_string(number); }
};

/// The context's own if it has one. Otherwise the lowest free one, which the caches most likely hold.
std::shared_ptr<const program_copy> claim_program_copy(const engine& owner);

}  // namespace cleat::detail
