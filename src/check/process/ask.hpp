// The checker's own questions to the driver.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "check/process/opencl.hpp"

namespace cleat::intercept {

/// The value of a clGet*Info query, or T{} if it fails.
template <class T, class Query, class... Key>
T ask(Query query, Key... key) {
    T value{};
    return query(key..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <class T, class Query, class... Key>
std::vector<T> ask_list(Query query, Key... key) {
    std::size_t size = 0;
    if (query(key..., 0, nullptr, &size) != CL_SUCCESS || size < sizeof(T)) return {};
    std::vector<T> values(size / sizeof(T));
    return query(key..., values.size() * sizeof(T), values.data(), nullptr) == CL_SUCCESS ? values
                                                                                          : std::vector<T>{};
}

template <class Query, class... Key>
std::string ask_text(Query query, Key... key) {
    const std::vector<char> text = ask_list<char>(query, key...);
    return {text.begin(), std::ranges::find(text, '\0')};
}

}  // namespace cleat::intercept
