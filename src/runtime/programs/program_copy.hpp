// Keeps two contexts from running one binary, for a driver that would abort (see quirks.hpp). Within a
// context the launches take turns instead, but devices that wait for each other would gain nothing.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace cleat::detail {

class engine;

/// One context's claim to a numbered copy of a program. It lasts as long as something refers to it.
struct program_copy {
    const engine* owner = nullptr;
    std::size_t recipe = 0;
    std::size_t number = 0;

    /// What makes the driver take it for another program. The first copy needs nothing.
    std::string build_option() const { return number == 0 ? "" : " -DCLEAT_COPY=" + std::to_string(number); }
};

/// The context's own copy if it has one. Otherwise the lowest free one, which the caches most likely hold.
std::shared_ptr<const program_copy> claim_program_copy(const engine& owner, std::string_view source,
                                                       std::string_view options);

}  // namespace cleat::detail
