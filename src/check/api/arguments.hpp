// Finds a call's arguments by their types, so that one handler serves many functions.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>

#include "check/actions/executor.hpp"
#include "check/actions/profiler.hpp"

namespace cleat::intercept {

template <class H>
inline constexpr std::optional<model::Type> type_of;
template <>
inline constexpr std::optional type_of<cl_platform_id> = model::Type::platform;
template <>
inline constexpr std::optional type_of<cl_device_id> = model::Type::device;
template <>
inline constexpr std::optional type_of<cl_context> = model::Type::context;
template <>
inline constexpr std::optional type_of<cl_command_queue> = model::Type::queue;
template <>
inline constexpr std::optional type_of<cl_mem> = model::Type::memory;
template <>
inline constexpr std::optional type_of<cl_sampler> = model::Type::sampler;
template <>
inline constexpr std::optional type_of<cl_program> = model::Type::program;
template <>
inline constexpr std::optional type_of<cl_kernel> = model::Type::kernel;
template <>
inline constexpr std::optional type_of<cl_event> = model::Type::event;
template <>
inline constexpr std::optional type_of<cl_command_buffer_khr> = model::Type::command_buffer;

/// The place of the first T among A; past the end if there is none.
template <class T, class... A>
inline constexpr std::size_t place_of = [] {
    const std::array<bool, sizeof...(A)> matches{std::is_same_v<T, A>...};
    return static_cast<std::size_t>(std::ranges::find(matches, true) - matches.begin());
}();

template <class T, class... A>
inline constexpr bool is_among = place_of<T, A...> < sizeof...(A);

/// Judges the argument if it is a handle.
template <class T>
model::Object* use(Call& call, T argument) {
    if constexpr (type_of<T>.has_value())
        return call.tracker().handles.use(call.caller, argument, *type_of<T>);
    return nullptr;
}

/// A list that may be null whatever its count says.
template <class T>
std::span<const T> list_of(cl_uint count, const T* items) {
    return {items, items ? count : 0};
}

template <class H>
void use_list(Call& call, cl_uint count, const H* handles) {
    for (const H handle : list_of(count, handles)) use(call, handle);
}

/// Judges every handle, and gives the first argument's object.
template <class... A>
model::Object* use_all(Call& call, A... arguments) {
    const std::array<model::Object*, sizeof...(A) + 1> objects{use(call, arguments)...};
    return objects.front();
}

/// Calls `next` with an errcode_ret of its own as the last argument, so that the code is known even
/// where the program passes NULL.
template <class R, class... A>
std::pair<R, cl_int> call_for_code(R (*next)(A...), std::tuple<A...> arguments) {
    cl_int code = CL_SUCCESS;
    cl_int* const programs = std::exchange(std::get<sizeof...(A) - 1>(arguments), &code);
    const R result = std::apply(next, arguments);
    if (programs) *programs = code;
    return {result, code};
}

/// What a function that returns a pointer gives for a refused call.
template <class... A>
std::nullptr_t refuse_with_code(Call& call, A... arguments) {
    if (cl_int* code = std::get<sizeof...(A) - 1>(std::tuple{arguments...})) *code = Executor{call}.code();
    return nullptr;
}

}  // namespace cleat::intercept
