#include "rewriter/body_writer.hpp"

#include <fmt/format.h>

#include "rewriter/barriers.hpp"
#include "rewriter/harmless_access.hpp"
#include "rewriter/refusal.hpp"
#include "rewriter/used_bytes.hpp"

namespace cleat::rewriter {

using namespace clang;
using fmt::format;
using twin::Site;
using Kind = Site::Kind;

namespace {

/// Of an lvalue without an index, in its variable.
std::string fixed_offset(const Kernel& kernel, const Expr& lvalue) {
    return std::to_string(Path::of(kernel, lvalue).value_or(Path{}).offset);
}

}  // namespace

std::string BodyWriter::Guard::around(const std::string& before, const std::string& after) const {
    if (unaligned.empty()) return format("if ({}) {}{}{};", verdict, before, lvalue, after);
    return format("if ({0} == 1) {1}{2}{3}; else if ({0}) {1}{4}{3};", verdict, before, lvalue, after,
                  unaligned);
}

std::string BodyWriter::write(const FunctionDecl& function, const std::string& opening) {
    function_ = &function;
    last_collective_ = nullptr;
    for (const Stmt* statement : function.getBody()->children()) {
        if (has_collective(statement)) last_collective_ = statement;
    }
    const std::string body = text(*function.getBody());
    return opening + origins_.take_declarations() + definedness_.take_declarations() +
           body.substr(1, body.size() - 2) + (last_collective_ ? "__cleat_end: __CLEAT_JOIN" : "");
}

std::string BodyWriter::return_from(const ReturnStmt& statement) {
    const Expr* result = statement.getRetValue();
    const bool follows_barriers = last_collective_ && kernel_.begin_of(statement.getBeginLoc()) >=
                                                          kernel_.end_of(last_collective_->getEndLoc());
    if (!result) return follows_barriers ? "goto __cleat_end" : "";
    if (function_->getReturnType()->isPointerType())
        return "return " + keeping_origin(*result, spelling_.type_of(*result), "__cleat->returned");
    if (!last_collective_ || result->getType()->isVoidType()) return {};
    return format("return ({{ {0} {1} = {2}; __CLEAT_JOIN {1}; }})", spelling_.type_of(*result),
                  spelling_.temporary(), text(*result));
}

std::string BodyWriter::text(const Stmt& statement) {
    std::string result = rewritten(statement);
    if (result.empty()) result = spliced(statement);
    if (needs_lookup(kernel_, statement)) result = with_origin(cast<Expr>(statement), result);
    return catalogue_.is_awaited(statement) ? noting_passage(cast<Expr>(statement), result) : result;
}

/// Empty if only its parts change.
std::string BodyWriter::rewritten(const Stmt& statement) {
    if (isa<UnaryExprOrTypeTraitExpr, ConstantExpr, OffsetOfExpr, AsmStmt>(statement))
        return kernel_.text_of(statement);
    if (const auto* conversion = dyn_cast<CastExpr>(&statement)) {
        return conversion->getCastKind() == CK_LValueToRValue ? load(*conversion)
                                                              : pointer_conversion(*conversion);
    }
    if (target_of(statement)) return store(cast<Expr>(statement));
    if (const auto* call = dyn_cast<CallExpr>(&statement))
        return own_callee(*call) ? own_call(*call) : builtins_.write(*call);
    if (const auto* declared = dyn_cast<DeclStmt>(&statement)) return declarations(*declared);
    if (const auto* choice = dyn_cast<IfStmt>(&statement)) return branch(statement, *choice->getCond());
    if (const auto* loop = dyn_cast<WhileStmt>(&statement)) return branch(statement, *loop->getCond());
    if (const auto* loop = dyn_cast<DoStmt>(&statement)) return branch(statement, *loop->getCond());
    if (const auto* loop = dyn_cast<ForStmt>(&statement); loop && loop->getCond())
        return branch(statement, *loop->getCond());
    if (const auto* choice = dyn_cast<ConditionalOperator>(&statement);
        choice && choice->getType()->isPointerType()) {
        const std::string holder = origins_.holder_for(*choice);
        const std::string type = spelling_.type_of(*choice);
        return spliced(statement,
                       {{choice->getTrueExpr(), keeping_origin(*choice->getTrueExpr(), type, holder)},
                        {choice->getFalseExpr(), keeping_origin(*choice->getFalseExpr(), type, holder)}});
    }
    if (const auto* leaving = dyn_cast<ReturnStmt>(&statement)) return return_from(*leaving);
    if (isa<CompoundStmt>(statement) && isa_and_nonnull<IfStmt>(kernel_.parent(statement)) &&
        has_collective(&statement)) {
        std::string block = spliced(statement);
        return block.insert(block.size() - 1, "__CLEAT_JOIN");
    }
    return {};
}

std::string BodyWriter::spliced(const Stmt& statement, const std::map<const Stmt*, std::string>& given,
                                const std::map<std::size_t, std::string>& additions) {
    const Stmt* written = &statement;
    if (const auto* list = dyn_cast<InitListExpr>(written); list && list->getSyntacticForm())
        written = list->getSyntacticForm();
    std::multimap<std::size_t, const Stmt*> parts;
    for (const Stmt* child : statement.children()) {
        if (child && child->getBeginLoc().isValid() && !isa<ImplicitValueInitExpr>(child))
            parts.emplace(kernel_.begin_of(child->getBeginLoc()), child);
    }
    std::size_t done = kernel_.begin_of(written->getBeginLoc());
    const std::size_t end = kernel_.end_of(written->getEndLoc());
    std::string result;
    const auto copy_up_to = [&](std::size_t limit) {
        for (auto added = additions.upper_bound(done); added != additions.upper_bound(limit); ++added) {
            result.append(kernel_.text(), done, added->first - done).append(added->second);
            done = added->first;
        }
        result.append(kernel_.text(), done, limit - done);
    };
    for (const auto& [begin, child] : parts) {
        const std::size_t child_end = kernel_.end_of(child->getEndLoc());
        // A built-in macro's parts share its text.
        if (begin < done || child_end > end || child_end < begin) continue;
        copy_up_to(begin);
        result += given.contains(child) ? given.at(child) : text(*child);
        done = child_end;
    }
    copy_up_to(end);
    return result;
}

std::optional<BodyWriter::Guard> BodyWriter::guard(const Expr& lvalue, Site site) {
    const std::optional<Path> path = Path::of(kernel_, lvalue);
    const QualType type = lvalue.getType();
    if (!path || type->isOpenCLSpecificType() || type->isAtomicType()) return std::nullopt;
    if (path->variable && !path->has_index() && !is_shared(type)) return std::nullopt;

    const bool may_misalign = kernel_.may_misalign() && path->pointer && path->alignment > 1;
    if (path->has_gaps && site.writes()) site.kind = Kind::opaque_write;
    site.bytes = path->bytes;
    site.alignment = may_misalign ? path->alignment : 1;
    site.is_scalar = type->isScalarType();
    site.has_value |= site.kind == Kind::write && !has_padding(kernel_, type);
    const std::uint32_t number = catalogue_.add_site(*lvalue.IgnoreParens(), site);

    Guard result{.verdict = spelling_.temporary()};
    std::string root = path->variable ? path->variable->getName().str() : spelling_.temporary();
    std::string address = "(ulong)" + std::to_string(path->offset);
    std::string origin;
    if (path->pointer) {
        result.setup = format("{} {} = {};", spelling_.type_of(*path->pointer), root, text(*path->pointer));
        origin = origins_.of(*path->pointer);
        address += " + " + Origins::address_of(*path->pointer, root);
    } else {
        // By index alone: taking a private array's address would keep it out of registers.
        origin = format("__cleat_make(0, 0, {}, {})", kernel_.size_of(path->variable->getType()),
                        catalogue_.object_of(*path->variable));
    }
    std::string steps;
    std::vector<std::string> inside(path->member_arrays.size(), "0L");
    for (const Path::Step& step : path->steps) {
        const std::string index = step.index ? spelling_.temporary() : "0";
        steps += step.selector.empty() ? "[" + index + "]" : step.selector;
        if (!step.index) continue;
        result.setup += format("{} {} = {};", spelling_.type_of(*step.index), index, text(*step.index));
        address += format(" + (ulong){} * {}", index, step.stride);
        if (step.member_array)
            inside[*step.member_array] +=
                format(" + (long){} * {}", index,
                       step.stride / path->member_arrays[*step.member_array].element_bytes);
    }
    std::string member = "0";
    std::string members = "1";
    for (std::size_t index = 0; index < inside.size(); ++index) {
        const std::uint64_t length =
            path->member_arrays[index].bytes / path->member_arrays[index].element_bytes;
        const std::string overruns = format("(ulong)({}) >= {}", inside[index], length);
        member = format("({} ? {} : {})", overruns, inside[index], member);
        members = format("({} ? {} : {})", overruns, length, members);
    }
    result.setup +=
        format("int {} = __cleat_skip_{} ? 1 : __cleat_check(__cleat, {}, {}, {}, {}, {}, {}, {}, {});",
               result.verdict, number, number, origin, address, site.bytes, Spelling::use_bits(site),
               site.alignment, member, members);
    result.lvalue = root + steps;
    result.address = address;
    if (may_misalign) {
        const std::string loose = spelling_.temporary();
        result.setup += format("typedef __typeof__(*{}) __attribute__((aligned(1))) {};", root, loose);
        result.unaligned = format("(({}*){}){}", loose, root, steps);
    }
    if (is_shared(type) && !(path->has_gaps && !site.writes())) {
        result.trace = format("if ({}) __cleat_note_access(__cleat, {}, {}, {}, ", result.verdict, number,
                              origin, address);
    }
    return result;
}

std::string BodyWriter::load(const CastExpr& load) {
    const Expr& lvalue = *load.getSubExpr();
    Site site{.kind = Kind::read};
    if (is_shared(lvalue.getType())) {
        site.has_value = catalogue_.may_be_stored_back(*lvalue.IgnoreParens());
        site.is_filter = only_filters(kernel_, load);
        if (!isa<ExtVectorElementExpr>(lvalue.IgnoreParens())) site.used_bytes = used_bytes_of(kernel_, load);
    }
    const std::optional<Guard> checked = guard(lvalue, site);
    if (!checked) {
        const std::string defined = definedness_.load(load, fixed_offset(kernel_, lvalue));
        return defined.empty() ? "" : format("({{ {} {}; }})", defined, text(lvalue));
    }
    const std::string value = spelling_.temporary();
    const std::string hash = site.has_value ? Spelling::hash_of(value, kernel_.size_of(load.getType())) : "0";
    const std::string trace =
        checked->trace.empty() ? "" : format("__CLEAT_TRACED({}{});)", checked->trace, hash);
    return format("({{ {} {} {} {} {} {}; }})", checked->setup, spelling_.zeroed(lvalue, value),
                  checked->around(value + " = ", ""), trace,
                  checked->if_allowed(definedness_.load(load, checked->address)), value);
}

std::string BodyWriter::with_origin(const Expr& pointer, const std::string& code) {
    const std::string value = spelling_.temporary();
    return format("({{ {0} {1} = {2}; {3} = __cleat_look_up(__cleat, __CLEAT_ADDRESS({1})); {1}; }})",
                  spelling_.type_of(pointer), value, code, origins_.holder_for(pointer));
}

std::string BodyWriter::store(const Expr& change) {
    const Expr& target = *target_of(change);
    const auto* binary = dyn_cast<BinaryOperator>(&change);
    const bool overwrites = binary && binary->getOpcode() == BO_Assign;
    const VarDecl* variable = variable_of(&target);
    if (overwrites && origins_.is_followed(variable)) {
        return format(
            "{} = {}", variable->getName().str(),
            keeping_origin(*binary->getRHS(), spelling_.type_of(target), origins_.companion(*variable)));
    }
    const bool stores_back = may_store_back(kernel_, change);
    const std::optional<Guard> checked =
        guard(target, {.kind = overwrites ? Kind::write : Kind::update, .may_store_back = stores_back});
    if (!checked) {
        const std::string defined = definedness_.store(change, fixed_offset(kernel_, target));
        if (defined.empty()) return {};
        const std::string value = spelling_.temporary();
        return format("({{ {} {} = {}; {} {}; }})", spelling_.type_of(change), value, spliced(change),
                      defined, value);
    }

    const std::string value = spelling_.temporary();
    std::string code = spelling_.zeroed(target, value);
    std::string result = value;
    std::string traced_value = "0";
    if (overwrites) {
        code += format("{} = {}; {}", value, text(*binary->getRHS()), checked->setup);
    } else if (binary) {
        // The operand is evaluated first, which shows only if it has a call. A product has to stay in place
        // to fuse.
        std::string operand = text(*binary->getRHS());
        if (contains(binary->getRHS(),
                     [](const Stmt& inner) { return own_callee(inner) || is_collective(inner); }) &&
            !isa<BinaryOperator>(binary->getRHS()->IgnoreParenImpCasts())) {
            const std::string early = spelling_.temporary();
            code += format("{} {} = {};", spelling_.type_of(*binary->getRHS()), early,
                           std::exchange(operand, early));
        }
        code += checked->setup + checked->around(value + " = ", "");
        if (stores_back) {
            const std::string old = spelling_.temporary();
            code += format("{} {} = {};", spelling_.type_of(target), old, value);
            traced_value = format("{} == {}", old, value);
        }
        code += format("{} {} {};", value, binary->getOpcodeStr().str(), operand);
    } else {
        const auto& step = cast<UnaryOperator>(change);
        code += checked->setup + checked->around(value + " = ", "");
        if (step.isPostfix())
            code += format("{} {} = {};", spelling_.type_of(target), result = spelling_.temporary(), value);
        code += (step.isIncrementOp() ? "++" : "--") + value + ";";
    }
    code += checked->around("", " = " + value) +
            checked->if_allowed(definedness_.store(change, checked->address));
    if (!checked->trace.empty()) {
        const Site& noted = catalogue_.plan().sites[*catalogue_.site_of(*target.IgnoreParens())];
        if (noted.has_value) traced_value = Spelling::hash_of(value, noted.bytes);
        code += format("__CLEAT_TRACED({}{});)", checked->trace, traced_value);
    }
    return format("({{ {} {}; }})", code, result);
}

std::string BodyWriter::noting_passage(const Expr& value, const std::string& code) {
    return format("({{ {0} {1} = {2}; __CLEAT_TRACED(__cleat_note_passage(__cleat, {3});) {1}; }})",
                  spelling_.type_of(value), spelling_.temporary(), code, catalogue_.add_passage(value));
}

std::string BodyWriter::keeping_origin(const Expr& pointer, const std::string& type,
                                       const std::string& holder) {
    const std::string value = spelling_.temporary();
    const std::string evaluated = text(pointer);
    return format("({{ {} {} = {}; {} = {}; {}; }})", type, value, evaluated, holder, origins_.of(pointer),
                  value);
}

std::string BodyWriter::string_literal(const CastExpr& decay, const StringLiteral& literal) {
    // Those of printf have to stay literals.
    const Stmt* user = kernel_.parent(decay);
    while (isa<ParenExpr, CastExpr>(user)) user = kernel_.parent(*user);
    if (!isa<ArraySubscriptExpr, BinaryOperator, DeclStmt>(user) && !own_callee(*user)) return {};
    const std::string value = spelling_.temporary();
    return format("({{ {0} {1} = {2}; {3} = __cleat_make({4}, 0, {5}, {6}); {1}; }})",
                  spelling_.type_of(decay), value, kernel_.text_of(literal), origins_.holder_for(decay),
                  Origins::address_of(decay, value), kernel_.size_of(literal.getType()),
                  catalogue_.object_of(literal));
}

std::string BodyWriter::pointer_conversion(const CastExpr& conversion) {
    const Expr& operand = *conversion.getSubExpr();
    const bool decays = conversion.getCastKind() == CK_ArrayToPointerDecay;
    if (const auto* literal = dyn_cast<StringLiteral>(operand.IgnoreParens()); literal && decays)
        return string_literal(conversion, *literal);
    const std::uint64_t member_bytes = decays ? bounded_member_bytes(kernel_, operand) : 0;
    const std::string value = spelling_.temporary();
    if (member_bytes > 0 && Path::of(kernel_, operand)) {
        const std::string evaluated = text(operand);
        const std::string whole = origins_.of_lvalue(operand);
        return format("({{ {0} {1} = {2}; {3} = __cleat_narrow({4}, {6}, {5}); {1}; }})",
                      spelling_.type_of(conversion), value, evaluated, origins_.holder_for(conversion), whole,
                      member_bytes, Origins::address_of(conversion, value));
    }
    const bool is_generic = conversion.getCastKind() == CK_AddressSpaceConversion;
    if (!is_generic || operand.isNullPointerConstant(kernel_.ast(), Expr::NPC_NeverValueDependent)) return {};

    // An address can have another number in another space.
    const QualType element = conversion.getType()->getPointeeType();
    static const std::map<LangAS, const char*> spaces{{LangAS::opencl_global, "__global"},
                                                      {LangAS::opencl_local, "__local"},
                                                      {LangAS::opencl_private, "__private"},
                                                      {LangAS::opencl_constant, "__constant"}};
    const char* space =
        spaces.contains(element.getAddressSpace()) ? spaces.at(element.getAddressSpace()) : "";
    const std::string evaluated = text(operand);
    const std::string before = origins_.of(operand);
    const std::string holder = origins_.holder_for(conversion);
    const std::string moved =
        format("({{ {0} {1} = {2}; {3} = {4}; {3}.base += {5} - {6}; {1}; }})", spelling_.type_of(operand),
               value, evaluated, holder, before,
               Origins::address_of(conversion, format("({} const volatile void*){}", space, value)),
               Origins::address_of(operand, value));
    return spliced(conversion, {{&operand, moved}});
}

std::string BodyWriter::own_call(const CallExpr& call) {
    const FunctionDecl& callee = *own_callee(call);
    if (callee.isVariadic() || call.getNumArgs() != callee.getNumParams())
        throw Refusal{"it calls a function with a list of arguments"};
    std::vector<std::string> arguments;
    std::vector<std::string> hidden{"__cleat"};
    for (const Expr* argument : call.arguments()) {
        arguments.push_back(text(*argument));
        if (!argument->getType()->isPointerType()) continue;
        hidden.push_back(origins_.of(*argument));
    }
    // Arguments are evaluated from left to right, so each origin is read after its pointer.
    std::string made = format("{}({}{}{})", callee.getName().str(), fmt::join(arguments, ", "),
                              arguments.empty() ? "" : ", ", fmt::join(hidden, ", "));
    if (!call.getType()->isPointerType()) return made;
    const std::string value = spelling_.temporary();
    return format("({{ {3} {0} = {1}; {2} = __cleat->returned; {0}; }})", value, made,
                  origins_.holder_for(call), spelling_.type_of(call));
}

std::string BodyWriter::declarations(const DeclStmt& statement) {
    std::map<const Stmt*, std::string> initializers;
    std::map<std::size_t, std::string> additions;
    std::string fresh;
    for (const Decl* declared : statement.decls()) {
        const auto* variable = dyn_cast<VarDecl>(declared);
        if (!variable) continue;
        const QualType type = variable->getType();
        if (type.getAddressSpace() == LangAS::opencl_local && function_ != &kernel_.entry())
            throw Refusal{"it calls a kernel that has local variables"};
        const Expr* value = variable->getInit();
        if (value && (variable->hasGlobalStorage() || type.getAddressSpace() == LangAS::opencl_constant ||
                      type->isSamplerT())) {
            initializers[value] = kernel_.text_of(*value);
        } else if (value && origins_.is_followed(variable) && !isa<InitListExpr>(value)) {
            initializers[value] = keeping_origin(*value, format("__typeof__({})", variable->getName().str()),
                                                 origins_.companion(*variable));
        } else if (!value && origins_.is_followed(variable) && !variable->hasAttrs()) {
            // Until it is set, it points into an object of no size that has its name.
            additions[kernel_.end_of(variable->getEndLoc())] = format(
                " = ({{ {} = __cleat_make(0, 0, 0, {}); (__typeof__({}))0; }})",
                origins_.companion(*variable), catalogue_.object_of(*variable), variable->getName().str());
        }
        const Definedness::Declaration followed = definedness_.declare(*variable, *kernel_.parent(statement));
        fresh += followed.before;
        if (!followed.initializer.empty())
            additions[kernel_.end_of(variable->getEndLoc())] = followed.initializer;
    }
    return fresh + spliced(statement, initializers, additions);
}

std::string BodyWriter::branch(const Stmt& statement, const Expr& condition) {
    const std::array<Heading, 2> headings = headings_of(kernel_, statement);
    if (std::ranges::none_of(headings, [](const Heading& one) { return one.collective || one.leaves; }))
        return {};
    const std::size_t first_site = catalogue_.plan().sites.size();
    for (unsigned side = 0; side < 2; ++side) {
        const Heading& heading = headings.at(side);
        catalogue_.add_site(statement,
                            {.kind = heading.leaves       ? Kind::leaving
                                     : heading.collective ? Kind::heading_for_barrier
                                                          : Kind::passing,
                             .place = kernel_.place_of(heading.collective ? *heading.collective : statement),
                             .is_unprovable = false},
                            side);
    }
    // With no branch of its own, which a compiler would merge with the one that follows.
    const std::string holds = spelling_.temporary();
    const std::string notes = format("__cleat_note(__cleat, {} + !{}, 0, 0, 0);", first_site, holds);
    std::map<const Stmt*, std::string> parts;
    // A `for` declares its variables before its condition can name them.
    if (const auto* loop = dyn_cast<ForStmt>(&statement); loop && loop->getInit())
        parts[loop->getInit()] = text(*loop->getInit());
    parts[&condition] =
        format("({{ bool {0} = {1}; __CLEAT_TRACED({2}) {0}; }})", holds, "(" + text(condition) + ")", notes);
    return spliced(statement, parts);
}

}  // namespace cleat::rewriter
