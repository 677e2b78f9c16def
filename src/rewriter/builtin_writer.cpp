#include "rewriter/builtin_writer.hpp"

#include <fmt/format.h>

#include "rewriter/barriers.hpp"
#include "rewriter/body_writer.hpp"
#include "rewriter/harmless_access.hpp"
#include "rewriter/synchronization.hpp"
#include "rewriter/used_bytes.hpp"

namespace cleat::rewriter {

using namespace clang;
using fmt::format;
using twin::Site;
using Kind = Site::Kind;

std::string BuiltinWriter::write(const CallExpr& call) {
    if (const auto accesses = accesses_of(kernel_, call); !accesses.empty())
        return memory_call(call, accesses);
    if (is_collective(call)) return format("({{ {} {}; }})", arrival(call, "0"), body_.spliced(call));
    if (const auto coordinates = unclamped_coordinates(kernel_, call)) return image_call(call, *coordinates);
    for (const Expr* argument : call.arguments()) {
        const QualType type = argument->getType();
        catalogue_.plan().has_untraced_writes |= type->isPointerType() && is_shared(type->getPointeeType()) &&
                                                 !type->getPointeeType().isConstQualified();
    }
    return {};
}

std::uint32_t BuiltinWriter::add_site(const CallExpr& call, const BuiltinAccess& access, unsigned part) {
    const llvm::StringRef name = builtin_name(call);
    Site site{.kind = access.kind};
    site.bytes = access.bytes;
    site.alignment = kernel_.may_misalign() || name.contains("a_half") ? access.alignment : 1;
    site.has_value = access.value && !name.contains("half");
    site.is_strided = access.spacing.has_value();
    if (site.is_copy()) {
        site.event = event_of(kernel_, call);
    } else if (site.is_atomic()) {
        site.is_scalar = true;
        site.may_acquire = may_acquire(kernel_, call);
        site.compares = name.contains("cmpxchg") || name.contains("compare");
        const bool is_blind = name.contains("xchg") || name.contains("store") || name.contains("init") ||
                              name.contains("exchange") || name.contains("clear");
        site.is_idempotent = is_idempotent_atomic(call);
        site.use = is_blind ? Use::unknown : Use::used;
    } else if (site.reads() && !name.contains("half")) {
        site.used_bytes = used_bytes_of(kernel_, call);
    }
    return catalogue_.add_site(call, site, part);
}

std::string BuiltinWriter::memory_call(const CallExpr& call, const std::vector<BuiltinAccess>& accesses) {
    std::string code;
    std::vector<std::string> arguments;
    for (const Expr* argument : call.arguments()) {
        // An event has no temporaries, and a memory order has to stay a constant.
        const bool stays = argument->getType()->isEventT() || argument->getType()->isEnumeralType();
        arguments.push_back(stays ? body_.text(*argument) : spelling_.temporary());
        if (!stays)
            code +=
                format("{} {} = {};", spelling_.type_of(*argument), arguments.back(), body_.text(*argument));
    }
    std::string verdict = "1";
    std::string notes;
    std::string stride = "1";
    for (unsigned part = 0; part < accesses.size(); ++part) {
        const BuiltinAccess& access = accesses[part];
        const Expr& pointer = *call.getArg(access.pointer);
        const std::uint32_t number = add_site(call, access, part);
        const Site& site = catalogue_.plan().sites[number];

        const std::string origin = origins_.of(pointer);
        std::string address = Origins::address_of(pointer, arguments[access.pointer]);
        if (access.index) address += format(" + (ulong){} * {}", arguments[*access.index], access.stride);
        std::string bytes = std::to_string(access.bytes);
        std::string is_skipped = format("__cleat_skip_{}", number);
        std::string value = "0";
        if (site.has_value) value = Spelling::hash_of(arguments[*access.value], access.bytes);
        if (access.spacing) stride = arguments[*access.spacing];
        if (access.count) {
            value = arguments[*access.count];
            bytes = format("(({} - 1) * {} + 1) * {}", value, access.spacing ? stride : "1", bytes);
            is_skipped = "!" + value;
        }
        const std::string allowed = spelling_.temporary();
        code += format("int {} = {} ? 1 : __cleat_check(__cleat, {}, {}, {}, {}, {}, {}, 0, 1);", allowed,
                       is_skipped, number, origin, address, bytes, Spelling::use_bits(site), site.alignment);
        // A misaligned atomic traps on a GPU. The others go wrong there at worst.
        verdict += format(" && {}{}", allowed, site.is_atomic() ? " == 1" : "");
        if (is_shared(pointer.getType()->getPointeeType())) {
            notes += format("__CLEAT_TRACED(if ({}) __cleat_note_access(__cleat, {}, {}, {}, {});)", allowed,
                            number, origin, address, value);
        }
    }
    code += notes;

    const std::string original = format("{}({})", builtin_name(call).str(), fmt::join(arguments, ", "));
    if (call.getType()->isVoidType())
        return format("({{ {} if ({}) {}; (void)0; }})", code, verdict, original);
    if (const std::optional<unsigned> count = accesses.front().count) {
        // A copy of nothing still gives an event.
        return format("({{ {} {} if (!({})) {} = 0; {}; }})", code, arrival(call, stride), verdict,
                      arguments[*count], original);
    }
    const std::string value = spelling_.temporary();
    return format("({{ {} {} if ({}) {} = {}; {}; }})", code, spelling_.zeroed(call, value), verdict, value,
                  original, value);
}

std::string BuiltinWriter::image_call(const CallExpr& call, unsigned coordinates) {
    const bool writes = call.getType()->isVoidType();
    const std::uint32_t site = catalogue_.add_site(call, {.kind = writes ? Kind::write : Kind::read});
    const std::string image = body_.text(*call.getArg(0));
    const std::string type = call.getArg(0)->getType().getCanonicalType().getAsString();
    const bool is_array = type.find("array") != std::string::npos;
    // With a sampler, the layer is always clamped.
    const bool has_sampler = coordinates == 2;
    const std::string layers = has_sampler ? "0" : format("(int)get_image_array_size({})", image);
    const std::string at = spelling_.temporary();
    std::string point = format("convert_int_sat_rtn({}), 0, 0, 0", at);
    std::string size = format("get_image_width({}), 1, 1", image);
    if (const auto* vector = call.getArg(coordinates)->getType()->getAs<VectorType>()) {
        const bool is_deep = vector->getNumElements() == 4;
        point = format(
            fmt::runtime(is_deep ? "convert_int4_sat_rtn({}).xyz, 0" : "convert_int2_sat_rtn({}), 0, 0"), at);
        size = format("get_image_width({}), {}, {}", image,
                      is_array && !is_deep ? layers : format("get_image_height({})", image),
                      !is_deep   ? "1"
                      : is_array ? layers
                                 : format("get_image_depth({})", image));
    }
    const auto* parameter = dyn_cast<ParmVarDecl>(variable_of(call.getArg(0)->IgnoreParenImpCasts()));
    const std::uint32_t object = parameter && parameter->getDeclContext() == &kernel_.entry()
                                     ? parameter->getFunctionScopeIndex()
                                     : twin::unknown_object;
    const std::string check =
        format("__cleat_check_pixel(__cleat, {}, {}, (int4)({}), (int4)({}, 1))", site, object, point, size);

    const Expr& where = *call.getArg(coordinates);
    const std::string code = format("{} {} = {};", spelling_.type_of(where), at, body_.text(where));
    const std::string value = spelling_.temporary();
    if (!writes)
        return format("({{ {} {} if ({}) {} = {}; {}; }})", code, spelling_.zeroed(call, value), check, value,
                      body_.spliced(call, {{&where, at}}), value);
    const Expr& colour = *call.getArg(2);
    return format("({{ {} {} {} = {}; if ({}) {}; (void)0; }})", code, spelling_.type_of(colour), value,
                  body_.text(colour), check, body_.spliced(call, {{&where, at}, {&colour, value}}));
}

std::string BuiltinWriter::arrival(const CallExpr& call, const std::string& value) {
    Site site{.kind = Kind::barrier, .is_unprovable = false};
    site.awaits_copies = builtin_name(call) == "wait_group_events";
    if (site.awaits_copies) site.event = event_of(kernel_, call);
    // In clang's header 1 is the local fence, and 2 the global one.
    const std::int64_t fences =
        builtin_name(call).endswith("barrier") ? kernel_.constant(*call.getArg(0)).value_or(3) & 3 : 0;
    // A copy's sides are parts 0 and 1.
    return format("__CLEAT_TRACED(__cleat_note(__cleat, {}, 0, {}, {});)", catalogue_.add_site(call, site, 2),
                  fences, value);
}

}  // namespace cleat::rewriter
