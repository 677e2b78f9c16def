// What the checker keeps between runs, in the user's cache directory. An entry is replaced whole, by a
// rename, so processes need no lock. One that cannot be read or written is no error.
#pragma once

#include <optional>
#include <string>

namespace cleat::intercept::disk_cache {

std::optional<std::string> load(const std::string& key);
void store(const std::string& key, const std::string& value);

}  // namespace cleat::intercept::disk_cache
