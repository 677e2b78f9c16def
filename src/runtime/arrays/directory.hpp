#pragma once

#include "host_copy.hpp"
#include "replica.hpp"

namespace cleat::detail {

/// Where some elements are valid, or will be once the commands given so far have ended.
///
/// Data passes between devices only through the host, and the host keeps it. So elements are either on one
/// device alone, or on the host and any number of devices.
struct whereabouts {
    std::shared_ptr<host_copy> host;
    std::vector<replica*> replicas;

    bool is_in(const replica& place) const { return std::ranges::count(replicas, &place) > 0; }
    replica* replica_on(const engine* core) const {
        const auto found = std::ranges::find(replicas, core, [](const replica* one) { return &one->core(); });
        return found == replicas.end() ? nullptr : *found;
    }

    friend bool operator==(const whereabouts&, const whereabouts&) = default;
};

/// Divides an array into *segments* of equal whereabouts.
///
/// What two commands have written stays in two segments until the host has it, since one of them may yet be
/// cancelled. Changing it needs the transit_lock. Reading needs that or reading_lock().
class directory {
public:
    explicit directory(std::size_t size);

    /// Calls `visit(stretch, whereabouts)` for each segment's share of `part`, which must not be empty.
    template <class Visit>
    void for_each(stretch part, const Visit& visit) const {
        for (auto next = segments_.upper_bound(part.begin);; ++next) {
            visit(part.within({next->second.begin, next->first}), next->second.places);
            if (next->first >= part.end) return;
        }
    }

    bool is_all_in(stretch part, const replica& place) const {
        bool all = true;
        for_each(part, [&](stretch, const whereabouts& places) { all = all && places.is_in(place); });
        return all;
    }

    /// Whether a write there would change nothing here.
    bool is_one_segment_only_in(stretch part, const replica& place) const {
        const auto& [end, found] = *segments_.upper_bound(part.begin);
        return stretch{found.begin, end} == part && !found.places.host && found.places.replicas.size() == 1 &&
               found.places.replicas.front() == &place;
    }

    void change(stretch part, const std::function<void(whereabouts&)>& edit);
    /// Makes it one segment, and returns the whereabouts that it has replaced.
    std::vector<whereabouts> overwrite(stretch part, whereabouts places);

    /// It comes after all other locks, so a scheduler can take it under its own.
    std::unique_lock<std::mutex> reading_lock() const { return std::unique_lock{mutex_}; }

private:
    struct segment {
        std::size_t begin;
        whereabouts places;
    };
    using segments = std::map<std::size_t, segment>;

    /// Returns the segment that begins there, or the end.
    segments::iterator cut_at(std::size_t element);
    void join_around(stretch part);

    mutable std::mutex mutex_;
    /// By their ends.
    segments segments_;
};

}  // namespace cleat::detail
