#include "check/rules/mappings.hpp"

#include <algorithm>

namespace cleat::rules {
namespace {

void drop_ended(Storage& storage) {
    std::erase_if(storage.mappings,
                  [](const Ref<Mapping>& old) { return old->unmap && old->unmap.settled(); });
}

bool is_over_before(const Mapping& mapping, const Position& command) {
    return mapping.unmap && command.follows(mapping.unmap.at);
}

const Access* mapped_access(const Command& command) {
    if (command.accesses.empty()) return nullptr;
    const Access& access = command.accesses.front();
    if (!access.object || !access.storage) return nullptr;
    const bool needs_no_map =
        access.object->type == Type::allocation && !static_cast<const Allocation&>(*access.object).needs_map;
    return needs_no_map ? nullptr : &access;
}

Region view_of(const Command& command, const Outcome& outcome, const Access& access) {
    const ImageLayout& image = access.object->image;
    if (image.pixel_bytes == 0) return {outcome.view, access.region.row_bytes};
    Touch rows{.unit = Touch::Unit::pixels_of_other, .base = outcome.view};
    rows.size = command.request.touches.front().size;
    rows.row_pitch = outcome.view_row_pitch;
    rows.slice_pitch = outcome.view_slice_pitch;
    return region_of(rows, nullptr, image);
}

}  // namespace

Verdicts::Suspicion Mappings::suspect(Fault fault, const Command& command, const Storage& storage,
                                      const Ref<Mapping>& mapping) const {
    const bool is_map = command.request.kind == Request::Kind::map;
    Draft draft{
        fault,
        {findings_.command(is_map ? Role::mapped : Role::enqueued, command.position.at),
         findings_.command(Role::mapped, mapping->map.at, mapping->writable ? "for writing" : "for reading")},
        with_article(storage.noun)};
    if (mapping->unmap) draft.parts.push_back(findings_.command(Role::unmapped, mapping->unmap.at));
    draft.parts.push_back(Findings::creation(storage));
    return {command.position, {}, mapping, std::move(draft), with_article(storage.noun)};
}

void Mappings::check_use(const Command& command) {
    for (const Access& access : command.accesses) {
        if (!access.storage || access.storage->mappings.empty() || access.region.empty()) continue;
        drop_ended(*access.storage);
        for (const Ref<Mapping>& mapping : access.storage->mappings) {
            if (!mapping->writable && !writes(access.mode)) continue;
            if (!mapping->object_extent.overlaps(access.object->extent())) continue;
            if (is_over_before(*mapping, command.position)) continue;
            // Mapped SVM may serve as the host's side of a copy, like the pointer of a mapped buffer.
            const bool as_host_memory = access.object->type == Type::allocation && !mapping->unmap &&
                                        command.request.kind == Request::Kind::transfer;
            if (as_host_memory) continue;
            const bool guessed = !mapping->writable && access.mode == Mode::may_write;
            verdicts_.judge(suspect(guessed ? Fault::used_while_mapped_guessed : Fault::used_while_mapped,
                                    command, *access.storage, mapping));
            break;
        }
    }
}

Mapping* Mappings::mapped(const Command& command, const Outcome& outcome) {
    const Access* access = mapped_access(command);
    if (!access) return nullptr;
    Storage& storage = *access->storage;
    drop_ended(storage);

    auto mapping = make<Mapping>();
    mapping->object = access->object->serial;
    mapping->object_extent = access->object->extent();
    mapping->region = access->region;
    mapping->view = view_of(command, outcome, *access);
    mapping->writable = writes(access->mode);
    mapping->map = command.position;

    for (const Ref<Mapping>& old : storage.mappings) {
        if (!old->writable || is_over_before(*old, command.position) ||
            !old->region.overlaps(mapping->region))
            continue;
        // A read map is in danger only from the write-back of an unmap.
        if (!mapping->writable && !old->unmap) continue;
        const Fault fault = mapping->writable ? Fault::overlapping_write_map : Fault::used_while_mapped;
        verdicts_.judge(suspect(fault, command, storage, old));
        break;
    }
    for (const Ref<Mapping>& old : storage.mappings) {
        const bool equal = !old->unmap && old->object == mapping->object && old->view == mapping->view &&
                           old->writable == mapping->writable &&
                           old->map.at.command.site == mapping->map.at.command.site;
        if (!equal) continue;
        ++old->times;
        return old.get();
    }
    return storage.mappings.emplace_back(std::move(mapping)).get();
}

Mapping* Mappings::unmapped(const Command& command) {
    const Access* access = mapped_access(command);
    if (!access) return nullptr;
    auto& mappings = access->storage->mappings;
    const auto is_candidate = [&](const Ref<Mapping>& mapping) {
        return !mapping->unmap && mapping->object == access->object->serial &&
               mapping->view.begin == command.request.view;
    };
    // Where two maps gave one pointer, either may be meant. Ending a write map first raises fewest alarms.
    auto ended =
        std::ranges::find_if(mappings, [&](const Ref<Mapping>& m) { return is_candidate(m) && m->writable; });
    if (ended == mappings.end()) ended = std::ranges::find_if(mappings, is_candidate);
    if (ended == mappings.end() || --(*ended)->times > 0) return nullptr;

    Mapping& mapping = **ended;
    mapping.unmap = command.position;
    // A later pair in the same chain stands for an earlier one, or a loop that never waits would pile them
    // up.
    std::erase_if(mappings, [&](const Ref<Mapping>& old) {
        return old != &mapping && old->unmap && old->object == mapping.object &&
               old->region == mapping.region && old->writable == mapping.writable &&
               mapping.map.follows(old->unmap.at);
    });
    return &mapping;
}

void Mappings::last_released(const Memory& object, SiteId site) {
    // opencl.hpp frees SVM that is mapped, and nothing is lost by that.
    if (!object.storage || object.type == Type::allocation) return;
    std::erase_if(object.storage->mappings, [&](const Ref<Mapping>& mapping) {
        if (mapping->unmap || mapping->object != object.serial) return false;
        findings_.report({Fault::never_unmapped,
                          {findings_.command(Role::mapped, mapping->map.at),
                           {Role::released, site, {}, 0, object.serial},
                           Findings::creation(object)},
                          "mapping"},
                         mapping->times);
        return true;
    });
}

}  // namespace cleat::rules
