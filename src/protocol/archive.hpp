// Plain structs as bytes, for the checker and its rewriter. Both come from one build, so there is no version.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

/// For a struct that cannot just be copied: takes any name for each member, and fails to compile if one is
/// missing.
#define CLEAT_FIELDS(...)             \
    static auto fields(auto& self) {  \
        auto& [__VA_ARGS__] = self;   \
        return std::tie(__VA_ARGS__); \
    }

namespace cleat::protocol {

template <class T>
void pack(std::string& bytes, const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
        pack(bytes, value.size());
        for (const auto& item : value) pack(bytes, item);
    } else {
        std::apply([&](const auto&... field) { (pack(bytes, field), ...); }, T::fields(value));
    }
}

template <class T>
std::string packed(const T& value) {
    std::string bytes;
    pack(bytes, value);
    return bytes;
}

/// Takes the value from the front of `bytes`. Returns false if they run out.
template <class T>
bool unpack(std::string_view& bytes, T& value) {
    bool whole = true;
    if constexpr (std::is_trivially_copyable_v<T>) {
        if (bytes.size() < sizeof value) return false;
        bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
        bytes.remove_prefix(sizeof value);
    } else if constexpr (requires { value.size(); }) {
        std::size_t count = 0;
        if (!unpack(bytes, count) || count > bytes.size()) return false;
        value.resize(count);
        for (auto& item : value) whole = whole && unpack(bytes, item);
    } else {
        whole = std::apply([&](auto&... field) { return (unpack(bytes, field) && ...); }, T::fields(value));
    }
    return whole;
}

template <class T>
std::optional<T> unpacked(std::string_view bytes) {
    T value{};
    if (!unpack(bytes, value) || !bytes.empty()) return std::nullopt;
    return value;
}

}  // namespace cleat::protocol
