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
        const Request::Kind kind = command.request.kind;
        if (!command.queue || command.request.blocking) return;
        if (kind == Request::Kind::map)
            e.caller.plan.await_transfer = options_.mends(Fault::pending_view_touched);
        if (kind != Request::Kind::transfer) return;
        for (const Access& access : command.accesses) {
            if (!is_hosts(access)) continue;
            if (writes(access.mode)) {
                e.caller.plan.await_transfer |= options_.mends(Fault::destination_touched);
            } else if (options_.mends(Fault::source_changed)) {
                (should_stage(e.caller, command, access) ? e.caller.plan.stage_source
                                                         : e.caller.plan.await_transfer) = true;
            }
        }
        if (e.caller.plan.await_transfer) e.caller.plan.stage_source = false;
    }

    void on(const Placed& e) {
        const Request& request = e.command.request;
        if (e.command.is_opaque() || (request.kind == Request::Kind::map && !request.blocking))
            unseen_writers_.add(e.command.position);
    }

private:
    /// A larger source takes about as long to copy as to send, and may be pinned.
    static constexpr std::uint64_t most_bytes_staged_when_idle = 1 << 20;

    static bool is_hosts(const Access& access) {
        if (!access.object) return !access.region.empty();
        return access.object->type == Type::allocation &&
               static_cast<const Allocation&>(*access.object).host_readable;
    }

    bool should_stage(const Caller& caller, const Command& command, const Access& source) {
        if (source.object || !is_sound(command, source)) return false;
        // Behind a user event, programs fill a source after its enqueue and drivers let them.
        const Position position = command.preview();
        if (position.blocked() || may_be_written(command, source.region)) return false;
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
};

}  // namespace cleat::rules
