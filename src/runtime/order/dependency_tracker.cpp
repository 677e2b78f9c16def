#include "dependency_tracker.hpp"

namespace cleat::detail {
namespace {

// Enough for a few kernels between two transfers, and soon spent by a long loop.
constexpr int launches_marked_after_crossing = 8;

bool is_idle(const track& part) {
    return has_ended(part.writer) && std::all_of(part.readers.begin(), part.readers.end(), has_ended);
}

bool overlap(const track& left, const track& right) {
    return left.begin < right.end && right.begin < left.end;
}

point* reader_on(track& part, const queue_state& line) {
    for (point& reader : part.readers) {
        if (reader.line.get() == &line) return &reader;
    }
    return nullptr;
}

}  // namespace

std::shared_ptr<track> dependency_tracker::track_for(std::size_t begin, std::size_t end) {
    std::erase_if(tracks_, [](const auto& part) { return part.use_count() == 1 && is_idle(*part); });
    for (const auto& part : tracks_) {
        if (part->begin == begin && part->end == end) return part;
    }
    return tracks_.emplace_back(std::make_shared<track>(track{begin, end}));
}

void dependency_tracker::find_dependencies(track& own, mode use, const queue_state& line,
                                           std::vector<point>& dependencies) const {
    bool crosses = false;
    const auto conflict_with = [&](const point& earlier) {
        if (!earlier.line || earlier.line.get() == &line) return;
        crosses = true;
        if (!line.follows(earlier)) keep_latest(dependencies, earlier);
    };
    for (const auto& part : tracks_) {
        if (!overlap(*part, own)) continue;
        conflict_with(part->writer);
        if (use == mode::read) continue;
        for (const point& reader : part->readers) conflict_with(reader);
    }

    const bool reads_again = crosses && use == mode::read && reader_on(own, line);
    if (crosses && !reads_again) {
        own.crossing_credit = launches_marked_after_crossing;
    } else if (own.crossing_credit > 0) {
        --own.crossing_credit;
    }
}

void dependency_tracker::record(track& own, mode use, queue_state& line, sequence number) {
    if (use == mode::read) {
        if (point* reader = reader_on(own, line)) {
            reader->number = number;
        } else {
            std::erase_if(own.readers, has_ended);
            own.readers.push_back({line.shared_from_this(), number});
        }
        return;
    }

    // Whatever conflicts with a track inside this one also conflicts with this write, which is later.
    for (const auto& part : tracks_) {
        if (part->begin < own.begin || part->end > own.end) continue;
        part->readers.clear();
        if (part.get() != &own) part->writer = {};
    }
    if (own.writer.line.get() != &line) own.writer.line = line.shared_from_this();
    own.writer.number = number;
}

bool dependency_tracker::is_mapped_against(const track& own, mode use) const {
    return std::any_of(tracks_.begin(), tracks_.end(), [&](const auto& part) {
        return (part->write_maps > 0 || (part->read_maps > 0 && use != mode::read)) && overlap(*part, own);
    });
}

bool dependency_tracker::idle() const {
    return std::all_of(tracks_.begin(), tracks_.end(), [](const auto& part) { return is_idle(*part); });
}

bool dependency_tracker::precedes(const queue_state& line) const {
    const auto is_followed = [&](const point& command) { return line.follows(command); };
    return std::all_of(tracks_.begin(), tracks_.end(), [&](const auto& part) {
        return is_followed(part->writer) &&
               std::all_of(part->readers.begin(), part->readers.end(), is_followed);
    });
}

const point* dependency_tracker::last_if_only_on(const queue_state& line) const {
    const track& whole = *tracks_.front();
    if (tracks_.size() != 1 || whole.writer.line.get() != &line || whole.readers.size() > 1) return nullptr;
    const point& last = whole.readers.empty() ? whole.writer : whole.readers.front();
    return last.line.get() == &line ? &last : nullptr;
}

void dependency_tracker::add_unfinished(std::vector<point>& commands) const {
    for (const auto& part : tracks_) {
        if (!has_ended(part->writer)) keep_latest(commands, part->writer);
        for (const point& reader : part->readers) {
            if (!has_ended(reader)) keep_latest(commands, reader);
        }
    }
}

failure_ptr dependency_tracker::taint_in(std::size_t begin, std::size_t end) const {
    for (const taint& spoilt : taints_) {
        if (spoilt.begin < end && begin < spoilt.end) return spoilt.cause;
    }
    return nullptr;
}

void dependency_tracker::set_taint(std::size_t begin, std::size_t end, const failure_ptr& problem) {
    std::vector<taint> kept;
    for (const taint& old : taints_) {
        if (old.begin < begin) kept.push_back({old.begin, std::min(old.end, begin), old.cause});
        if (old.end > end) kept.push_back({std::max(old.begin, end), old.end, old.cause});
    }
    if (problem && begin < end) kept.push_back({begin, end, problem});
    taints_.swap(kept);
}

}  // namespace cleat::detail
