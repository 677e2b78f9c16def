// One pass over the kernel with its calls inlined, in which each plain variable holds a term.
#include "rewriter/prover.hpp"

#include <numeric>

#include "rewriter/symbolic_state.hpp"

namespace cleat::rewriter {

using namespace clang;

namespace {

constexpr std::size_t most_steps = 200'000;
constexpr std::size_t most_obligations = 4000;
constexpr int deepest_call = 12;
/// What drivers give a buffer at least.
constexpr std::uint64_t buffer_alignment = 128;

struct TooLarge {};

class Prover : SymbolicState {
public:
    Prover(const Kernel& kernel, Catalogue& catalogue)
        : SymbolicState{kernel, catalogue.plan()}, catalogue_{catalogue}, plan_{catalogue.plan()} {}

    void run() {
        for (const ParmVarDecl* parameter : kernel_.entry().parameters()) {
            const std::uint32_t index = parameter->getFunctionScopeIndex();
            const QualType type = parameter->getType();
            if (type->isIntegerType()) bind(parameter, {terms_.leaf(Op::argument, type_of(type), index)});
            if (!type->isPointerType()) continue;
            const bool is_local = plan_.objects[index].is_local();
            bind(parameter, {terms_.constant(0), index, true,
                             is_local ? kernel_.alignment_of(type->getPointeeType()) : buffer_alignment});
        }
        execute(kernel_.entry().getBody());
        for (const std::uint32_t site : reached_)
            plan_.sites[site].is_unprovable = unprovable_.contains(site);
    }

    void may_write(std::uint32_t object) {
        for (std::uint32_t index = 0; index < plan_.parameters; ++index) {
            plan_.objects[index].may_write |= object == index || object == twin::unknown_object;
        }
    }

private:
    // Statements.

    void execute(const Stmt* statement) {
        if (!statement) return;
        if (const auto* expression = dyn_cast<Expr>(statement)) {
            evaluate(*expression);
        } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
            for (const Decl* declared : declarations->decls()) {
                const auto* variable = dyn_cast<VarDecl>(declared);
                if (variable)
                    bind(variable,
                         variable->getInit() ? evaluate(*variable->getInit()) : unknown(variable->getType()));
            }
        } else if (const auto* branch = dyn_cast<IfStmt>(statement)) {
            fork(
                *branch->getCond(), [&] { execute(branch->getThen()); }, [&] { execute(branch->getElse()); });
        } else if (const auto* counted = dyn_cast<ForStmt>(statement)) {
            execute(counted->getInit());
            loop(counted->getCond(), counted->getBody(), counted->getInc());
        } else if (const auto* guarded = dyn_cast<WhileStmt>(statement)) {
            loop(guarded->getCond(), guarded->getBody(), nullptr);
        } else if (const auto* repeated = dyn_cast<DoStmt>(statement)) {
            loop(nullptr, repeated->getBody(), repeated->getCond());
        } else if (const auto* choice = dyn_cast<SwitchStmt>(statement)) {
            evaluate(*choice->getCond());
            forget(choice->getBody());
            const State outer = std::exchange(at_switch_, state_);
            execute(choice->getBody());
            state_ = std::exchange(at_switch_, outer);
        } else {
            if (isa<SwitchCase>(statement)) state_ = at_switch_;
            if (isa<LabelStmt>(statement)) state_ = {};
            for (const Stmt* child : statement->children()) {
                if (!isa<ReturnStmt>(statement) || !child) execute(child);
            }
            if (const auto* exit = dyn_cast<ReturnStmt>(statement); exit && exit->getRetValue()) {
                const Value result = evaluate(*exit->getRetValue());
                returned_ = returned_ ? join(*returned_, result, exit->getRetValue()->getType()) : result;
            }
            if (isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(statement)) state_.is_reachable = false;
        }
    }

    void fork(const Expr& condition, llvm::function_ref<void()> if_true,
              llvm::function_ref<void()> if_false) {
        auto [taken, other] = split(condition);
        const auto facts_before = state_.facts;
        state_ = std::move(taken);
        if_true();
        std::swap(state_, other);
        if_false();
        merge(other, facts_before);
    }

    /// Evaluates a condition. Gives the states where it holds and where it doesn't, and leaves the facts as
    /// they were.
    std::pair<State, State> split(const Expr& condition) {
        const Expr* bare = condition.IgnoreParens();
        if (const auto* negation = dyn_cast<UnaryOperator>(bare);
            negation && negation->getOpcode() == UO_LNot) {
            auto [holds, fails] = split(*negation->getSubExpr());
            return {std::move(fails), std::move(holds)};
        }
        const auto* binary = bare->getType()->isIntegerType() ? dyn_cast<BinaryOperator>(bare) : nullptr;
        if (binary && binary->isLogicalOp()) {
            const auto facts = state_.facts;
            const bool is_and = binary->getOpcode() == BO_LAnd;
            auto left = split(*binary->getLHS());
            state_ = is_and ? left.first : left.second;
            auto right = split(*binary->getRHS());
            state_ = is_and ? right.second : right.first;
            merge(is_and ? left.second : left.first, facts);
            (is_and ? right.second : right.first) = state_;
            state_.facts = facts;
            return right;
        }
        if (!binary || !binary->isComparisonOp() || !binary->getLHS()->getType()->isIntegerType()) {
            const TermId value = evaluate(*bare).term;
            if (!bare->getType()->isIntegerType()) return {state_, state_};
            return {assuming(BO_NE, value, terms_.constant(0)), assuming(BO_EQ, value, terms_.constant(0))};
        }
        const TermId left = evaluate(*binary->getLHS()).term;
        const TermId right = evaluate(*binary->getRHS()).term;
        return {assuming(binary->getOpcode(), left, right),
                assuming(BinaryOperator::negateComparisonOp(binary->getOpcode()), left, right)};
    }

    static std::map<const VarDecl*, int> changed_in(const Stmt* statement) {
        std::map<const VarDecl*, int> times;
        walk(statement, [&](const Stmt& inner) { ++times[variable_of(target_of(inner))]; });
        times.erase(nullptr);
        return times;
    }

    void loop(const Expr* condition, const Stmt* body, const Expr* step) {
        const State before = state_;
        auto changed = changed_in(step);
        for (const Stmt* part : {static_cast<const Stmt*>(condition), body}) {
            for (const auto& [variable, times] : changed_in(part)) changed[variable] += times + 1;
        }
        for (const Stmt* part : {static_cast<const Stmt*>(condition), body, static_cast<const Stmt*>(step)})
            forget(part);
        const bool has_label = contains(body, [](const Stmt& inner) { return isa<LabelStmt>(inner); });
        if (!has_label) walk(step, [&](const Stmt& change) { follow_counter(change, changed, before); });

        State at_top = state_;
        if (condition) state_ = split(*condition).first;
        execute(body);
        // A `continue` or a `break` may have come from anywhere in the body.
        state_ = has_label ? State{} : at_top;
        forget(body);
        forget(condition);
        execute(step);
        state_ = has_label ? State{} : at_top;
        for (const Stmt* part : {static_cast<const Stmt*>(condition), body, static_cast<const Stmt*>(step)})
            forget(part);
    }

    void follow_counter(const Stmt& change, const std::map<const VarDecl*, int>& changed,
                        const State& before) {
        const VarDecl* variable = variable_of(target_of(change));
        if (!before.variables.contains(variable) || changed.at(variable) != 1 ||
            !variable->getType()->isIntegerType())
            return;
        const TermId start = known_in(before, before.variables.at(variable).term);
        const Terms::Type type = type_of(variable->getType());
        if (const auto* unary = dyn_cast<UnaryOperator>(&change)) {
            return bind(variable, {terms_.fresh(Op::counter, type, start,
                                                terms_.constant(unary->isIncrementOp() ? 1 : -1))});
        }
        const auto& binary = cast<BinaryOperator>(change);
        const auto varies = [&](const Stmt& inner) {
            const auto* name = dyn_cast<DeclRefExpr>(&inner);
            return name && changed.contains(variable_of(name));
        };
        if (!binary.getRHS()->getType()->isIntegerType() || contains(binary.getRHS(), varies)) return;
        const TermId amount = evaluate(*binary.getRHS()).term;
        switch (binary.getOpcode()) {
            case BO_AddAssign: return bind(variable, {terms_.fresh(Op::counter, type, start, amount)});
            case BO_SubAssign:
                return bind(variable, {terms_.fresh(Op::counter, type, start,
                                                    terms_.apply(Op::subtract, Terms::exact, 0, amount))});
            case BO_ShrAssign:
            case BO_DivAssign: return bind(variable, {terms_.fresh(Op::shrinking, type, start, amount)});
            case BO_ShlAssign:
            case BO_MulAssign: return bind(variable, {terms_.fresh(Op::growing, type, start, amount)});
            default: return;
        }
    }

    // Accesses.

    void oblige(std::uint32_t site, Value at, std::uint64_t bytes) {
        const twin::Site& described = plan_.sites[site];
        if (described.writes()) may_write(at.object);
        reached_.insert(site);
        if (!at.is_exact || at.alignment < described.alignment ||
            plan_.obligations.size() >= most_obligations) {
            unprovable_.insert(site);
        } else if (at.object < plan_.parameters) {
            plan_.obligations.push_back({site, at.term, bytes, at.object});
        } else {
            plan_.obligations.push_back(
                {site, at.term, bytes, twin::unknown_object, plan_.objects[at.object].bytes});
        }
    }

    Value moved(Value pointer, TermId index, std::uint64_t stride) {
        const twin::Term& term = terms_[index];
        pointer.alignment =
            std::gcd(pointer.alignment, term.op == Op::constant ? stride * std::abs(term.number) : stride);
        pointer.term = terms_.scaled_sum(pointer.term, index, stride);
        return pointer;
    }

    /// Evaluates an lvalue, and states the obligations of its site, if it is one.
    Value locate(const Expr& lvalue) {
        const std::optional<Path> path = Path::of(kernel_, lvalue);
        if (!path) {
            for (const Stmt* child : lvalue.children()) execute(child);
            return {};
        }
        const auto site = catalogue_.site_of(*lvalue.IgnoreParens());
        if (path->variable && !site && !path->has_index() && kernel_.is_plain(path->variable) &&
            path->variable->getType()->isScalarType())
            return {};
        Value at = path->pointer ? evaluate(*path->pointer)
                                 : Value{terms_.constant(0), catalogue_.object_of(*path->variable), true,
                                         kernel_.alignment_of(path->variable->getType())};
        std::vector<TermId> inside(path->member_arrays.size(), terms_.constant(0));
        for (const Path::Step& step : path->steps) {
            if (!step.index) continue;
            const TermId index = evaluate(*step.index).term;
            at = moved(at, index, step.stride);
            if (step.member_array)
                inside[*step.member_array] =
                    terms_.scaled_sum(inside[*step.member_array], index, step.stride);
        }
        at = moved(at, terms_.constant(static_cast<std::int64_t>(path->offset)), 1);
        if (!site) return at;
        oblige(*site, at, path->bytes);
        for (std::size_t index = 0; index < inside.size(); ++index) {
            const Path::MemberArray& array = path->member_arrays[index];
            plan_.obligations.push_back(
                {*site, inside[index], array.element_bytes, twin::unknown_object, array.bytes});
        }
        return at;
    }

    // Expressions.

    Value evaluate(const Expr& expression) {
        if (++steps_ > most_steps) throw TooLarge{};
        const Expr* bare = expression.IgnoreParens();
        const QualType type = bare->getType();
        if (isa<IntegerLiteral, CharacterLiteral, UnaryExprOrTypeTraitExpr, DeclRefExpr>(bare)) {
            const auto number = kernel_.constant(*bare);
            if (!number) return unknown(type);
            return *number >= 0 ? Value{terms_.constant(*number)}
                                : make(Op::convert, type, terms_.constant(*number));
        }
        if (const auto* conversion = dyn_cast<CastExpr>(bare)) return convert(*conversion);
        if (target_of(*bare)) return assign(*bare);
        if (const auto* call = dyn_cast<CallExpr>(bare))
            return own_callee(*call) ? inline_call(*call) : call_builtin(*call);
        if (const auto* choice = dyn_cast<ConditionalOperator>(bare);
            choice && !choice->getCond()->getType()->isVectorType()) {
            Value first, second;
            fork(
                *choice->getCond(), [&] { first = evaluate(*choice->getTrueExpr()); },
                [&] { second = evaluate(*choice->getFalseExpr()); });
            return type->isIntegerType() || type->isPointerType() ? join(first, second, type) : Value{};
        }
        if (const auto* unary = dyn_cast<UnaryOperator>(bare); unary && unary->getOpcode() == UO_AddrOf)
            return locate(*unary->getSubExpr());
        if (const auto* unary = dyn_cast<UnaryOperator>(bare);
            unary && unary->getOpcode() == UO_Minus && type->isIntegerType()) {
            return make(Op::subtract, type, terms_.constant(0), evaluate(*unary->getSubExpr()).term);
        }
        if (const auto* binary = dyn_cast<BinaryOperator>(bare)) {
            if (binary->isLogicalOp() && type->isIntegerType()) {
                fork(*binary, [] {}, [] {});
                return unknown(kernel_.ast().BoolTy);
            }
            const Value left = evaluate(*binary->getLHS());
            const Value right = evaluate(*binary->getRHS());
            if (binary->isCommaOp()) return right;
            if (binary->isComparisonOp() && type->isIntegerType()) return unknown(kernel_.ast().BoolTy);
            return compute(binary->getOpcode(), type, {left, binary->getLHS()->getType()},
                           {right, binary->getRHS()->getType()}, *bare);
        }
        // What it changes may depend on a condition, as in `a ?: b`.
        for (const Stmt* child : bare->children()) execute(child);
        forget(bare);
        return unknown(type);
    }

    Value convert(const CastExpr& conversion) {
        const Expr& operand = *conversion.getSubExpr();
        const QualType type = conversion.getType();
        if (conversion.getCastKind() == CK_LValueToRValue) {
            locate(operand);
            return variable_of(&operand) ? read(variable_of(&operand), type) : unknown(type);
        }
        if (conversion.getCastKind() == CK_ArrayToPointerDecay) {
            Value start = locate(operand);
            start.is_exact &= bounded_member_bytes(kernel_, operand) == 0;
            return start;
        }
        const Value value = evaluate(operand);
        if (type->isPointerType() && operand.getType()->isPointerType()) return value;
        if (type->isPointerType()) return {};
        if (operand.getType()->isPointerType()) may_write(value.object);
        if (!type->isIntegerType() || type->isBooleanType() || !operand.getType()->isIntegerType())
            return unknown(type);
        return make(Op::convert, type, value.term);
    }

    struct Operand {
        Value value;
        QualType type;
    };

    Value compute(BinaryOperatorKind opcode, QualType type, Operand left, Operand right, const Expr& at) {
        if (type->isPointerType()) {
            if (right.type->isPointerType()) std::swap(left, right);
            const TermId index = opcode == BO_Sub
                                     ? terms_.apply(Op::subtract, Terms::exact, 0, right.value.term)
                                     : right.value.term;
            return moved(left.value, index, kernel_.size_of(type->getPointeeType()));
        }
        static const std::map<BinaryOperatorKind, Op> ops{{BO_Add, Op::add},         {BO_Sub, Op::subtract},
                                                          {BO_Mul, Op::multiply},    {BO_Div, Op::divide},
                                                          {BO_Rem, Op::remainder},   {BO_Shl, Op::shift_left},
                                                          {BO_Shr, Op::shift_right}, {BO_And, Op::bit_and},
                                                          {BO_Or, Op::bit_or},       {BO_Xor, Op::bit_or}};
        if (!ops.contains(opcode) || !type->isIntegerType() || !left.type->isIntegerType() ||
            !right.type->isIntegerType())
            return unknown(type);
        if (opcode == BO_Mul) note_row(left.value.term, right.value.term, at);
        if (opcode == BO_Mul) note_row(right.value.term, left.value.term, at);
        // The two share an operation, but not a value.
        if (opcode == BO_Xor)
            return {terms_.fresh(Op::bit_or, type_of(type), left.value.term, right.value.term)};
        return make(ops.at(opcode), type, left.value.term, right.value.term);
    }

    void note_row(TermId row, TermId width, const Expr& at) {
        const auto source_of = [&](TermId term) {
            while (terms_[term].op == Op::convert || terms_[term].op >= Op::less) term = terms_[term].a;
            return terms_[term];
        };
        const twin::Term id = source_of(row);
        const twin::Term argument = source_of(width);
        if (id.op != Op::global_id || id.number != 1 || argument.op != Op::argument || !plan_.rows.empty())
            return;
        plan_.rows.push_back({id_places_[1], 1, static_cast<std::uint32_t>(argument.number)});
        if (plan_.rows.back().place.empty()) plan_.rows.back().place = kernel_.place_of(at);
    }

    Value assign(const Expr& change) {
        const Expr& target = *target_of(change);
        const auto* binary = dyn_cast<BinaryOperator>(&change);
        const Operand given = binary ? Operand{evaluate(*binary->getRHS()), binary->getRHS()->getType()}
                                     : Operand{{terms_.constant(1)}, kernel_.ast().IntTy};
        locate(target);
        const VarDecl* variable = variable_of(&target);
        const QualType type = target.getType();
        if (binary && binary->getOpcode() == BO_Assign) {
            bind(variable, given.value);
            return given.value;
        }
        if (!variable) return unknown(type);
        const Value old = read(variable, type);
        const auto* compound = dyn_cast<CompoundAssignOperator>(&change);
        const BinaryOperatorKind opcode =
            compound ? BinaryOperator::getOpForCompoundAssignment(compound->getOpcode())
            : cast<UnaryOperator>(change).isIncrementOp() ? BO_Add
                                                          : BO_Sub;
        const QualType wide = compound ? compound->getComputationResultType() : type;
        Value result = unknown(type);
        if (type->isPointerType()) {
            result = compute(opcode, type, {old, type}, given, change);
        } else if (type->isIntegerType() && !type->isBooleanType() && wide->isIntegerType()) {
            result =
                make(Op::convert, type,
                     compute(opcode, wide, {make(Op::convert, wide, old.term), wide}, given, change).term);
        }
        bind(variable, result);
        return !binary && cast<UnaryOperator>(change).isPostfix() ? old : result;
    }

    Value inline_call(const CallExpr& call) {
        const FunctionDecl& callee = *own_callee(call);
        if (++depth_ > deepest_call) throw TooLarge{};
        std::vector<Value> arguments;
        for (const Expr* argument : call.arguments()) arguments.push_back(evaluate(*argument));
        State caller = state_;
        state_.variables.clear();
        for (unsigned index = 0; index < std::min(call.getNumArgs(), callee.getNumParams()); ++index)
            bind(callee.getParamDecl(index), arguments[index]);
        const auto outer = std::exchange(returned_, std::nullopt);
        execute(callee.getBody());
        state_ = std::move(caller);
        --depth_;
        const auto result = std::exchange(returned_, outer);
        return result && call.getType()->isScalarType() ? *result : unknown(call.getType());
    }

    Value call_builtin(const CallExpr& call) {
        std::vector<Value> arguments;
        for (const Expr* argument : call.arguments()) arguments.push_back(evaluate(*argument));
        const std::vector<BuiltinAccess> accesses = accesses_of(kernel_, call);
        for (unsigned part = 0; part < accesses.size(); ++part) {
            const BuiltinAccess& access = accesses[part];
            Value at = arguments[access.pointer];
            if (access.index) at = moved(at, arguments[*access.index].term, access.stride);
            at.is_exact &= !access.count;
            if (const auto site = catalogue_.site_of(call, part)) oblige(*site, at, access.bytes);
        }
        for (unsigned index = 0; accesses.empty() && index < arguments.size(); ++index) {
            const QualType type = call.getArg(index)->getType();
            if (type->isPointerType() && !type->getPointeeType().isConstant(kernel_.ast()))
                may_write(arguments[index].object);
        }
        const QualType type = call.getType();
        const bool is_of_integers =
            llvm::all_of(call.arguments(), [](const Expr* one) { return one->getType()->isIntegerType(); });
        return type->isIntegerType() && is_of_integers ? integer_builtin(call, arguments) : unknown(type);
    }

    Value integer_builtin(const CallExpr& call, const std::vector<Value>& arguments) {
        static const std::map<llvm::StringRef, Op> queries{
            {"get_global_id", Op::global_id},        {"get_local_id", Op::local_id},
            {"get_group_id", Op::group_id},          {"get_global_size", Op::global_size},
            {"get_local_size", Op::local_size},      {"get_num_groups", Op::groups},
            {"get_global_offset", Op::global_offset}};
        const llvm::StringRef name = builtin_name(call);
        const QualType type = call.getType();
        if (const auto query = queries.find(name); query != queries.end()) {
            const auto dimension = kernel_.constant(*call.getArg(0));
            if (!dimension || *dimension < 0 || *dimension > 2) return unknown(type);
            if (query->second == Op::global_id && id_places_.at(*dimension).empty())
                id_places_.at(*dimension) = kernel_.place_of(call);
            return {known_in(state_, terms_.leaf(query->second, type_of(type), *dimension))};
        }
        const auto both = [&](Op op, TermId a, std::size_t b) {
            return make(op, type, a, arguments[b].term);
        };
        if (name == "min" || name == "max")
            return both(name == "min" ? Op::minimum : Op::maximum, arguments[0].term, 1);
        if (name == "clamp") return both(Op::minimum, both(Op::maximum, arguments[0].term, 1).term, 2);
        if (name != "mul24" && name != "mad24") return unknown(type);
        const Value product = both(Op::multiply, arguments[0].term, 1);
        return name == "mul24" ? product : both(Op::add, product.term, 2);
    }

    Catalogue& catalogue_;
    twin::Plan& plan_;
    State at_switch_;
    std::optional<Value> returned_;
    std::set<std::uint32_t> reached_;
    std::set<std::uint32_t> unprovable_;
    std::array<twin::Place, 3> id_places_;
    std::size_t steps_ = 0;
    int depth_ = 0;
};

}  // namespace

void state_obligations(const Kernel& kernel, Catalogue& catalogue) {
    Prover prover{kernel, catalogue};
    try {
        prover.run();
    } catch (const TooLarge&) {
        catalogue.plan().terms.clear();
        catalogue.plan().obligations.clear();
        catalogue.plan().rows.clear();
        prover.may_write(twin::unknown_object);
    }
    if (catalogue.plan().has_untraced_writes) prover.may_write(twin::unknown_object);
}

}  // namespace cleat::rewriter
