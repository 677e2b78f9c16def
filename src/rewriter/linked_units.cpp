#include "rewriter/linked_units.hpp"

#include <clang/Lex/Lexer.h>
#include <llvm/Support/Regex.h>

namespace cleat::rewriter {
namespace {

struct Word {
    llvm::StringRef text;
    std::size_t begin;
    bool is_name;
};

struct Declaration {
    std::vector<Word> words;
    /// Of the function or the variable.
    llvm::StringRef name;
    bool is_static = false;
};

std::vector<Word> words_of(const std::string& text, std::size_t begin) {
    const clang::LangOptions language;
    clang::Lexer lexer{{}, language, text.data(), text.data() + begin, text.data() + text.size()};
    std::vector<Word> words;
    bool is_pragma = false;
    for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
        if (token.isAtStartOfLine()) is_pragma = token.is(clang::tok::hash);
        const char* start = lexer.getBufferLocation() - token.getLength();
        if (is_pragma) continue;
        words.push_back({{start, token.getLength()},
                         static_cast<std::size_t>(start - text.data()),
                         token.is(clang::tok::raw_identifier)});
    }
    return words;
}

std::vector<Declaration> declarations_in(const std::vector<Word>& words) {
    std::vector<Declaration> all(1);
    int depth = 0;
    bool is_function = false;
    for (const Word& word : words) {
        Declaration& current = all.back();
        const Word* before = current.words.empty() ? nullptr : &current.words.back();
        const bool ends_name = word.text == "(" || word.text == "[" || word.text == "=" || word.text == ";";
        if (depth == 0 && ends_name && current.name.empty() && before && before->is_name &&
            before->text != "__attribute__") {
            current.name = before->text;
            is_function = word.text == "(";
        }
        current.is_static |= depth == 0 && word.text == "static";
        current.words.push_back(word);
        depth += llvm::StringRef{"([{"}.contains(word.text) - llvm::StringRef{")]}"}.contains(word.text);
        if (depth > 0 || (word.text != ";" && (word.text != "}" || !is_function))) continue;
        all.emplace_back();
        is_function = false;
    }
    all.pop_back();
    return all;
}

}  // namespace

std::vector<TextEdit> LinkedUnits::add(const std::string& text, std::size_t begin) {
    const std::vector<Declaration> declarations = declarations_in(words_of(text, begin));
    std::set<llvm::StringRef> renamed;
    for (const Declaration& one : declarations) {
        if (one.is_static && names_.contains(one.name.str())) renamed.insert(one.name);
    }
    const std::string mark = "__cleat_unit" + std::to_string(begin);
    std::vector<TextEdit> edits;
    for (const Declaration& one : declarations) {
        std::string whole;
        std::vector<TextEdit> renamings;
        for (const Word& word : one.words) {
            const std::size_t end = word.begin + word.text.size();
            whole += word.text.str() + (renamed.contains(word.text) ? mark : "") + " ";
            if (renamed.contains(word.text)) renamings.push_back({end, end, mark});
        }
        if (declarations_.insert(whole).second) {
            llvm::append_range(edits, renamings);
        } else {
            edits.push_back({one.words.front().begin, one.words.back().begin + 1, ""});
        }
        names_.insert(one.name.str());
    }
    return edits;
}

std::string as_written(const std::string& text) {
    static const llvm::Regex mark{"__cleat_unit[0-9]+"};
    return mark.match(text) ? as_written(mark.sub("", text)) : text;
}

}  // namespace cleat::rewriter
