#include "rewriter/flat_source.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>

#include <filesystem>

#include <sys/stat.h>
#include "rewriter/build_options.hpp"
#include "rewriter/first_error.hpp"

namespace cleat::rewriter {
namespace {

constexpr char main_file[] = "<source>";
constexpr char given_headers[] = "/<headers>/";
constexpr std::size_t longest_flat_source = 64 << 20;
constexpr std::size_t longest_shown_line = 400;

/// Keeps a pragma for the driver.
class PragmaCopier final : public clang::PragmaHandler {
public:
    PragmaCopier(std::string& text, const char* space) : text_{text}, space_{space} {}

    void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer /*unused*/,
                      clang::Token& token) override {
        // An extension's name is a macro too.
        const bool expands = preprocessor.getSpelling(token) != "OPENCL";
        text_ += std::string{"\n#pragma "} + space_;
        while (token.isNot(clang::tok::eod)) {
            text_ += " " + preprocessor.getSpelling(token);
            expands ? preprocessor.Lex(token) : preprocessor.LexUnexpandedToken(token);
        }
        text_ += '\n';
    }

private:
    std::string& text_;
    const char* space_;
};

}  // namespace

class Flattener final : public clang::PreprocessorFrontendAction {
public:
    Flattener(FlatSource& flat, const twin::Unit& unit, DriverMacros& macros, std::string& error)
        : flat_{flat}, unit_{unit}, macros_{macros}, errors_{error}, error_{error} {}

private:
    void ExecuteAction() override {
        clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
        preprocessor.getDiagnostics().setClient(&errors_, false);
        // Only the driver's macros and the options' may be defined, and none of this compiler's.
        const std::string own = preprocessor.getPredefines();
        std::string predefined;
        for (const auto& [name, value] : macros_.defined()) {
            predefined += "#define " + name + " " + (value ? std::to_string(*value) : name) + "\n";
        }
        driver_macros_end_ = predefined.size();
        preprocessor.setPredefines(predefined + own.substr(own.find("# 1 \"<command line>\"")));
        macros_.scan(own.substr(own.find("# 1 \"<command line>\"")));
        preprocessor.AddPragmaHandler(new PragmaCopier{flat_.text_, ""});
        preprocessor.AddPragmaHandler("clang", new PragmaCopier{flat_.text_, "clang"});
        preprocessor.AddPragmaHandler("GCC", new PragmaCopier{flat_.text_, "GCC"});

        preprocessor.EnterMainSourceFile();
        for (clang::Token token; preprocessor.Lex(token), token.isNot(clang::tok::eof);) {
            if (!token.isAnnotation()) add(preprocessor, token);
            if (flat_.text_.size() <= longest_flat_source) continue;
            error_ = "its macros expand to more than 64 MiB";
            break;
        }
        note_files(preprocessor.getSourceManager());
    }

    void add(const clang::Preprocessor& preprocessor, const clang::Token& token) {
        const clang::SourceManager& sources = preprocessor.getSourceManager();
        const clang::SourceLocation spelt = sources.getSpellingLoc(token.getLocation());
        const std::uint32_t line = line_of(sources, sources.getExpansionLoc(token.getLocation()));
        const bool is_in_file = sources.getFileEntryForID(sources.getFileID(spelt)) != nullptr;
        const std::uint32_t spelling =
            is_in_file && token.getLocation().isMacroID() ? line_of(sources, spelt) : line;
        if (flat_.marks_.empty() || flat_.marks_.back().line != line ||
            flat_.marks_.back().spelling != spelling) {
            flat_.marks_.push_back({flat_.text_.size(), line, spelling});
        }

        const auto [file, offset] = sources.getDecomposedLoc(spelt);
        if (file == preprocessor.getPredefinesFileID() && offset < driver_macros_end_) {
            // Its value was only for the conditionals, and lacks its type.
            flat_.text_ += sources.getBufferData(file).take_front(offset - 1).rsplit(' ').second;
        } else {
            flat_.text_ += preprocessor.getSpelling(token);
        }
        flat_.text_ += token.isOneOf(clang::tok::semi, clang::tok::l_brace) ? '\n' : ' ';
    }

    std::uint32_t line_of(const clang::SourceManager& sources, clang::SourceLocation location) {
        const auto [file, offset] = sources.getDecomposedLoc(location);
        const auto [known, is_new] = lines_.try_emplace(
            {file.getHashValue(), sources.getLineNumber(file, offset)}, flat_.lines_.size());
        if (!is_new) return known->second;

        const llvm::StringRef all = sources.getBufferData(file);
        const std::size_t start = all.take_front(offset).find_last_of("\r\n") + 1;
        const llvm::StringRef text = all.slice(start, all.find_first_of("\r\n", offset));
        const clang::PresumedLoc presumed = sources.getPresumedLoc(location);
        llvm::StringRef name = presumed.getFilename();
        const bool is_real = !name.consume_front(given_headers) && !name.endswith(main_file);
        std::string path = name.endswith(main_file) ? main_file : name.str();
        if (is_real && std::filesystem::exists(path))
            path = std::filesystem::absolute(path).lexically_normal();
        flat_.lines_.push_back(
            {path, {}, text.trim().take_front(longest_shown_line).str(), presumed.getLine()});
        return known->second;
    }

    void note_files(const clang::SourceManager& sources) {
        for (auto entry = sources.fileinfo_begin(); entry != sources.fileinfo_end(); ++entry) {
            if (const auto text = entry->second->getBufferDataIfLoaded()) macros_.scan(*text);
            const std::string name = entry->first->getName().str();
            // The time of the inode, since a file that is moved into place keeps its own.
            struct stat status{};
            if (unit_.may_read_files() && stat(name.c_str(), &status) == 0 &&
                status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec > unit_.built_at)
                error_ = name + " has changed since the program was built";
        }
    }

    FlatSource& flat_;
    const twin::Unit& unit_;
    DriverMacros& macros_;
    FirstError errors_;
    std::string& error_;
    std::size_t driver_macros_end_ = 0;
    std::map<std::pair<unsigned, unsigned>, std::uint32_t> lines_;
};

std::string FlatSource::append(const twin::Unit& unit, DriverMacros& macros, bool is_linked) {
    const std::size_t begin = text_.size();
    std::error_code gone;
    std::filesystem::current_path(unit.directory, gone);

    std::vector<std::string> arguments{"-x",
                                       "cl",
                                       "-cl-std=CL1.2",
                                       "-cl-no-stdinc",
                                       "-nostdinc",
                                       "-Wno-everything",
                                       "-ferror-limit=1",
                                       std::string{"-I"} + given_headers,
                                       "-I."};
    for (const std::string& option : BuildOptions{unit.options}.for_preprocessor) {
        if (option.starts_with("-D") || arguments.back() == "-D") {
            const std::string definition = option.substr(option.starts_with("-D") ? 2 : 0);
            macros.note_given(definition.substr(0, definition.find_first_of("=(")));
        }
        arguments.push_back(option);
    }
    clang::tooling::FileContentMappings headers;
    for (const twin::Header& header : unit.headers)
        headers.emplace_back(given_headers + header.name, header.text);

    std::string error;
    const bool ran = clang::tooling::runToolOnCodeWithArgs(
        std::make_unique<Flattener>(*this, unit, macros, error),
        unit.source.substr(0, unit.source.find('\0')), arguments, main_file, "cleat-rewrite",
        std::make_shared<clang::PCHContainerOperations>(), headers);
    if (is_linked) apply(units_.add(text_, begin));
    return ran || !error.empty() ? error : "its options could not be read";
}

void FlatSource::apply(const std::vector<TextEdit>& edits) {
    std::string edited;
    std::size_t done = 0;
    auto mark = marks_.begin();
    const auto copy_up_to = [&](std::size_t end) {
        for (; mark != marks_.end() && mark->offset < end; ++mark)
            mark->offset = edited.size() + std::max(mark->offset, done) - done;
        edited.append(text_, done, end - done);
    };
    for (const TextEdit& edit : edits) {
        copy_up_to(edit.begin);
        edited += edit.text;
        done = edit.end;
    }
    copy_up_to(text_.size());
    text_ = std::move(edited);
}

twin::Place FlatSource::place_of(std::size_t offset, const std::string& function) const {
    const auto next = std::ranges::upper_bound(marks_, offset, {}, &Mark::offset);
    if (next == marks_.begin()) return {};
    const Mark& mark = *std::prev(next);
    twin::Place place{lines_[mark.line]};
    place.front().function = function;
    if (mark.spelling != mark.line) place.push_back(lines_[mark.spelling]);
    return place;
}

}  // namespace cleat::rewriter
