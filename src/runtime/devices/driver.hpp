// Calling the C API: errors, queries and references.
#pragma once

#include <cleat/error.hpp>

#include <memory>
#include <string>
#include <vector>

#include "operating_system.hpp"

namespace cleat::detail {

[[noreturn, gnu::cold]] void refuse(const std::string& reason, site where);

// Out of line, so that the checks on a launch's path stay small.
[[noreturn, gnu::cold]] void refuse_empty(const char* noun, site where);
[[noreturn, gnu::cold]] void throw_driver_error(cl_int status, const char* call, site where);

error driver_error(cl_int status, const char* call, site where, const std::string& subject = {});

inline void check(cl_int status, const char* call, site where = site::current()) {
    if (status != CL_SUCCESS) throw_driver_error(status, call, where);
}

/// The state behind a handle, which the error calls `noun` if it is empty.
template <class Handle>
const auto& require(const Handle& handle, const char* noun, site where = site::current()) {
    if (!handle) refuse_empty(noun, where);
    return state_of(handle);
}

/// Calls a clCreate* function, whose last parameter takes the status.
template <class Function, class... Arguments>
auto create(const char* call, site where, Function function, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    const auto object = function(arguments..., &status);
    check(status, call, where);
    return adopt(object);
}

/// Calls a clGet*Info function. `keys` are its parameters before the size.
template <class T, class Function, class... Keys>
T query_value(const char* call, Function function, Keys... keys) {
    T value{};
    check(function(keys..., sizeof value, &value, nullptr), call);
    return value;
}

template <class T, class Function, class... Keys>
std::vector<T> query_list(const char* call, Function function, Keys... keys) {
    std::size_t bytes = 0;
    check(function(keys..., 0, nullptr, &bytes), call);
    std::vector<T> values(bytes / sizeof(T));
    if (bytes > 0) check(function(keys..., bytes, values.data(), nullptr), call);
    return values;
}

template <class Function, class... Keys>
std::string query_text(const char* call, Function function, Keys... keys) {
    std::vector<char> text = query_list<char>(call, function, keys...);
    text.push_back('\0');
    return text.data();
}

/// Finds out by giving the object one that does nothing.
bool takes_destructor_callbacks(cl_mem memory);

using operating_system::create_with_il;
/// The loader's clCreateProgramWithIL, or else that of cl_khr_il_program. Null if there is neither.
create_with_il il_creator_of(cl_platform_id platform);

/// Releasing anything but an event is undefined while a command waits for an unset user event, in any
/// context. As long as one of these exists, cleat's releases are put off.
class release_postponement {
public:
    release_postponement();
    ~release_postponement();
    release_postponement(const release_postponement&) = delete;
    release_postponement& operator=(const release_postponement&) = delete;
};

}  // namespace cleat::detail
