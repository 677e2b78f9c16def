#include "rewriter/body_writer.hpp"

#include <fmt/format.h>

#include "rewriter/barriers.hpp"
#include "rewriter/refusal.hpp"
#include "rewriter/value_use.hpp"

namespace cleat::rewriter {

using namespace clang;
using fmt::format;
using twin::Site;
using Kind = Site::Kind;

namespace {

bool is_shared(QualType type) {
    const LangAS space = type.getAddressSpace();
    return space == LangAS::opencl_global || space == LangAS::opencl_local || space == LangAS::opencl_generic;
}

/// The bits of __cleat_check's `use`.
int use_bits(const Site& site) { return (site.writes() ? 1 : 0) + (site.reads() ? 2 : 0); }

Site reading(Kind kind, Use use) {
    return {.kind = kind, .is_used = use != Use::unknown, .is_only_copied = use == Use::copied};
}

/// The variable that an lvalue is, or is a member or a component of.
const VarDecl* whole_variable(const Kernel& kernel, const Expr& lvalue) {
    const std::optional<Path> path = Path::of(kernel, lvalue);
    return path ? path->variable : nullptr;
}

}  // namespace

std::string BodyWriter::Guard::around(const std::string& before, const std::string& after) const {
    if (unaligned.empty()) return format("if ({}) {}{}{};", verdict, before, lvalue, after);
    return format("if ({0} == 1) {1}{2}{3}; else if ({0}) {1}{4}{3};", verdict, before, lvalue, after,
                  unaligned);
}

std::string BodyWriter::write(const FunctionDecl& function, const std::string& opening) {
    function_ = &function;
    flags_.clear();
    const std::string body = text(*function.getBody());
    std::string flags;
    for (const auto& [variable, flag] : flags_) flags += format("__CLEAT_TRACED(int {} = 1;)\n", flag);
    return opening + origins_.take_declarations() + flags + body.substr(1, body.size() - 2);
}

std::string BodyWriter::text(const Stmt& statement) {
    std::string result = rewritten(statement);
    return result.empty() ? spliced(statement) : result;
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
        return own_callee(*call) ? own_call(*call) : builtin_call(*call);
    if (const auto* declared = dyn_cast<DeclStmt>(&statement)) return declarations(*declared);
    if (const auto* choice = dyn_cast<IfStmt>(&statement)) return branch(statement, *choice->getCond());
    if (const auto* loop = dyn_cast<WhileStmt>(&statement)) return branch(statement, *loop->getCond());
    if (const auto* loop = dyn_cast<DoStmt>(&statement)) return branch(statement, *loop->getCond());
    if (const auto* loop = dyn_cast<ForStmt>(&statement); loop && loop->getCond())
        return branch(statement, *loop->getCond());
    if (const auto* choice = dyn_cast<ConditionalOperator>(&statement);
        choice && choice->getType()->isPointerType()) {
        const std::string holder = origins_.holder_for(*choice);
        const std::string type = type_text(*choice);
        return spliced(statement,
                       {{choice->getTrueExpr(), keeping_origin(*choice->getTrueExpr(), type, holder)},
                        {choice->getFalseExpr(), keeping_origin(*choice->getFalseExpr(), type, holder)}});
    }
    if (const auto* exit = dyn_cast<ReturnStmt>(&statement);
        exit && exit->getRetValue() && function_->getReturnType()->isPointerType()) {
        const Expr& result = *exit->getRetValue();
        return "return " + keeping_origin(result, type_text(result), "__cleat->returned");
    }
    return {};
}

std::string BodyWriter::spliced(const Stmt& statement, const std::map<const Stmt*, std::string>& given) {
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
    for (const auto& [begin, child] : parts) {
        const std::size_t child_end = kernel_.end_of(child->getEndLoc());
        // A built-in macro's parts share its text.
        if (begin < done || child_end > end || child_end < begin) continue;
        result.append(kernel_.text(), done, begin - done);
        result += given.contains(child) ? given.at(child) : text(*child);
        done = child_end;
    }
    return result.append(kernel_.text(), done, end - done);
}

/// The type of a value, without qualifiers.
std::string BodyWriter::type_text(const Expr& value) const {
    const QualType type = value.getType().getCanonicalType().getUnqualifiedType();
    static const std::map<std::string, std::string> names{
        {"unsigned char", "uchar"}, {"unsigned short", "ushort"}, {"unsigned int", "uint"},
        {"unsigned long", "ulong"}, {"signed char", "char"},      {"_Bool", "bool"}};
    const auto* vector = type->getAs<VectorType>();
    const QualType element = vector ? vector->getElementType() : type;

    if (!element->isBuiltinType() || !element->isArithmeticType()) return spelt_type(value);
    const std::string name = element.getAsString();
    return (names.contains(name) ? names.at(name) : name) +
           (vector ? std::to_string(vector->getNumElements()) : "");
}

/// Spelt out where possible: the expression's own text may have another type before its implicit conversions,
/// or call a function whose parameters have changed.
std::string BodyWriter::spelt_type(const Expr& value) const {
    const std::string name =
        value.getType().getUnqualifiedType().getAsString(kernel_.ast().getPrintingPolicy());
    if (name.find("(unnamed") != std::string::npos || name.find("(anonymous") != std::string::npos) {
        return format("__typeof__(((void)0, {}))", kernel_.text_of(value));
    }
    return format("__typeof__({})", name);
}

std::string BodyWriter::zeroed(const Expr& like, const std::string& name) const {
    return format("{} {} = {};", type_text(like), name, like.getType()->isRecordType() ? "{}" : "0");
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
    site.has_value = site.kind == Kind::write && !type->isRecordType();
    const std::uint32_t number = catalogue_.add_site(*lvalue.IgnoreParens(), site);

    Guard result{.verdict = temporary()};
    std::string root = path->variable ? path->variable->getName().str() : temporary();
    std::string address = "(ulong)" + std::to_string(path->offset);
    std::string origin;
    if (path->pointer) {
        result.setup = format("{} {} = {};", type_text(*path->pointer), root, text(*path->pointer));
        address += format(" + __CLEAT_ADDRESS({})", root);
        origin = origins_.of(*path->pointer);
    } else {
        // By index alone: taking a private array's address would keep it out of registers.
        origin = format("__cleat_make(0, 0, {}, {})", kernel_.size_of(path->variable->getType()),
                        catalogue_.object_of(*path->variable));
    }
    std::string steps;
    std::vector<std::string> inside(path->member_arrays.size(), "0L");
    for (const Path::Step& step : path->steps) {
        const std::string index = step.index ? temporary() : "0";
        steps += step.selector.empty() ? "[" + index + "]" : step.selector;
        if (!step.index) continue;
        result.setup += format("{} {} = {};", type_text(*step.index), index, text(*step.index));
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
               result.verdict, number, number, origin, address, site.bytes, use_bits(site), site.alignment,
               member, members);
    result.lvalue = root + steps;
    if (may_misalign) {
        const std::string loose = temporary();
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
    const std::string defined = variable_of(&lvalue) ? definedness_check(lvalue, load, false) : "";
    if (!defined.empty()) return format("({{ {} {}; }})", defined, text(lvalue));
    const std::optional<Guard> checked = guard(
        lvalue, reading(Kind::read, is_shared(lvalue.getType()) ? use_of(kernel_, load) : Use::unknown));
    if (!checked) return {};
    const std::string value = temporary();
    const std::string trace = checked->trace.empty() ? "" : format("__CLEAT_TRACED({}0);)", checked->trace);
    return format("({{ {} {} {} {} {}; }})", checked->setup, zeroed(lvalue, value),
                  checked->around(value + " = ", ""), trace, value);
}

std::string BodyWriter::store(const Expr& change) {
    const Expr& target = *target_of(change);
    const auto* binary = dyn_cast<BinaryOperator>(&change);
    const bool overwrites = binary && binary->getOpcode() == BO_Assign;
    const VarDecl* variable = variable_of(&target);
    if (overwrites && origins_.is_followed(variable)) {
        return format("{} = {}", variable->getName().str(),
                      keeping_origin(*binary->getRHS(), type_text(target), origins_.companion(*variable)));
    }
    const Site site =
        overwrites ? Site{.kind = Kind::write} : reading(Kind::update, use_of_updated(kernel_, change));
    const std::optional<Guard> checked = guard(target, site);
    if (!checked) {
        const auto flag = flags_.find(whole_variable(kernel_, target));
        if (flag == flags_.end()) return {};
        const std::string value = temporary();
        return format("({{ {} {} {} = {}; __CLEAT_TRACED({} = 1;) {}; }})",
                      overwrites || !variable ? "" : definedness_check(target, change, true),
                      type_text(change), value, spliced(change), flag->second, value);
    }

    const std::string value = temporary();
    std::string code = zeroed(target, value);
    std::string result = value;
    if (overwrites) {
        code += format("{} = {}; {}", value, text(*binary->getRHS()), checked->setup);
    } else if (binary) {
        // The operand is evaluated first, which shows only if it has a call. A product has to stay in place
        // to fuse.
        std::string operand = text(*binary->getRHS());
        if (contains(binary->getRHS(),
                     [](const Stmt& inner) { return own_callee(inner) || is_collective(inner); }) &&
            !isa<BinaryOperator>(binary->getRHS()->IgnoreParenImpCasts())) {
            const std::string early = temporary();
            code += format("{} {} = {};", type_text(*binary->getRHS()), early, std::exchange(operand, early));
        }
        code += checked->setup + checked->around(value + " = ", "") +
                format("{} {} {};", value, binary->getOpcodeStr().str(), operand);
    } else {
        const auto& step = cast<UnaryOperator>(change);
        code += checked->setup + checked->around(value + " = ", "");
        if (step.isPostfix()) code += format("{} {} = {};", type_text(target), result = temporary(), value);
        code += (step.isIncrementOp() ? "++" : "--") + value + ";";
    }
    code += checked->around("", " = " + value);
    if (!checked->trace.empty()) {
        const Site& noted = catalogue_.plan().sites[*catalogue_.site_of(*target.IgnoreParens())];
        const std::string hash =
            noted.has_value ? format("__cleat_hash((const uchar*)&{}, {})", value, noted.bytes) : "0";
        code += format("__CLEAT_TRACED({}{});)", checked->trace, hash);
    }
    return format("({{ {} {}; }})", code, result);
}

std::string BodyWriter::builtin_call(const CallExpr& call) {
    if (is_collective(call)) return collective_call(call);
    if (const auto coordinates = unclamped_coordinates(kernel_, call)) return image_call(call, *coordinates);
    const std::vector<BuiltinAccess> accesses = accesses_of(kernel_, call);
    const std::string name = builtin_name(call).str();
    if (accesses.empty()) {
        for (const Expr* argument : call.arguments()) {
            const QualType type = argument->getType();
            catalogue_.plan().has_untraced_writes |= type->isPointerType() &&
                                                     is_shared(type->getPointeeType()) &&
                                                     !type->getPointeeType().isConstQualified();
        }
        return {};
    }

    std::string code;
    std::vector<std::string> arguments;
    for (const Expr* argument : call.arguments()) {
        // An event has no temporaries, and a memory order has to stay a constant.
        const bool stays = argument->getType()->isEventT() || argument->getType()->isEnumeralType();
        arguments.push_back(stays ? text(*argument) : temporary());
        if (!stays) code += format("{} {} = {};", type_text(*argument), arguments.back(), text(*argument));
    }
    std::string verdict = "1";
    for (unsigned part = 0; part < accesses.size(); ++part) {
        const BuiltinAccess& access = accesses[part];
        const Expr& pointer = *call.getArg(access.pointer);
        const bool is_blind =
            name.find("xchg") != std::string::npos || name.find("store") != std::string::npos ||
            name.find("init") != std::string::npos || name.find("exchange") != std::string::npos ||
            name.find("clear") != std::string::npos || access.count;
        Site site = reading(access.kind, is_blind                      ? Use::unknown
                                         : access.kind == Kind::atomic ? Use::used
                                                                       : use_of(kernel_, call));
        if (name.starts_with("atomic_load")) site.kind = Kind::read;
        site.bytes = access.bytes;
        site.alignment =
            kernel_.may_misalign() || name.find("a_half") != std::string::npos ? access.alignment : 1;
        site.is_scalar = access.kind == Kind::atomic;
        site.has_value = access.value && name.find("half") == std::string::npos;
        const std::uint32_t number = catalogue_.add_site(call, site, part);

        std::string address = format("__CLEAT_ADDRESS({})", arguments[access.pointer]);
        if (access.index) address += format(" + (ulong){} * {}", arguments[*access.index], access.stride);
        std::string bytes = std::to_string(access.bytes);
        std::string is_skipped = format("__cleat_skip_{}", number);
        if (access.count) {
            bytes = format("(({} - 1) * {} + 1) * {}", arguments[*access.count],
                           access.spacing ? arguments[*access.spacing] : "1", bytes);
            is_skipped = "!" + arguments[*access.count];
        }
        const std::string origin = origins_.of(pointer);
        const std::string allowed = temporary();
        code += format("int {} = {} ? 1 : __cleat_check(__cleat, {}, {}, {}, {}, {}, {}, 0, 1);", allowed,
                       is_skipped, number, origin, address, bytes, use_bits(site), site.alignment);
        // A misaligned atomic traps on a GPU. The others go wrong there at worst.
        verdict += format(" && {}{}", allowed, access.kind == Kind::atomic ? " == 1" : "");
        if (!is_shared(pointer.getType()->getPointeeType()) || (access.count && !site.writes())) continue;
        const std::string hash = site.has_value ? format("__cleat_hash((const uchar*)&{}, {})",
                                                         arguments[*access.value], access.bytes)
                                                : "0";
        code += format("__CLEAT_TRACED(if ({}) __cleat_note_access(__cleat, {}, {}, {}, {});)", allowed,
                       number, origin, address, hash);
    }

    const std::string original = format("{}({})", name, fmt::join(arguments, ", "));
    if (call.getType()->isVoidType())
        return format("({{ {} if ({}) {}; (void)0; }})", code, verdict, original);
    if (call.getType()->isEventT()) {
        // A copy of nothing still gives an event.
        const unsigned count = *accesses.front().count;
        return format("({{ {} if (!({})) {} = 0; {}; }})", code, verdict, arguments[count], original);
    }
    const std::string value = temporary();
    return format("({{ {} {} if ({}) {} = {}; {}; }})", code, zeroed(call, value), verdict, value, original,
                  value);
}

std::string BodyWriter::image_call(const CallExpr& call, unsigned coordinates) {
    const bool writes = call.getType()->isVoidType();
    const std::uint32_t site = catalogue_.add_site(call, {.kind = writes ? Kind::write : Kind::read});
    const std::string image = text(*call.getArg(0));
    const std::string type = call.getArg(0)->getType().getCanonicalType().getAsString();
    const bool is_array = type.find("array") != std::string::npos;
    const std::string layers = format("(int)get_image_array_size({})", image);
    const std::string at = temporary();
    std::string point = format("{}, 0, 0, 0", at);
    std::string size = format("get_image_width({}), 1, 1", image);
    if (const auto* vector = call.getArg(coordinates)->getType()->getAs<VectorType>()) {
        const bool is_deep = vector->getNumElements() == 4;
        point = format(fmt::runtime(is_deep ? "{}.xyz, 0" : "{}, 0, 0"), at);
        size = format("get_image_width({}), {}, {}", image,
                      is_array && !is_deep ? layers : format("get_image_height({})", image),
                      !is_deep   ? "1"
                      : is_array ? layers
                                 : format("get_image_depth({})", image));
    }
    const auto* parameter = dyn_cast<ParmVarDecl>(variable_of(call.getArg(0)->IgnoreParenImpCasts()));
    const std::uint32_t object = parameter && function_ == &kernel_.entry()
                                     ? parameter->getFunctionScopeIndex()
                                     : twin::unknown_object;
    const std::string check =
        format("__cleat_check_pixel(__cleat, {}, {}, (int4)({}), (int4)({}, 1))", site, object, point, size);

    const Expr& where = *call.getArg(coordinates);
    const std::string code = format("{} {} = {};", type_text(where), at, text(where));
    const std::string value = temporary();
    if (!writes)
        return format("({{ {} {} if ({}) {} = {}; {}; }})", code, zeroed(call, value), check, value,
                      spliced(call, {{&where, at}}), value);
    const Expr& colour = *call.getArg(2);
    return format("({{ {} {} {} = {}; if ({}) {}; (void)0; }})", code, type_text(colour), value, text(colour),
                  check, spliced(call, {{&where, at}, {&colour, value}}));
}

std::string BodyWriter::keeping_origin(const Expr& pointer, const std::string& type,
                                       const std::string& holder) {
    const std::string value = temporary();
    const std::string evaluated = text(pointer);
    return format("({{ {} {} = {}; {} = {}; {}; }})", type, value, evaluated, holder, origins_.of(pointer),
                  value);
}

std::string BodyWriter::pointer_conversion(const CastExpr& conversion) {
    const Expr& operand = *conversion.getSubExpr();
    const bool decays = conversion.getCastKind() == CK_ArrayToPointerDecay;
    const std::uint64_t member_bytes = decays ? bounded_member_bytes(kernel_, operand) : 0;
    const std::string value = temporary();
    if (member_bytes > 0 && Path::of(kernel_, operand)) {
        const std::string evaluated = text(operand);
        const std::string whole = origins_.of_lvalue(operand);
        return format("({{ {0} {1} = {2}; {3} = __cleat_narrow({4}, __CLEAT_ADDRESS({1}), {5}); {1}; }})",
                      type_text(conversion), value, evaluated, origins_.holder_for(conversion), whole,
                      member_bytes);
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
    const std::string moved = format(
        "({{ {0} {1} = {2}; {3} = {4}; {3}.base += __CLEAT_ADDRESS(({5} const volatile void*){1}) - "
        "__CLEAT_ADDRESS({1}); {1}; }})",
        type_text(operand), value, evaluated, holder, before, space);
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
    const std::string made = format("{}({}{}{})", callee.getName().str(), fmt::join(arguments, ", "),
                                    arguments.empty() ? "" : ", ", fmt::join(hidden, ", "));
    if (!call.getType()->isPointerType()) return made;
    const std::string value = temporary();
    return format("({{ {3} {0} = {1}; {2} = __cleat->returned; {0}; }})", value, made,
                  origins_.holder_for(call), type_text(call));
}

std::string BodyWriter::declarations(const DeclStmt& statement) {
    std::map<const Stmt*, std::string> initializers;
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
        } else if (!value && kernel_.is_plain(variable) &&
                   (type->isArithmeticType() || type->isVectorType()) && !type->isHalfType()) {
            fresh += format("{} = 0, ", flags_[variable] = temporary());
        }
    }
    std::string result = spliced(statement, initializers);
    if (fresh.empty()) return result;
    // As a further declarator, since the statement may start a `for`.
    return result.insert(result.rfind(';'),
                         format(" , {} = ({{ __CLEAT_TRACED(({}0);) 0; }})", temporary(), fresh));
}

std::string BodyWriter::definedness_check(const Expr& name, const Expr& value, bool is_update) {
    const auto flag = flags_.find(variable_of(&name));
    if (flag == flags_.end() ||
        (is_update ? use_of_updated(kernel_, value) : use_of(kernel_, value)) == Use::unknown)
        return {};
    const std::uint32_t site = catalogue_.add_site(name, {.is_unprovable = false}, 1);
    return format("__CLEAT_TRACED(if (!{}) __cleat_report(__cleat, {}, {}, {}, 0, 0, 0);)", flag->second,
                  site, static_cast<int>(twin::Breach::uninitialized), catalogue_.object_of(*flag->first));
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
    const std::string holds = temporary();
    const std::string notes = format("__cleat_note(__cleat, {} + !{}, 0, 0, 0);", first_site, holds);
    std::map<const Stmt*, std::string> parts;
    // A `for` declares its variables before its condition can name them.
    if (const auto* loop = dyn_cast<ForStmt>(&statement); loop && loop->getInit())
        parts[loop->getInit()] = text(*loop->getInit());
    parts[&condition] =
        format("({{ bool {0} = {1}; __CLEAT_TRACED({2}) {0}; }})", holds, "(" + text(condition) + ")", notes);
    return spliced(statement, parts);
}

std::string BodyWriter::collective_call(const CallExpr& call) {
    const std::uint32_t site = catalogue_.add_site(call, {.kind = Kind::barrier, .is_unprovable = false});
    std::string fences = "0";
    if (builtin_name(call).endswith("barrier")) {
        const auto flags = kernel_.constant(*call.getArg(0));
        // In clang's header 1 is the local fence, and 2 the global one.
        fences = std::to_string(flags.value_or(3) & 3);
    }
    return format("({{ __CLEAT_TRACED(__cleat_note(__cleat, {}, 0, {}, 0);) {}; }})", site, fences,
                  spliced(call));
}

}  // namespace cleat::rewriter
