#include "check/entry/extensions.hpp"

#include <cstring>

#include "check/api/annotations.hpp"
#include "check/entry/routes.hpp"

namespace cleat::intercept {
namespace {

// A function whose signature cleat doesn't know is forwarded as so many words: OpenCL passes only
// integers and pointers, and a callee ignores words that it has no parameters for.
using Word = std::uintptr_t;
constexpr std::size_t word_count = 18;
using Words = std::array<Word, word_count>;
template <std::size_t>
using WordAt = Word;

struct OpaqueFunction {
    const char* name = nullptr;
    void* address = nullptr;
    /// One of clCommand*KHR. Their signatures differ between the extension's versions.
    bool records_command = false;
    const Process* noted_in = nullptr;
};
constinit std::array<OpaqueFunction, 96> opaque_functions{};

model::Handle as_handle(Word word) { return reinterpret_cast<model::Handle>(word); }

void note_unknown_extension(Call& call, const char* name) {
    protocol::Writer& journal = call.process().journal;
    const protocol::Id text = journal.text(name);
    journal.append<protocol::Extension>({}, [&](protocol::Extension& record) { record.name = text; });
}

void record_command(Call& call, const OpaqueFunction& function, const Words& words) {
    constexpr std::size_t kernel_place = 3;
    rules::HandleTracker& handles = call.tracker().handles;
    auto* buffer = handles.use<model::CommandBuffer>(call.caller, as_handle(words[0]));
    if (std::strcmp(function.name, "clCommandNDRangeKernelKHR") != 0) return;
    const auto* kernel = handles.use<model::Kernel>(call.caller, as_handle(words[kernel_place]));
    if (buffer && kernel) rules::KernelTracker::record(*buffer, *kernel);
}

template <std::size_t... I>
Word call_with_words(void* address, const Words& words, std::index_sequence<I...> /*places*/) {
    return reinterpret_cast<Word (*)(WordAt<I>...)>(address)(words[I]...);
}

[[gnu::noinline]] Word run_opaque(OpaqueFunction& function, const void* frame, const Words& words) {
    const auto forward = [&] {
        return call_with_words(function.address, words, std::make_index_sequence<word_count>{});
    };
    if (passes_through()) return forward();

    Call call{{function.name, frame}};
    if (function.records_command) {
        record_command(call, function, words);
        if (Executor{call}.stops()) return static_cast<Word>(Executor{call}.code());
        return static_cast<Word>(call.result(static_cast<cl_int>(call.unlocked(forward))));
    }
    if (std::exchange(function.noted_in, &call.process()) != &call.process())
        note_unknown_extension(call, function.name);
    call.tracker().progress.lose_sight(call.caller, as_handle(words[0]));
    // It may run callbacks of the program's, whose calls have to be seen.
    Word result = 0;
    call.call_back(call.thread().callback, [&] { result = forward(); });
    return result;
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
        call.tracker().progress.lose_sight(call.caller, nullptr);
        return address;
    }
    if (!slot->address)
        *slot = {strdup(name), address, text.starts_with("clCommand") && text.ends_with("KHR")};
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
