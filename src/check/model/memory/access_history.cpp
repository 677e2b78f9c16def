#include "check/model/memory/access_history.hpp"

#include <algorithm>
#include <bit>

namespace cleat::model {
namespace {

// Unordered commands of one out-of-order queue on the same bytes. Writers among them are findings already.
constexpr std::size_t most_readers = 4096;
constexpr std::size_t most_writers = 64;
constexpr std::size_t most_conflicts = 16;
constexpr std::size_t most_queues_apart = 8;
// Unordered commands whose ranges overlap in a sliding window would each be noted in ever more segments.
constexpr std::size_t most_shared_segments = 64;

bool is_blocked_alike(const Position& later, const Position& earlier) {
    const auto& waits = later.at.chain->user_events;
    return later.at.chain == earlier.at.chain && later.after == earlier.after &&
           (waits.empty() || waits.back().command.seq <= earlier.at.command.seq);
}

/// A blocked command can end up after commands enqueued later, so it stands in only for those blocked alike.
bool replaces(const Position& later, const Position& earlier) {
    return later.follows(earlier.at) && (is_blocked_alike(later, earlier) || !later.blocked());
}

void add_command(SmallVector<Position, 1>& commands, const Position& position, std::size_t most) {
    if (commands.size() == 1 && is_blocked_alike(position, commands[0])) {
        commands[0].at.command = position.at.command;
        return;
    }
    const auto outdated = [&](const Position& old) {
        return old.at.synchronized() || replaces(position, old);
    };
    // A long list is searched whole only as its length doubles.
    const std::size_t size = commands.size();
    const auto from = size <= 8 || std::has_single_bit(size) ? commands.begin() : commands.end() - 1;
    commands.erase(std::remove_if(from, commands.end(), outdated), commands.end());
    if (commands.size() >= most) {
        commands.erase(commands.begin(), commands.begin() + static_cast<std::ptrdiff_t>(most / 4));
    }
    commands.push_back(position);
}

}  // namespace

void AccessHistory::Layer::split_at(std::uint64_t byte) {
    const auto next = segments.lower_bound(byte);
    if (next == segments.begin()) return;
    Segment& before = std::prev(next)->second;
    if (before.end <= byte) return;
    segments.emplace_hint(next, byte, before);
    before.end = byte;
}

void AccessHistory::Layer::record(Range range, const Position& position, std::size_t most_commands) {
    auto at = segments.lower_bound(range.begin);
    if (at != segments.end() && at->first == range.begin && at->second.end == range.end) {
        add_command(at->second.commands, position, most_commands);
        return;
    }

    split_at(range.begin);
    split_at(range.end);
    at = segments.lower_bound(range.begin);
    Segment* alone_before = nullptr;  // The previous segment, if this command is all that it holds.
    std::size_t shared = 0;
    for (std::uint64_t byte = range.begin; byte < range.end;) {
        if (at == segments.end() || at->first > byte) {
            const std::uint64_t gap_end = at == segments.end() ? range.end : std::min(at->first, range.end);
            at = segments.emplace_hint(at, byte, Segment{gap_end});
        }
        Segment& segment = at->second;
        if (shared > most_shared_segments) segment.commands.clear();
        add_command(segment.commands, position, most_commands);
        if (segment.commands.size() > 1) ++shared;
        byte = segment.end;
        const bool alone = segment.commands.size() == 1;
        if (alone && alone_before) {
            alone_before->end = segment.end;
            at = segments.erase(at);
        } else {
            alone_before = alone ? &segment : nullptr;
            ++at;
        }
    }
    if (segments.size() >= sweep_at) sweep();
}

std::size_t AccessHistory::Layer::sweep() {
    std::size_t left = 0;
    for (auto at = segments.begin(); at != segments.end();) {
        const auto& commands = at->second.commands;
        const bool is_over =
            std::ranges::all_of(commands, [](const Position& old) { return old.at.synchronized(); });
        left += is_over ? 0 : commands.size();
        at = is_over ? segments.erase(at) : std::next(at);
    }
    sweep_at = (2 * segments.size()) + 64;
    return left;
}

void AccessHistory::Layer::collect(Range range, Mode mode, const Position& position, Conflicts& found) const {
    auto at = segments.upper_bound(range.begin);
    if (at != segments.begin() && std::prev(at)->second.end > range.begin) --at;
    for (; at != segments.end() && at->first < range.end && found.size() < most_conflicts; ++at) {
        const Range overlap = range.shared_with({at->first, at->second.end});
        for (const Position& other : at->second.commands) {
            if (position.follows(other.at) || other.settled()) continue;
            const auto known = std::ranges::find_if(found, [&](const Conflict& conflict) {
                return conflict.mode == mode && conflict.other.at.same_as(other.at);
            });
            if (known == found.end()) {
                if (found.size() < most_conflicts) found.push_back({other, mode, overlap});
            } else if (known->overlap.end == overlap.begin) {
                known->overlap.end = overlap.end;
            }
        }
    }
}

Conflicts AccessHistory::conflicts(const Region& region, Mode mode, const Position& position) const {
    Conflicts found;
    for (const QueueLayers& layers : queues_) {
        if (layers.queue && layers.queue == position.at.chain) continue;
        for (std::size_t index = 0; index < layers.by_mode.size(); ++index) {
            const Layer& layer = layers.by_mode[index];
            const auto other_mode = static_cast<Mode>(index);
            if (layers.is_over(layer) || !(writes(mode) || writes(other_mode))) continue;
            if (layers.queue && position.follows({layers.queue, {layer.last}})) continue;
            region.for_each_row([&](Range row) { layer.collect(row, other_mode, position, found); });
        }
    }
    return found;
}

AccessHistory::QueueLayers& AccessHistory::layers_of(Chain& queue) {
    for (QueueLayers& layers : queues_) {
        if (layers.queue == &queue) return layers;
    }
    if (records_until_sweep_ == 0) {
        sweep_all();
    } else {
        --records_until_sweep_;
    }
    std::erase_if(queues_, [](const QueueLayers& layers) { return layers.is_over(); });
    if (queues_.size() < most_queues_apart) return queues_.emplace_back(QueueLayers{&queue});
    const auto shared =
        std::ranges::find_if(queues_, [](const QueueLayers& layers) { return !layers.queue; });
    return shared != queues_.end() ? *shared : queues_.emplace_back();
}

void AccessHistory::sweep_all() {
    for (QueueLayers& layers : queues_) {
        for (Layer& layer : layers.by_mode) {
            records_until_sweep_ += layer.sweep();
            if (layer.segments.empty()) layer.last = 0;
        }
    }
}

void AccessHistory::record(const Region& region, Mode mode, const Position& position) {
    Layer& layer = layers_of(position.at.chain->queue()).by_mode[static_cast<std::size_t>(mode)];
    layer.last = position.at.command.seq;
    const std::size_t most = writes(mode) ? most_writers : most_readers;
    region.for_each_row([&](Range row) { layer.record(row, position, most); });
}

bool AccessHistory::belongs_to(const Chain& chain) const {
    return std::ranges::all_of(
        queues_, [&](const QueueLayers& layers) { return layers.queue == &chain || layers.is_over(); });
}

/// Goes on while `visit` returns true.
template <class Visit>
void AccessHistory::for_each_pending(Visit visit) const {
    for (const QueueLayers& layers : queues_) {
        for (const Layer& layer : layers.by_mode) {
            if (layers.is_over(layer)) continue;
            for (const auto& [begin, segment] : layer.segments) {
                for (const Position& command : segment.commands) {
                    if (!command.settled() && !visit(command)) return;
                }
            }
        }
    }
}

Position AccessHistory::pending() const {
    Position found;
    for_each_pending([&](const Position& command) {
        found = command;
        return command.at.seen_complete();
    });
    return found;
}

std::vector<Position> AccessHistory::all_pending() const {
    std::vector<Position> found;
    for_each_pending([&](const Position& command) {
        found.push_back(command);
        return true;
    });
    return found;
}

bool AccessHistory::has_pending_writer(const Region& region) const {
    return !conflicts(region, Mode::read, Position{}).empty();
}

}  // namespace cleat::model
