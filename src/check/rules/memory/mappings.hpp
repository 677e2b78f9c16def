#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// mapped-use, overlapping-write-map and never-unmapped.
class Mappings : public Rule {
public:
    using Rule::Rule;

    void on(const Placed& e) {
        const Request::Kind kind = e.command.request.kind;
        if (e.command.is_private || kind == Request::Kind::map || kind == Request::Kind::unmap) return;
        for (const Access& access : e.command.accesses) {
            // A migration keeps the contents, mapped or not.
            if (kind == Request::Kind::housekeeping && access.mode == Mode::read) continue;
            if (access.object && access.storage && !access.storage->mappings.empty() &&
                !access.region.empty())
                check_use(e.command, access);
        }
    }
    /// A repeat's memory has no mapping.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const MapOpening& e) {
        const Storage& storage = *e.command.accesses.front().storage;
        const Mapping& mapping = e.mapping;
        const Mapping* old =
            storage.mappings.find_overlapping(mapping.region.extent(), false, [&](const Mapping& other) {
                // A read map is in danger only from the write-back of an unmap.
                return (mapping.writable || other.unmap) && !is_over_before(other, e.command.position) &&
                       other.region.overlaps(mapping.region);
            });
        if (old)
            suspect(mapping.writable ? Fault::overlapping_write_map : Fault::used_while_mapped, e.command,
                    storage, *old);
    }

    void on(const LastRelease& e) {
        // Not SVM: opencl.hpp frees that while it is mapped, and nothing is lost.
        const auto* memory = e.object.type == Type::memory ? static_cast<const Memory*>(&e.object) : nullptr;
        if (!memory || !memory->storage || e.again || options_.mends(Fault::never_unmapped)) return;
        for (const Mapping* mapping : memory->storage->mappings.open_of(memory->serial)) {
            findings_.report({Fault::never_unmapped,
                              {findings_.command(Role::mapped, mapping->map.at),
                               {Role::released, e.caller.site, {}, 0, memory->serial},
                               Findings::creation(*memory)},
                              "mapping"},
                             mapping->times);
        }
    }

private:
    static bool is_over_before(const Mapping& mapping, const Position& command) {
        return mapping.unmap && command.follows(mapping.unmap.at);
    }

    [[gnu::noinline]] void check_use(const Command& command, const Access& access) {
        const bool is_svm = access.object->type == Type::allocation;
        const bool is_svm_argument = is_svm && command.kernel;
        // Parts of SVM are mapped apart, and of a kernel only its pointer tells which part it is about.
        const Range svm_bytes =
            is_svm_argument ? Range{access.pointer, access.pointer + 1} : access.region.extent();
        const Mapping* mapping = access.storage->mappings.find_claiming(
            is_svm ? svm_bytes : access.object->extent(),
            writes(access.mode) && access.mode != Mode::may_touch, [&](const Mapping& each) {
                // Mapped SVM may serve as the host's side of a copy, like the pointer of a mapped buffer.
                const bool as_host_memory =
                    is_svm && !each.unmap && command.request.kind == Request::Kind::transfer;
                return !as_host_memory && !is_over_before(each, command.position);
            });
        if (!mapping) return;
        Fault fault = !mapping->writable && access.mode == Mode::may_write ? Fault::used_while_mapped_guessed
                                                                           : Fault::used_while_mapped;
        if (is_svm_argument && mapping->claimed.end < access.object->size)
            fault = Fault::used_while_partly_mapped;
        suspect(fault, command, *access.storage, *mapping);
    }

    void suspect(Fault fault, const Command& command, const Storage& storage, const Mapping& mapping) {
        const bool is_map = command.request.kind == Request::Kind::map;
        Draft draft{fault,
                    {findings_.command(is_map ? Role::mapped : Role::enqueued, command.position.at),
                     findings_.command(Role::mapped, mapping.map.at,
                                       mapping.writable ? "for writing" : "for reading")},
                    with_article(storage.noun)};
        if (mapping.unmap) draft.parts.push_back(findings_.command(Role::unmapped, mapping.unmap.at));
        draft.parts.push_back(Findings::creation(storage));
        draft.repaired =
            options_.mends(Fault::race) && mapping.unmap && model_.has_finished(mapping.unmap.at);
        verdicts_.judge({command.position, {}, &mapping, std::move(draft), with_article(storage.noun)});
    }
};

}  // namespace cleat::rules
