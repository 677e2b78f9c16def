#pragma once

#include "check/rules/repairs/latest_commands.hpp"
#include "check/rules/repairs/repair_rule.hpp"

namespace cleat::rules {

/// Repairs the host's early use of a transfer's memory. Once that shows it is too late, so every non-blocking
/// transfer is guarded: the driver gets a copy of a source, and the call waits for a destination.
class TransferRepairs : public RepairRule {
public:
    using RepairRule::RepairRule;

    void on(const Enqueuing& e) {
        const Command& command = e.command;
        if (!command.queue || command.request.blocking) return;
        const Access* source = nullptr;
        bool has_destination =
            command.request.kind == Request::Kind::map && options_.mends(Fault::pending_view_touched);
        for (const Access& access : command.accesses) {
            if (command.request.kind != Request::Kind::transfer || !access.is_open_to_host() ||
                access.region.empty())
                continue;
            has_destination |= writes(access.mode) && options_.mends(Fault::destination_touched);
            if (!writes(access.mode) && options_.mends(Fault::source_changed)) source = &access;
        }
        if (!source && !has_destination) return;

        // Behind a user event, programs fill a source after its enqueue, and drivers let them.
        const Position position = command.preview();
        if (position.blocked()) {
            command.notes.of<Gated>();
        } else if (!has_destination && should_stage(e.caller, command, position, *source)) {
            e.caller.plan.stage_source = true;
        } else {
            e.caller.plan.await_transfer = true;
        }
    }

    /// What a user event held back is awaited when that is set.
    void on(const UserEventSet& e) {
        std::erase_if(gated_, [&](const Ref<const Queue>& queue) {
            const Position tail = queue->order.tail();
            if (queue->notes.of<Gated>().latest.blocked()) return false;
            if (!tail.blocked() && !tail.aborted()) e.caller.plan.more().finish.push_back(queue);
            queue->notes.of<Gated>() = {};
            return true;
        });
    }

    void on(const Placed& e) {
        if (e.command.notes.find<Gated>() &&
            !std::exchange(e.command.queue->notes.of<Gated>().latest, e.command.position))
            gated_.emplace_back(e.command.queue.get());
        const Request& request = e.command.request;
        if (e.command.is_opaque() || (request.kind == Request::Kind::map && !request.blocking))
            unseen_writers_.add(e.command.position);
    }

private:
    /// A larger source takes about as long to copy as to send, and may be pinned.
    static constexpr std::uint64_t most_bytes_staged_when_idle = 1 << 20;

    /// Marks a transfer behind a user event. Its queue has the latest such one.
    struct Gated {
        Position latest;
    };

    bool should_stage(const Caller& caller, const Command& command, const Position& position,
                      const Access& source) {
        if (source.object || !is_sound(command, source) || may_be_written(command, source.region))
            return false;
        const auto is_pending = [&](const Point& point) { return !model_.has_finished(point); };
        return source.region.extent().size() <= most_bytes_staged_when_idle ||
               !caller.thread.callback.description.empty() ||
               (position.after && position.after->find_before(Stage::seen_complete, is_pending));
    }

    bool may_be_written(const Command& command, const Region& source) {
        return command.is_opaque() || model_.has_blind_spot || unseen_writers_.any_pending() ||
               model_.address_space->history.has_pending_writer(source) ||
               model_.host_backings.index().overlaps(source.extent());
    }

    /// The driver may refuse a call before it reads the source, which then need not exist.
    bool is_sound(const Command& command, const Access& source) {
        const auto fits = [](const Access& access) {
            return !access.object ||
                   (!access.region.empty() && access.region.extent().end <= access.object->extent().end);
        };
        const Range bytes = source.region.extent();
        return command.accesses.size() == 2 && std::ranges::all_of(command.accesses, fits) &&
               !bytes.empty() && host_.is_mapped(bytes);
    }

    LatestCommands unseen_writers_{model_};
    std::vector<Ref<const Queue>> gated_;
};

}  // namespace cleat::rules
