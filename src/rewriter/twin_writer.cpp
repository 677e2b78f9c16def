#include "rewriter/twin_writer.hpp"

#include <clang/AST/Attr.h>
#include <fmt/format.h>

#include "rewriter/barriers.hpp"
#include "rewriter/body_writer.hpp"
#include "rewriter/refusal.hpp"

namespace cleat::rewriter {

using namespace clang;
using fmt::format;

namespace {

constexpr char prelude[] =
#include "prelude.inc"
    ;

/// Attributes may stand before what clang takes for a declaration's start, so it starts after the one before.
std::size_t start_of(const Kernel& kernel, const FunctionDecl& function) {
    const std::string& text = kernel.text();
    std::size_t begin = kernel.begin_of(function.getBeginLoc());
    for (const Attr* attribute : function.attrs()) {
        if (!attribute->isInherited() && attribute->getLocation().isValid())
            begin = std::min(begin, kernel.begin_of(attribute->getLocation()));
    }
    return begin == 0 ? 0 : text.find_last_of(";}\n", begin - 1) + 1;
}

std::string hidden_parameters(const FunctionDecl& function, bool is_entry) {
    std::string text = is_entry
                           ? "__global uint* __cleat_slots, __global uint4* __cleat_trace, uint "
                             "__cleat_launch, uint __cleat_items, uint __cleat_records, uint __cleat_edge"
                           : "__cleat_state* __cleat";
    for (const ParmVarDecl* parameter : function.parameters()) {
        if (!parameter->getType()->isPointerType()) continue;
        const unsigned index = parameter->getFunctionScopeIndex();
        text +=
            is_entry ? format(", long4 __cleat_b{}", index) : ", __cleat_origin " + Origins::parameter(index);
    }
    return text;
}

/// The length of the table in which the twin looks up pointers, or 0 if it never does.
unsigned table_length(const Kernel& kernel) {
    bool is_needed = false;
    kernel.walk_all([&](const Stmt& statement) { is_needed = is_needed || needs_lookup(kernel, statement); });
    return is_needed ? kernel.entry().getNumParams() + 1 : 0;
}

std::string entry_opening(const FunctionDecl& entry) {
    std::string text =
        "__cleat_state __cleat_own = {__cleat_slots, __cleat_launch, __cleat_trace, 0, 0, 0, "
        "__CLEAT_UNKNOWN};\n"
        "__cleat_state* __cleat = &__cleat_own;\n"
        "__CLEAT_TRACED(__cleat_start_trace(__cleat, __cleat_trace, __cleat_items, __cleat_records, "
        "__cleat_edge);)\n";
    for (const ParmVarDecl* parameter : entry.parameters()) {
        if (!parameter->getType()->isPointerType() || parameter->getName().empty()) continue;
        const unsigned index = parameter->getFunctionScopeIndex();
        text += format("__cleat_origin {0} = __cleat_argument(__CLEAT_ADDRESS({1}), __cleat_b{2}, {2});\n",
                       Origins::parameter(index), parameter->getName().str(), index);
        if (parameter->getType()->getPointeeType().getAddressSpace() == LangAS::opencl_global)
            text += format("__CLEAT_ENTER({}, {})\n", index, Origins::parameter(index));
    }
    return text;
}

void edit_signature(const Kernel& kernel, const FunctionDecl& function, std::vector<TextEdit>& edits) {
    const bool is_entry = function.getDefinition() == &kernel.entry();
    const FunctionTypeLoc type = function.getFunctionTypeLoc();
    if (!type) throw Refusal{"it calls a function that is declared through a typedef"};
    if (!is_entry && function.hasAttr<OpenCLKernelAttr>()) {
        // A kernel cannot take a pointer to private memory.
        edits.push_back({start_of(kernel, function), kernel.begin_of(function.getLocation()), "void "});
    }
    const std::size_t close = kernel.begin_of(type.getRParenLoc());
    const bool has_none = function.getNumParams() == 0;
    edits.push_back({has_none ? kernel.end_of(type.getLParenLoc()) : close, close,
                     (has_none ? "" : ", ") + hidden_parameters(function, is_entry)});
}

}  // namespace

std::string write_twin(const Kernel& kernel, Catalogue& catalogue) {
    std::vector<TextEdit> edits;
    BodyWriter writer{kernel, catalogue};
    for (const Decl* declaration : kernel.ast().getTranslationUnitDecl()->decls()) {
        const auto* function = dyn_cast<FunctionDecl>(declaration);
        if (!function || !kernel.is_in_source(*function) || !function->getDefinition()) continue;
        const bool is_needed = llvm::is_contained(kernel.functions(), function->getDefinition());
        if (is_needed) edit_signature(kernel, *function, edits);
        if (!function->isThisDeclarationADefinition()) continue;

        const Stmt& body = *function->getBody();
        const std::size_t end = kernel.end_of(body.getEndLoc());
        if (is_needed) {
            const std::string opening = function == &kernel.entry() ? entry_opening(*function) : "";
            edits.push_back({kernel.end_of(body.getBeginLoc()), end - 1, writer.write(*function, opening)});
        } else {
            edits.push_back({start_of(kernel, *function), end, "\n"});
        }
    }

    catalogue.link_fates();

    std::string source = format("#define __CLEAT_TABLE {}\n#define __CLEAT_HAS_BARRIERS {:d}\n",
                                table_length(kernel), has_collective(kernel.entry().getBody())) +
                         prelude;
    // It is the default then, but NVIDIA's is generic, and the twin's pointers have to agree with the
    // program's.
    if (!kernel.ast().getLangOpts().OpenCLGenericAddressSpace)
        source += "#define private\n#define __private\n";
    std::size_t done = 0;
    for (const TextEdit& edit : edits) {
        if (edit.begin < done) throw Refusal{"its functions are declared in a way that cleat cannot follow"};
        source.append(kernel.text(), done, edit.begin - done).append(edit.text);
        done = edit.end;
    }
    return source.append(kernel.text(), done);
}

}  // namespace cleat::rewriter
