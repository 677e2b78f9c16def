#include "check/entry/extensions.hpp"

#include <cstring>

#include "check/api/annotations.hpp"
#include "check/api/extensions.hpp"
#include "check/entry/routes.hpp"

namespace cleat::intercept {
namespace {

constexpr std::size_t word_count = std::tuple_size_v<Words>;
template <std::size_t>
using WordAt = Word;

struct OpaqueFunction {
    const char* name = nullptr;
    void* address = nullptr;
    ExtensionHandler handler = nullptr;
    const Process* noted_in = nullptr;
};
constinit std::array<OpaqueFunction, 96> opaque_functions{};

void note_unknown_extension(Call& call, const char* name) {
    protocol::Writer& journal = call.process().journal;
    const protocol::Id text = journal.text(name);
    journal.append<protocol::Extension>({}, [&](protocol::Extension& record) { record.name = text; });
}

[[gnu::noinline]] Word run_opaque(OpaqueFunction& function, const void* frame, const Words& words) {
    if (passes_through()) return call_with_words(function.address, words);
    Call call{{function.name, frame}};
    // It may be called from a callback inside another call.
    const Call::Setting<const Explainer*> unexplained{this_calls_explainer, nullptr};
    if (function.handler) return function.handler(call, function.address, words);
    if (std::exchange(function.noted_in, &call.process()) != &call.process())
        note_unknown_extension(call, function.name);
    return call_unknown_extension(call, function.name, function.address, words);
}

template <std::size_t slot, class... W>
Word opaque_entry(W... words) {
    return run_opaque(opaque_functions[slot], __builtin_dwarf_cfa(), {words...});
}

template <std::size_t slot, std::size_t... I>
void* opaque_entry_address(std::index_sequence<I...> /*places*/) {
    return reinterpret_cast<void*>(&opaque_entry<slot, WordAt<I>...>);
}

template <std::size_t... Slots>
void* opaque_entry_at(std::size_t slot, std::index_sequence<Slots...> /*slots*/) {
    return std::array{opaque_entry_address<Slots>(std::make_index_sequence<word_count>{})...}[slot];
}

void* wrap_extension(Call& call, const char* name, void* address) {
    if (!name) return address;
    if (!address) return annotation_named(name);
    const std::string_view text = name;
    // The loader's own business.
    if (text.starts_with("clIcd") || text == "clGetICDLoaderInfoOCLICD") return address;

    if (const auto known = function_named(text)) {
        if (void* entry = route_to(*known, address); entry != address) return entry;
    }
    auto* slot = std::ranges::find_if(opaque_functions, [&](const OpaqueFunction& function) {
        return !function.address || (function.address == address && function.name == text);
    });
    if (slot == opaque_functions.end()) {
        note_unknown_extension(call, name);
        call.tracker().progress.lose_sight(call.caller);
        return address;
    }
    if (!slot->address) *slot = {strdup(name), address, handler_of_extension(text)};
    return opaque_entry_at(slot - opaque_functions.begin(),
                           std::make_index_sequence<opaque_functions.size()>{});
}

}  // namespace

void* get_extension_address(Call& call, decltype(clGetExtensionFunctionAddress)* next, const char* name) {
    return wrap_extension(call, name, call.unlocked([&] { return next(name); }));
}

void* get_platform_extension_address(Call& call, decltype(clGetExtensionFunctionAddressForPlatform)* next,
                                     cl_platform_id platform, const char* name) {
    use(call, platform);
    if (Executor{call}.stops()) return nullptr;
    return wrap_extension(call, name, call.unlocked([&] { return next(platform, name); }));
}

}  // namespace cleat::intercept
