#include "rewriter/build_options.hpp"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

namespace cleat::rewriter {

BuildOptions::BuildOptions(const std::string& text) {
    llvm::BumpPtrAllocator memory;
    llvm::StringSaver saver{memory};
    llvm::SmallVector<const char*> words;
    llvm::cl::TokenizeGNUCommandLine(text, saver, words);
    for (std::size_t index = 0; index < words.size(); ++index) {
        const llvm::StringRef word = words[index];
        if (word.startswith("-D") || word.startswith("-U") || word.startswith("-I") || word == "-include") {
            for_preprocessor.push_back(word.str());
            const bool has_no_value = word.size() == 2 || word == "-include";
            if (has_no_value) for_preprocessor.emplace_back(++index < words.size() ? words[index] : "_");
        } else if (word != "-Werror" && word != "-cl-kernel-arg-info" && word != "-w") {
            if (word.startswith("-cl-std=")) language = word.substr(word.find('=') + 1).upper();
            promises_finite_math |= word == "-cl-fast-relaxed-math" || word == "-cl-finite-math-only";
            allows_reassociation |=
                word == "-cl-fast-relaxed-math" || word == "-cl-unsafe-math-optimizations";
            for_twin += word.str() + " ";
        }
    }
    for_twin += "-w";
}

}  // namespace cleat::rewriter
