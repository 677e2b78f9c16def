#pragma once

#include <unordered_set>

#include "check/model/waits.hpp"

namespace cleat::rules {

using namespace model;

/// The plan for event callbacks: which ones the rules want held back from the program.
class CallbackHolds {
public:
    bool empty() const { return held_.empty(); }
    bool holds(const Callback& callback) const { return held_.contains(&callback); }

    void hold(const Callback& callback) { held_.insert(&callback); }
    void release(const Callback& callback) {
        if (held_.erase(&callback) != 0) released_.emplace_back(&callback);
    }

    /// For the executor: those released since it last asked.
    std::vector<Ref<const Callback>> take_released() { return std::exchange(released_, {}); }

private:
    std::unordered_set<const Callback*> held_;
    std::vector<Ref<const Callback>> released_;
};

}  // namespace cleat::rules
