#include "rewriter/driver_macros.hpp"

#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

namespace cleat::rewriter {
namespace {

constexpr int value_bits = 40;

/// A macro's body can lead a conditional to a version or a feature of the driver.
bool looks_predefined(llvm::StringRef name) {
    return name.startswith("CL_VERSION_") || name.startswith("__opencl_c_") ||
           (name.startswith("__") && name.upper() == name);
}

bool is_preprocessors_own(llvm::StringRef name) {
    constexpr llvm::StringLiteral own[] = {"defined",     "__FILE__", "__LINE__", "__VA_ARGS__", "__VA_OPT__",
                                           "__COUNTER__", "__DATE__", "__TIME__", "true",        "false"};
    return llvm::is_contained(own, name) || name.startswith("__has_");
}

}  // namespace

DriverMacros::DriverMacros(const twin::DriverMacros& known) {
    for (const llvm::StringRef name : known.asked) asked_[name.rtrim('=').str()] |= name.endswith("=");
    for (llvm::StringRef answer : known.answers) {
        if (!answer.consume_front("cleat_")) continue;
        const auto [what, name] = answer.split('_');
        std::optional<std::uint64_t>& value = defined_[name.str()];
        if (what != "defined" && !value) value = 0;
        if (unsigned bit = 0; !what.getAsInteger(10, bit)) *value |= std::uint64_t{1} << bit;
    }
}

void DriverMacros::scan(llvm::StringRef text) {
    clang::LangOptions language;
    language.LineComment = 1;
    clang::Lexer lexer{{}, language, text.begin(), text.begin(), text.end()};
    llvm::StringRef directive;
    bool follows_hash = false;
    bool is_tested = false;
    for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
        if (token.isAtStartOfLine()) {
            directive = {};
            follows_hash = token.is(clang::tok::hash);
        }
        if (token.isNot(clang::tok::raw_identifier)) continue;
        const llvm::StringRef name = token.getRawIdentifier();
        if (std::exchange(follows_hash, false)) {
            directive = name;
            is_tested = name.endswith("def");
            continue;
        }
        const bool is_conditional = directive.startswith("if") || directive.startswith("elif");
        const bool needs_value = !std::exchange(is_tested, name == "defined");
        if (!is_preprocessors_own(name) &&
            (is_conditional || (directive == "define" && looks_predefined(name)))) {
            needed_[name.str()] |= needs_value;
        }
    }
}

bool DriverMacros::ask(twin::Plan& plan) const {
    for (const auto& [name, needs_value] : needed_) {
        const auto asked = asked_.find(name);
        if (asked != asked_.end() && (asked->second || !needs_value)) continue;
        plan.probed.push_back(name + (needs_value ? "=" : ""));
        const auto answer = [&, &macro = name](auto what) {
            return fmt::format("__kernel void cleat_{}_{}(int unused) {{}}\n#endif\n", what, macro);
        };
        plan.probe += fmt::format("#ifdef {}\n", name);
        for (int bit = 0; needs_value && bit < value_bits; ++bit) {
            plan.probe += fmt::format("#if ({} + 0) >> {} & 1\n", name, bit) + answer(bit);
        }
        plan.probe += answer(needs_value ? "valued" : "defined");
    }
    if (plan.probe.empty()) return false;
    plan.probe += "__kernel void probe(int unused) {}\n";
    return true;
}

}  // namespace cleat::rewriter
