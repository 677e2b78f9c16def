// Built programs on disk. An entry is replaced whole, by a rename, so processes need no lock. The
// cache only saves time: an entry that cannot be read or written is no error.
#pragma once

#include "signature.hpp"

#include <optional>

namespace cleat::detail {

struct cached_program {
    std::string binary;
    std::string log;
    signatures_by_name signatures;
    bool has_variables = false;
};

std::string short_hash(std::string_view text);

/// Everything that decides what a build gives. It is stored in full, so a hash collision only misses.
std::string cache_key(const device& target, std::string_view source, std::string_view options,
                      std::string_view included);

std::optional<cached_program> load_program(const std::string& directory, const std::string& key);
void store_program(const std::string& directory, const std::string& key, const cached_program& built);

}  // namespace cleat::detail
