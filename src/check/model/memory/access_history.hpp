#pragma once

#include <array>
#include <map>
#include <vector>

#include "check/model/order/order.hpp"
#include "platform/region.hpp"

namespace cleat::model {

/// Transfers read and write exactly. A kernel only may, and of one without a signature not even that is
/// known.
enum class Mode : std::uint8_t { write, read, may_write, may_read, may_touch };

inline bool writes(Mode mode) { return mode != Mode::read && mode != Mode::may_read; }
inline bool is_guess(Mode mode) { return mode != Mode::write && mode != Mode::read; }

struct Conflict {
    Position other;
    Mode mode;
    Range overlap;  ///< The first run of bytes that both touch.
};
using Conflicts = SmallVector<Conflict, 2>;

/// The pending commands that touch each byte of one piece of memory.
///
/// Each queue has its own maps, so a command skips in one step every queue that it is wholly ordered
/// after. A command replaces those that it follows, which keeps an ordered program's history small.
/// Past a few queues, the others share one set of maps, so that a command never visits many.
class AccessHistory {
public:
    /// The pending commands that share a byte with this one, that it doesn't follow, and where one writes.
    Conflicts conflicts(const Region& region, Mode mode, const Position& position) const;

    void record(const Region& region, Mode mode, const Position& position);

    /// Whether no queue but the one with this chain has commands here that the host has yet to wait for.
    bool belongs_to(const Chain& chain) const;

    /// Some command that touches the memory and is not settled; preferably one not even seen complete.
    Position pending() const;

    std::vector<Position> all_pending() const;

    /// Whether a command that is not settled may write to the region.
    bool has_pending_writer(const Region& region) const;

private:
    struct Segment {
        std::uint64_t end = 0;
        SmallVector<Position, 1> commands;
    };
    struct Layer {
        std::map<std::uint64_t, Segment> segments;
        Seq last = 0;
        std::size_t sweep_at = 0;

        void record(Range range, const Position& position, std::size_t most_commands);
        void collect(Range range, Mode mode, const Position& position, Conflicts& found) const;
        void split_at(std::uint64_t byte);
        /// Returns how many commands are left.
        std::size_t sweep();
    };
    struct QueueLayers {
        Ref<Chain> queue;  ///< Null for the shared maps.
        std::array<Layer, 5> by_mode;

        bool is_over(const Layer& layer) const {
            return queue ? layer.last <= queue->synchronized : layer.segments.empty();
        }
        bool is_over() const {
            return std::ranges::all_of(by_mode, [this](const Layer& layer) { return is_over(layer); });
        }
    };

    QueueLayers& layers_of(Chain& queue);
    void sweep_all();
    template <class Visit>
    void for_each_pending(Visit visit) const;

    std::vector<QueueLayers> queues_;
    std::size_t records_until_sweep_ = 0;
};

}  // namespace cleat::model
