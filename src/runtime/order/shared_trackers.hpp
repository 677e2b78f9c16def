#pragma once

#include "dependency_tracker.hpp"

#include <unordered_map>

namespace cleat::detail {

/// Gives a raw object that is also known outside one order, however often it is wrapped.
/// The engine's lock guards it.
class shared_trackers {
public:
    /// `own` is the tracker of an object whose handle is going out, or null for one that is coming in.
    std::shared_ptr<dependency_tracker> tracker_of(const void* allocation,
                                                   std::shared_ptr<dependency_tracker> own) {
        if (trackers_.size() >= next_sweep_) {
            std::erase_if(trackers_, [](const auto& entry) {
                return entry.second.use_count() == 1 && entry.second->idle();
            });
            next_sweep_ = 2 * trackers_.size() + 16;
        }
        std::shared_ptr<dependency_tracker>& known = trackers_[allocation];
        if (own) {
            known = std::move(own);
        } else if (!known) {
            known = std::make_shared<dependency_tracker>();
        } else if (known.use_count() == 1) {
            // The handle may name a new object by now. Waiting for the old one's commands does no harm.
            known->set_taint(0, SIZE_MAX, nullptr);
        }
        return known;
    }

    void clear() { trackers_.clear(); }

private:
    std::unordered_map<const void*, std::shared_ptr<dependency_tracker>> trackers_;
    std::size_t next_sweep_ = 0;
};

}  // namespace cleat::detail
