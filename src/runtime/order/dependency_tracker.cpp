#include "dependency_tracker.hpp"

namespace cleat::detail {
namespace {

// Enough for a few kernels between two transfers, and soon spent by a long loop.
constexpr int launches_marked_after_crossing = 8;

bool is_idle(const track& part) {
    return has_ended(part.writer) && std::all_of(part.readers.begin(), part.readers.end(), has_ended);
}

point* reader_on(track& part, const queue_state& queue) {
    for (point& reader : part.readers) {
        if (reader.queue.get() == &queue) return &reader;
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

void dependency_tracker::find_dependencies(track& own, mode use, const queue_state& queue,
                                           std::vector<point>& dependencies) const {
    bool crosses = false;
    const auto conflict_with = [&](const point& earlier) {
        if (!earlier.queue || earlier.queue.get() == &queue) return;
        crosses = true;
        if (!queue.follows(earlier)) keep_latest(dependencies, earlier);
    };
    for (const auto& part : tracks_) {
        if (!overlap(*part, own)) continue;
        conflict_with(part->writer);
        if (use == mode::read) continue;
        for (const point& reader : part->readers) conflict_with(reader);
    }

    const bool reads_again = crosses && use == mode::read && reader_on(own, queue);
    if (crosses && !reads_again) {
        own.crossing_credit = launches_marked_after_crossing;
    } else if (own.crossing_credit > 0) {
        --own.crossing_credit;
    }
}

void dependency_tracker::record(track& own, mode use, queue_state& queue, sequence number) {
    if (use == mode::read) {
        if (point* reader = reader_on(own, queue)) {
            reader->number = number;
        } else {
            std::erase_if(own.readers, has_ended);
            own.readers.push_back({queue.shared_from_this(), number});
        }
        return;
    }

    // Whatever conflicts with a track inside this one also conflicts with this write, which is later.
    for (const auto& part : tracks_) {
        if (part->begin < own.begin || part->end > own.end) continue;
        part->readers.clear();
        if (part.get() != &own) part->writer = {};
    }
    if (own.writer.queue.get() != &queue) own.writer.queue = queue.shared_from_this();
    own.writer.number = number;
}

void dependency_tracker::find_held(const track& own, mode use, const queue_state* queue,
                                   std::vector<point>& dependencies) const {
    if (held_accesses_ == 0) return;
    const auto conflict_with = [&](const std::vector<point>& commands) {
        for (const point& earlier : commands) {
            if (earlier.queue.get() != queue && is_held(earlier)) keep_latest(dependencies, earlier);
        }
    };
    for (const auto& part : tracks_) {
        if (!overlap(*part, own)) continue;
        conflict_with(part->held_writers);
        if (use != mode::read) conflict_with(part->held_readers);
    }
}

void dependency_tracker::record_held(track& own, mode use, const point& at) {
    std::vector<point>& commands = use == mode::read ? own.held_readers : own.held_writers;
    keep_latest(commands, at);
}

void dependency_tracker::release_held() {
    assert(held_accesses_ > 0);
    --held_accesses_;
    for (const auto& part : tracks_) {
        std::erase_if(part->held_writers, std::not_fn(is_held));
        std::erase_if(part->held_readers, std::not_fn(is_held));
    }
}

std::vector<std::shared_ptr<open_mapping>> dependency_tracker::mappings_against(const track& own,
                                                                                mode use) const {
    std::vector<std::shared_ptr<open_mapping>> found;
    for (const auto& part : tracks_) {
        for (const auto& [mapping, its_use] : part->mappings) {
            if ((its_use != mode::read || use != mode::read) && overlap(*part, own)) found.push_back(mapping);
        }
    }
    return found;
}

bool dependency_tracker::idle() const {
    return std::all_of(tracks_.begin(), tracks_.end(), [](const auto& part) { return is_idle(*part); });
}

bool dependency_tracker::precedes(const queue_state& queue) const {
    const auto is_followed = [&](const point& command) { return queue.follows(command); };
    return std::all_of(tracks_.begin(), tracks_.end(), [&](const auto& part) {
        return is_followed(part->writer) &&
               std::all_of(part->readers.begin(), part->readers.end(), is_followed);
    });
}

const point* dependency_tracker::last_if_only_on(const queue_state& queue) const {
    const track& whole = *tracks_.front();
    if (tracks_.size() != 1 || whole.writer.queue.get() != &queue || whole.readers.size() > 1) return nullptr;
    const point& last = whole.readers.empty() ? whole.writer : whole.readers.front();
    return last.queue.get() == &queue ? &last : nullptr;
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
