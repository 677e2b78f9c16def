// The references that the dynamic linker has bound, for those that it bound to the checker by mistake.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cleat::platform {

struct Reference {
    enum class Use : std::uint8_t { call, address, copy };

    std::string module;  ///< Empty for the executable.
    std::string name;
    Use use{};
    bool is_weak = false;
    bool is_to_function = false;  ///< As far as the module knew when it was linked.
    void** slot = nullptr;
    bool is_read_only = false;
};

/// Of the modules that were loaded since the last call.
std::vector<Reference> new_references(bool (*is_wanted)(const char* name));

/// What the reference would be bound to without the checker; null if nothing.
void* definition_for(const Reference& reference);

bool is_variable(const void* definition);

void rebind(const Reference& reference, void* definition);

}  // namespace cleat::platform
