// The extension functions that have no entry of their own. Each is forwarded as so many words: OpenCL passes
// only integers and pointers, and a callee ignores words that it has no parameters for.
#pragma once

#include <array>

#include "check/actions/call.hpp"

namespace cleat::intercept {

using Word = std::uintptr_t;
using Words = std::array<Word, 18>;

Word call_with_words(void* function, const Words& words);

using ExtensionHandler = Word (*)(Call& call, void* function, const Words& words);

/// Null for a function that the Khronos registry does not have.
ExtensionHandler handler_of_extension(std::string_view name);

/// Gives up what the function may have made untrue.
Word call_unknown_extension(Call& call, std::string_view name, void* function, const Words& words);

}  // namespace cleat::intercept
