#pragma once

#include "check/track/commands.hpp"

namespace cleat::rules {

/// The only writer of one process's model. It takes the records of calls, and tells the rules of each change.
/// It never calls OpenCL.
class Tracker {
public:
    Tracker(Model& model, Listener& rules)
        : handles{model, rules},
          progress{model, rules},
          lifetimes{model, rules, handles, progress},
          kernels{model, rules, handles},
          commands{model, rules, handles, progress, lifetimes, kernels},
          model_{model},
          rules_{rules} {}

    const Model& model() const { return model_; }

    /// For an event that changes nothing.
    template <class News>
    void tell(const News& event) {
        rules_.on(event);
    }

    /// For one of the events about failures.
    template <class Failure>
    void failed(const Failure& failure) {
        refused();
        model_.follows_failure = true;
        rules_.on(failure);
    }
    void probe_failed(const ProbeFailed& failure) {
        model_.objects.write_back_all();
        model_.follows_failure = true;
        rules_.on(failure);
    }
    /// A call begins after a failure.
    void going_on(std::string_view call) {
        for (const std::string_view cleans : {"Release", "Free", "Finish", "Flush", "Unmap", "Unload"}) {
            if (call.find(cleans) != call.npos) return;
        }
        model_.follows_failure = false;
        rules_.on(GoingOn{});
    }
    /// cleat has refused a call.
    void refused() {
        // Launches that came before must not count as coming after.
        model_.objects.write_back_all();
        model_.stopped_at_failure = true;
    }

    static void change_queue_properties(Queue& queue, std::optional<bool> profiling,
                                        std::optional<bool> in_order) {
        queue.write_back();
        if (profiling) queue.profiling = *profiling;
        if (profiling) queue.profiling_added = false;
        if (in_order) queue.order.set_in_order(*in_order);
    }

    /// Objects may come from the parent of a fork.
    void forked() { model_.has_blind_spot = true; }

    /// Checking has stopped, and the program needs the memory.
    void shrink() {
        model_.objects.drop_data_objects();
        rules_.on(SightLost{});
    }

    /// Tells whether the exit was judged. A program that bails out has had no chance to clean up, so what it
    /// still holds says nothing.
    bool exiting(int status, bool is_abrupt = false) {
        model_.objects.write_back_all();
        if (status != 0 && model_.stopped_at_failure) return false;
        rules_.on(Exiting{is_abrupt});
        return true;
    }

    HandleTracker handles;
    ProgressTracker progress;
    LifetimeTracker lifetimes;
    KernelTracker kernels;
    CommandTracker commands;

private:
    Model& model_;
    Listener& rules_;
};

}  // namespace cleat::rules
