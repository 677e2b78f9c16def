#include "check/model/memory/access_history.hpp"

#include <algorithm>
#include <bit>

namespace cleat::model {
namespace {

// Unordered commands of one out-of-order queue on the same bytes. Writers among them are findings already.
constexpr std::size_t most_readers = 4096;
constexpr std::size_t most_writers = 64;
constexpr std::size_t most_conflicts = 16;

/// A gated command can end up after commands enqueued later, so it stands in only for those gated alike.
bool replaces(const Position& later, const Position& earlier) {
    return later.follows(earlier.at) && (later.after == earlier.after || !later.blocked());
}

void add_command(SmallVector<Position, 1>& commands, const Position& position, std::size_t most) {
    if (commands.size() == 1 && commands[0].at.chain == position.at.chain &&
        commands[0].after == position.after) {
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
    for (std::uint64_t byte = range.begin; byte < range.end;) {
        if (at == segments.end() || at->first > byte) {
            const std::uint64_t gap_end = at == segments.end() ? range.end : std::min(at->first, range.end);
            at = segments.emplace_hint(at, byte, Segment{gap_end});
        }
        Segment& segment = at->second;
        add_command(segment.commands, position, most_commands);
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

void AccessHistory::Layer::sweep() {
    std::erase_if(segments, [](const auto& entry) {
        return std::ranges::all_of(entry.second.commands,
                                   [](const Position& old) { return old.at.synchronized(); });
    });
    sweep_at = (2 * segments.size()) + 64;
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
        if (layers.queue == position.at.chain) continue;
        for (std::size_t index = 0; index < layers.by_mode.size(); ++index) {
            const Layer& layer = layers.by_mode[index];
            const auto other_mode = static_cast<Mode>(index);
            if (layer.last <= layers.queue->synchronized || !(writes(mode) || writes(other_mode))) continue;
            if (position.follows({layers.queue, {layer.last}})) continue;
            region.for_each_row([&](Range row) { layer.collect(row, other_mode, position, found); });
        }
    }
    return found;
}

AccessHistory::QueueLayers& AccessHistory::layers_of(Chain& queue) {
    for (QueueLayers& layers : queues_) {
        if (layers.queue == &queue) return layers;
    }
    std::erase_if(queues_, [](QueueLayers& layers) {
        return std::ranges::all_of(layers.by_mode, [&](Layer& layer) {
            if (layer.last <= layers.queue->synchronized) return true;
            layer.sweep();
            return layer.segments.empty();
        });
    });
    return queues_.emplace_back(QueueLayers{&queue});
}

void AccessHistory::record(const Region& region, Mode mode, const Position& position) {
    Layer& layer = layers_of(position.at.chain->queue()).by_mode[static_cast<std::size_t>(mode)];
    layer.last = position.at.command.seq;
    const std::size_t most = writes(mode) ? most_writers : most_readers;
    region.for_each_row([&](Range row) { layer.record(row, position, most); });
}

bool AccessHistory::belongs_to(const Chain& chain) const {
    return std::ranges::all_of(queues_, [&](const QueueLayers& layers) {
        return layers.queue == &chain || std::ranges::all_of(layers.by_mode, [&](const Layer& layer) {
                   return layer.last <= layers.queue->synchronized;
               });
    });
}

Position AccessHistory::pending() const {
    Position only_polled;
    for (const QueueLayers& layers : queues_) {
        for (const Layer& layer : layers.by_mode) {
            if (layer.last <= layers.queue->synchronized) continue;
            for (const auto& [begin, segment] : layer.segments) {
                for (const Position& command : segment.commands) {
                    if (command.settled()) continue;
                    if (!command.at.seen_complete()) return command;
                    only_polled = command;
                }
            }
        }
    }
    return only_polled;
}

bool AccessHistory::has_pending_writer(const Region& region) const {
    return !conflicts(region, Mode::read, Position{}).empty();
}

}  // namespace cleat::model
