#pragma once

#include "check/model/model.hpp"

namespace cleat::rules {

using namespace model;

/// Tells whether any of some commands may still be running.
class LatestCommands {
public:
    explicit LatestCommands(const Model& model) : model_{model} {}

    void add(const Position& command) {
        if (latest_.size() >= prune_at_) {
            std::erase_if(latest_, [&](const Point& old) { return command.follows(old) || is_over(old); });
            prune_at_ = 2 * latest_.size();
        }
        latest_.push_back(command.at);
    }

    bool any_pending() {
        while (!latest_.empty() && is_over(latest_.back())) latest_.pop_back();
        return !latest_.empty();
    }

private:
    bool is_over(const Point& command) const { return model_.has_finished(command) || is_aborted(command); }

    const Model& model_;
    std::vector<Point> latest_;
    std::size_t prune_at_ = 0;
};

}  // namespace cleat::rules
