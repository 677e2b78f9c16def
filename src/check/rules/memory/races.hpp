#pragma once

#include "check/rules/memory/conflicts.hpp"
#include "check/rules/rule.hpp"

namespace cleat::rules {

/// race: checks a command against the history of what it touches.
class Races : public Rule {
public:
    using Rule::Rule;

    void on(const Placed& e) {
        if (!e.command.is_private) check(e.command);
    }
    /// A repeat has its memory to itself.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

private:
    [[gnu::noinline]] void check(const Command& command) {
        SmallVector<Point, 2> suspected;
        for_each_conflict(command, command.position, [&](const Access& access, const Conflict& conflict) {
            const Point& other = conflict.other.at;
            // One missing edge is one finding, however many objects the two commands share.
            if (std::ranges::any_of(suspected, [&](const Point& point) { return point.same_as(other); }))
                return;
            suspected.push_back(other);
            verdicts_.judge(suspect(command, access, conflict));
        });
    }

    static std::string_view verb_of(Mode mode) {
        switch (mode) {
            case Mode::write: return "writes";
            case Mode::read: return "reads";
            case Mode::may_touch:
            case Mode::may_write: return "may write";
            case Mode::may_read: break;
        }
        return "may read";
    }

    Verdicts::Suspicion suspect(const Command& command, const Access& access,
                                const Conflict& conflict) const {
        const Storage& storage = *access.storage;
        const bool guessed = is_guess(access.mode) || is_guess(conflict.mode);
        Draft draft{guessed ? Fault::race_guessed : Fault::race,
                    {findings_.command(Role::enqueued, command.position.at, verb_of(access.mode)),
                     findings_.command(Role::conflicting, conflict.other.at, verb_of(conflict.mode)),
                     Findings::creation(storage)},
                    access.object ? with_article(storage.noun) : "this command's host memory"};

        // Host addresses change from run to run, so they are given from the start of the command's own
        // memory.
        const std::uint64_t begin = conflict.overlap.begin - (access.object ? 0 : access.region.begin);
        const auto number = [](std::uint64_t value) { return static_cast<std::int64_t>(value); };
        draft.numbers = {number(begin), number(begin + conflict.overlap.size())};
        if (const ImageLayout& image = storage.image; image.pixel_bytes != 0) {
            draft.fault = guessed ? Fault::image_race_guessed : Fault::image_race;
            draft.numbers = {number(begin % image.row_pitch / image.pixel_bytes),
                             number(begin % image.slice_pitch / image.row_pitch),
                             number(begin / image.slice_pitch)};
        }
        draft.repaired = options_.mends(draft.fault) && model_.has_finished(conflict.other.at);
        std::string memory = access.object ? draft.subject : "the same host memory";
        return {command.position, conflict.other, nullptr, std::move(draft), std::move(memory)};
    }
};

}  // namespace cleat::rules
