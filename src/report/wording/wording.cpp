#include "report/wording/wording.hpp"

#include <fmt/format.h>

#include "report/wording/cl_errors.hpp"

namespace cleat::report {
namespace {

using protocol::Fault;

struct Template {
    std::string_view kind;
    Severity severity;
    std::string_view message;
    std::string_view note;
    std::string_view fix;
};

constexpr std::array<Template, protocol::fault_count> templates{{
#define CLEAT_FAULT(name, kind, severity, ...) {kind, Severity::severity, __VA_ARGS__},
#include "protocol/faults.def"
#undef CLEAT_FAULT
}};

// The program may have written over its journal.
Template template_of(Fault fault) {
    const auto code = static_cast<std::size_t>(fault);
    if (code < templates.size()) return templates.at(code);
    return {"unknown.fault", Severity::warning, "a finding that this version of cleat does not know", "", ""};
}

std::string size_in_brackets(std::uint64_t bytes) {
    if (bytes == 0) return "";
    if (bytes < 10'240) return fmt::format(" ({} bytes)", bytes);
    const double kib = static_cast<double>(bytes) / 1024;
    if (kib < 10'240) return fmt::format(" ({:.0f} KiB)", kib);
    return fmt::format(" ({:.0f} MiB)", kib / 1024);
}

}  // namespace

Wording word(const Facts& facts) {
    // A wrapper takes each event in one local variable and copies it out, which only looks like overwriting.
    const bool overwritten_by_wrapper = facts.fault == Fault::leak_overwritten && facts.through_bindings;
    const Template chosen = template_of(overwritten_by_wrapper ? Fault::leak : facts.fault);
    const bool one = facts.count == 1;
    const auto fill = [&](std::string_view text) {
        using namespace fmt::literals;
        return fmt::format(fmt::runtime(text),
                           "things"_a = fmt::format("{} {}{}", facts.count, facts.subject, one ? "" : "s"),
                           "bytes"_a = fmt::format("bytes {} to {}", facts.numbers[0], facts.numbers[1] - 1),
                           "were"_a = one ? "was" : "were", "are"_a = one ? "is" : "are",
                           "rate"_a = format_rate(facts.rate), "subject"_a = facts.subject,
                           "call"_a = facts.call, "size"_a = size_in_brackets(facts.bytes),
                           "a"_a = static_cast<std::uint64_t>(facts.numbers[0]), "b"_a = facts.numbers[1],
                           "c"_a = facts.numbers[2], "code"_a = describe_cl_error(facts.numbers[0]));
    };
    return {.kind = chosen.kind,
            .rule = chosen.kind.substr(0, chosen.kind.find('.')),
            .severity = chosen.severity,
            .code = chosen.message.find("{code}") == std::string_view::npos ? 0 : facts.numbers[0],
            .message = fill(chosen.message),
            .note = fill(chosen.note),
            .fix = fill(chosen.fix)};
}

std::optional<Fault> counted_fault(std::string_view kind, Severity severity, std::string_view note) {
    std::optional<Fault> found;
    for (std::size_t code = 0; code < templates.size(); ++code) {
        const Template& each = templates.at(code);
        if (each.kind != kind || each.severity != severity || !each.message.starts_with("{things}")) continue;
        if (!found || each.note == note) found = static_cast<Fault>(code);
    }
    return found;
}

std::string_view role_name(protocol::Role role) {
    using enum protocol::Role;
    switch (role) {
        case created: return "created";
        case retained: return "retained";
        case released: return "released";
        case used: return "used";
        case called: return "called";
        case argument_set: return "argument-set";
        case enqueued: return "enqueued";
        case waited: return "waited";
        case polled: return "polled";
        case callback_set: return "callback-set";
        case mapped: return "mapped";
        case unmapped: return "unmapped";
        case user_event_created: return "user-event-created";
        case conflicting: return "conflicting";
        case freed: return "freed";
        case accessed: return "accessed";
        case synchronized: return "synchronized";
        case in_kernel: return "in-kernel";
    }
    return "called";
}

}  // namespace cleat::report
