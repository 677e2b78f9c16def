#pragma once

#include <clang/Basic/Diagnostic.h>

namespace cleat::rewriter {

/// Keeps the text of clang's first error, and prints nothing.
class FirstError final : public clang::DiagnosticConsumer {
public:
    explicit FirstError(std::string& text) : text_{text} {}

    void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                          const clang::Diagnostic& diagnostic) override {
        if (level < clang::DiagnosticsEngine::Error || !text_.empty()) return;
        llvm::SmallString<200> message;
        diagnostic.FormatDiagnostic(message);
        text_ = "clang cannot read its source: " + message.str().str();
    }

private:
    std::string& text_;
};

}  // namespace cleat::rewriter
