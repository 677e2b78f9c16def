#include "check/findings/findings.hpp"

namespace cleat::rules {

void RetractableFinding::withdraw(std::uint64_t count) {
    if (!record_) return;
    record_->changed = host_->now();
    record_->count -= count;
    record_ = nullptr;
}

void RetractableFinding::restate(std::uint64_t count, std::uint64_t bytes) const {
    if (!record_) return;
    record_->count.store(count, std::memory_order_relaxed);
    record_->bytes.store(bytes, std::memory_order_relaxed);
}

RetractableFinding Findings::report(const Draft& draft, std::uint64_t count, std::uint64_t bytes) {
    // The model is behind from then on.
    if (journal_.header().out_of_memory != 0) return {};
    std::uint64_t key = mix({static_cast<std::uint64_t>(draft.fault), static_cast<std::uint64_t>(draft.holds),
                             std::hash<std::string>{}(draft.subject), draft.repaired});
    for (const Part& part : draft.parts) key = mix({key, static_cast<std::uint64_t>(part.role), part.site});
    if (draft.fault == Fault::failed_call || draft.fault == Fault::likely_cause)
        key = mix({key, static_cast<std::uint64_t>(draft.numbers[0])});

    protocol::Id& id = known_[key];
    if (id == 0) id = append(draft);
    if (id == 0) return {};

    auto& record = journal_.at<protocol::Finding>(id);
    if (draft.holds != Holds::always || draft.announce != Announce::never) record.changed = host_.now();
    record.bytes += bytes;
    record.count += count;
    if (on_certain && draft.holds == Holds::always && !draft.tentative) on_certain(draft.fault);
    return {&record, host_};
}

protocol::Id Findings::append(const Draft& draft) {
    std::vector<protocol::Participant> participants;
    for (const Part& part : draft.parts) {
        if (part.site == 0) continue;
        participants.push_back(
            {part.role, part.site, journal_.text(part.label), part.times, part.object, part.command});
    }
    const protocol::Id subject = journal_.text(draft.subject);
    const protocol::Id detail = journal_.text(draft.detail);
    const protocol::Id note = journal_.text(draft.note);
    const protocol::Id fix = journal_.text(draft.fix);
    return journal_.append<protocol::Finding, protocol::Participant>(
        participants, [&](protocol::Finding& record) {
            record.fault = draft.fault;
            record.holds = draft.holds;
            record.announce = draft.announce;
            record.participants = static_cast<std::uint32_t>(participants.size());
            record.subject = subject;
            record.detail = detail;
            record.note = note;
            record.fix = fix;
            record.repaired = draft.repaired;
            record.numbers = draft.numbers;
            record.first = host_.now();
        });
}

Part Findings::command(Role role, const Point& point, std::string_view what) const {
    std::string label{what};
    if (!label.empty()) label += ", ";
    if (point.command.kernel != 0) label += kernel_noun(point.command.kernel) + " ";
    label += "on queue " + std::to_string(point.chain->queue().number);
    return {role, point.command.site, std::move(label), 0, 0, point.serial()};
}

void Findings::add_history(Draft& draft, const Object& object) {
    constexpr std::size_t most_of_each = 6;
    const auto add = [&](Role role, const auto& tallies) {
        for (std::size_t shown = 0; shown < std::min(tallies.size(), most_of_each); ++shown) {
            const Tally& tally = tallies[tallies.size() - 1 - shown];
            draft.parts.push_back({role, tally.site, {}, tally.times > 1 ? tally.times : 0, object.serial});
        }
    };
    add(Role::released, object.releases);
    add(Role::retained, object.retains);
    draft.parts.push_back(creation(object));
}

void Findings::explain_unfinished(const Position& command) {
    command.for_each_before(Stage::seen_complete, [&](const Point& point) {
        Seq& explained = explained_[point.chain->rank];
        explained = std::max(explained, point.command.seq);
    });
}

bool Findings::explains_unfinished(const Point& command) const {
    const auto covers = [&](const Chain& chain) {
        const auto found = explained_.find(chain.rank);
        return found != explained_.end() && command.command.seq <= found->second;
    };
    return covers(*command.chain) || covers(command.chain->queue());
}

std::string Findings::kernel_noun(NameId name) const {
    return name == 0 ? "a kernel" : "kernel '" + std::string{journal_.text_at(name)} + "'";
}

std::string with_article(std::string_view noun) {
    const bool vowel_sound = std::string_view{"aeiouS"}.find(noun.front()) != std::string_view::npos;
    return (vowel_sound ? "an " : "a ") + std::string{noun};
}

}  // namespace cleat::rules
