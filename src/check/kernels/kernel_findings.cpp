#include "check/kernels/kernel_findings.hpp"

namespace cleat::kernels {
namespace {

using protocol::Fault;
using protocol::Role;
using twin::Breach;
using twin::Object;

std::string kernel_noun(const twin::Plan& plan) { return "kernel '" + plan.place.at(0).function + "'"; }

std::string noun_of(const twin::Plan& plan, std::uint32_t object) {
    if (object >= plan.objects.size()) return object == twin::null_object ? "a pointer" : "an object";
    return (object < plan.parameters ? "argument '" : "'") + plan.objects[object].name + "'";
}

std::int64_t as_number(std::uint64_t value) { return static_cast<std::int64_t>(value); }

}  // namespace

void KernelFindings::judge(const twin::Plan& plan, const Launch& launch) {
    for (std::uint32_t index = 0; index < plan.parameters; ++index) {
        const Object& parameter = plan.objects[index];
        const Argument& given = launch.arguments[index];
        const std::int64_t bytes = as_number(parameter.bytes);
        const bool is_short = parameter.points_to_struct && given.storage != 0 && given.bounds.high < bytes;
        if (!is_short && (parameter.kind != Object::Kind::value || given.size == parameter.bytes)) continue;
        complete({is_short ? Fault::buffer_below_struct : Fault::argument_size,
                  {in_kernel(plan.place, "as " + parameter.type)},
                  {},
                  {bytes, is_short ? given.bounds.high : as_number(given.size)}},
                 plan, launch, index);
    }
    for (const twin::ImageUse& use : plan.image_uses) {
        if ((launch.arguments.at(use.argument).bounds.floor_and_flags & (use.writes ? 1 : 2)) == 0) continue;
        complete({use.writes ? Fault::kernel_writes_read_only : Fault::kernel_reads_write_only,
                  {in_kernel(use.place)}},
                 plan, launch, use.argument);
    }
    judge_range(plan, launch);
    if (!plan.unsafe_math.empty()) {
        complete({Fault::unsafe_math, {in_kernel(plan.unsafe_math)}, kernel_noun(plan)}, plan, launch,
                 twin::unknown_object);
    }
}

void KernelFindings::judge_range(const twin::Plan& plan, const Launch& launch) {
    const Geometry& range = launch.geometry;
    for (const twin::RowIndex& row : plan.rows) {
        const std::uint64_t width = static_cast<std::uint32_t>(launch.arguments.at(row.width).integer);
        // Rounding one row up to whole groups is no fault, and nor is a kernel that adapts to its range.
        const std::uint64_t rounding = std::max<std::uint64_t>(range.local[0], 1);
        const bool is_many_rows =
            width > 1 && range.global[0] >= 2 * width && range.global[0] - width >= rounding;
        if (range.dimensions > row.dimension || plan.sizes_asked != 0 || !is_many_rows) continue;
        complete({Fault::range_lacks_dimension,
                  {in_kernel(row.place)},
                  kernel_noun(plan),
                  {as_number(range.global[0]), as_number(width)}},
                 plan, launch, twin::unknown_object);
    }
    // With atomics, work-items that are all alike may be meant to count.
    const auto has_site = [&](twin::Site::Kind kind) {
        return std::ranges::count(plan.sites, kind, &twin::Site::kind) > 0;
    };
    for (std::uint32_t axis = 0; range.dimensions > 1 && axis < range.dimensions; ++axis) {
        if (range.global[axis] < 2 || plan.ids_asked == 0 || (plan.ids_asked >> axis & 1) != 0 ||
            plan.sites.empty() || has_site(twin::Site::Kind::atomic))
            continue;
        complete({Fault::range_has_unused_dimension,
                  {in_kernel(plan.place)},
                  kernel_noun(plan),
                  {as_number(range.global[axis]), axis}},
                 plan, launch, twin::unknown_object);
    }
}

void KernelFindings::report(const twin::Plan& plan, const Launch& launch, const twin::ReportSlot& slot) {
    const std::uint32_t number = (slot.key - 1) / twin::breach_kinds;
    if (number >= plan.sites.size()) return;
    const twin::Site& site = plan.sites[number];
    const Argument* argument =
        slot.object < launch.arguments.size() ? &launch.arguments[slot.object] : nullptr;
    const bool is_null = slot.object == twin::null_object || (argument && argument->is_null);
    const std::int64_t offset = slot.offset - slot.low;
    rules::Draft draft{.parts = {at_site(plan, launch, {number, std::to_array(slot.item)})}};
    switch (static_cast<Breach>((slot.key - 1) % twin::breach_kinds)) {
        case Breach::bounds: {
            // Of a variable, only a pointer that was never set has no room at all.
            if (!argument && slot.object < plan.objects.size() && slot.low == slot.high &&
                plan.objects[slot.object].bytes != 0) {
                draft.fault = Fault::uninitialized_variable;
                break;
            }
            const bool is_whole_argument =
                argument && slot.low == argument->bounds.low && slot.high == argument->bounds.high;
            const std::int64_t element = std::max<std::int64_t>(
                is_whole_argument ? as_number(plan.objects[slot.object].bytes) : site.bytes, 1);
            draft.fault = is_null         ? Fault::kernel_uses_null
                          : site.writes() ? Fault::kernel_writes_outside
                                          : Fault::kernel_reads_outside;
            draft.repaired = mends_;
            draft.numbers = {slot.high - slot.low, offset,
                             (offset < 0 ? offset - element + 1 : offset) / element};
            if (offset >= 0 && slot.offset < slot.high)
                draft.detail =
                    "the access starts inside, and takes " + std::to_string(site.bytes) + " bytes or more";
            break;
        }
        case Breach::member:
            draft.fault = Fault::kernel_overruns_member;
            draft.numbers = {slot.high, slot.offset};
            break;
        case Breach::alignment:
            draft.fault = Fault::misaligned_access;
            draft.numbers = {site.alignment, slot.offset};
            break;
        case Breach::flags:
            draft.fault = argument && (argument->bounds.floor_and_flags & 1) != 0
                              ? Fault::kernel_writes_read_only
                              : Fault::kernel_reads_write_only;
            break;
        case Breach::image:
            draft.fault = Fault::kernel_outside_image;
            draft.repaired = mends_;
            draft.numbers = {slot.high, slot.offset, slot.low};
            break;
        default: draft.fault = Fault::uninitialized_variable;
    }
    complete(std::move(draft), plan, launch, slot.object, std::max(slot.count, 1U));
}

void KernelFindings::report(const twin::Plan& plan, const Launch& launch, const TracedFault& fault) {
    constexpr std::array faults{Fault::kernel_race_in_group, Fault::kernel_race_across_groups,
                                Fault::barrier_divergence, Fault::unequal_copy, Fault::uninitialized_memory};
    rules::Draft draft{faults.at(static_cast<std::size_t>(fault.kind)),
                       {at_site(plan, launch, fault.first)},
                       {},
                       {0, fault.offset}};
    if (fault.second) draft.parts.push_back(at_site(plan, launch, *fault.second));
    if (fault.kind == TracedFault::Kind::divergence) draft.subject = kernel_noun(plan);
    complete(std::move(draft), plan, launch, fault.object);
}

rules::Part KernelFindings::at_site(const twin::Plan& plan, const Launch& launch,
                                    const TracedFault::Party& party) {
    constexpr std::array deeds{"reads",       "writes", "updates", "updates", "reads", "copies with",
                               "copies with", "writes", "arrives", "arrives", "leaves"};
    const twin::Site& site = plan.sites[party.site];
    std::string label = "work-item ";
    const std::uint32_t dimensions = launch.geometry.dimensions;
    for (std::uint32_t axis = 0; axis < dimensions; ++axis)
        label += (axis > 0 ? ", " : dimensions > 1 ? "(" : "") + std::to_string(party.item.at(axis));
    label.append(dimensions > 1 ? ") " : " ").append(deeds.at(static_cast<std::size_t>(site.kind)));
    return in_kernel(site.place,
                     site.kind < twin::Site::Kind::barrier ? label + " " + site.expression : label);
}

rules::Part KernelFindings::in_kernel(const twin::Place& place, std::string label) {
    protocol::Writer& journal = findings_.journal();
    model::SiteId& site = sites_[protocol::packed(place)];
    if (site == 0) {
        std::vector<protocol::Frame> frames;
        for (const twin::Line& line : place) {
            const std::array texts{journal.text(line.file), journal.text(line.function),
                                   journal.text(line.text)};
            frames.push_back(
                {.script_line = journal.append<protocol::ScriptLine>({}, [&](protocol::ScriptLine& record) {
                    std::tie(record.file, record.function, record.source) = std::tuple_cat(texts);
                    record.line = line.number;
                })});
        }
        site = journal.append<protocol::Site, protocol::Frame>(
            frames, [&](protocol::Site& record) { record.depth = frames.size(); });
    }
    return {Role::in_kernel, site, std::move(label)};
}

void KernelFindings::complete(rules::Draft draft, const twin::Plan& plan, const Launch& launch,
                              std::uint32_t object, std::uint64_t count) {
    if (draft.subject.empty()) draft.subject = noun_of(plan, object);
    draft.parts.push_back({Role::enqueued, launch.site, kernel_noun(plan)});
    if (object < launch.arguments.size()) {
        draft.parts.push_back(
            {Role::created, launch.arguments[object].created, {}, 0, launch.arguments[object].serial});
    }
    findings_.report(draft, count);
}

}  // namespace cleat::kernels
