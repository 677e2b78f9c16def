#pragma once

#include <unordered_map>
#include <unordered_set>

#include "check/model/command.hpp"
#include "check/model/model.hpp"
#include "check/rules/findings.hpp"

namespace cleat::rules {

/// failed-call. Whether the program looked at a code cannot be seen, so a failure is taken as handled
/// where it is a known probe, or where another try at the same thing succeeds.
class Failures {
public:
    /// What a call tries to get done. Tries with equal goals are tries at the same thing.
    using Goal = std::uint64_t;
    static constexpr Goal no_goal = 0;
    static Goal goal_of_making(Type type) { return mix({1, static_cast<std::uint64_t>(type)}); }
    static Goal goal_of_building(const Program& program);

    Failures(Model& model, Findings& findings) : model_{model}, findings_{findings} {}

    void call_failed(const Caller& caller, std::int32_t code, Goal goal, std::string detail);
    void creation_failed(const Caller& caller, Type type, std::int32_t code, std::string detail);
    void enqueue_failed(const Caller& caller, const Command& command, std::int32_t code, std::string detail);
    void build_failed(const Caller& caller, const Program* program, std::int32_t code, std::string log);
    void command_failed(Event& event, std::int32_t status, Role role, SiteId site);

    void created(Type type);
    void enqueued(const Caller& caller, const Command& command);
    void built(const Program& program);
    /// The program has set a kernel argument, so its next launch is no retry of the last.
    void argument_set() { last_failed_kernel_ = 0; }

    /// Notes a call that cleat refused.
    void refused() { progress_since_failure_ = false; }
    /// Whether the program has started nothing since its last failed call.
    bool stopped_at_failure() const { return !progress_since_failure_; }

private:
    void reached(Goal goal);
    void report(const Caller& caller, Draft draft, Goal goal);
    Goal goal_of(const Caller& caller, const Command& command) const;

    Model& model_;
    Findings& findings_;
    std::unordered_map<Goal, std::vector<Standing>> open_tries_;
    std::unordered_set<Goal> built_;
    std::uint64_t last_failed_kernel_ = 0;
    Goal last_failed_launch_ = no_goal;
    bool progress_since_failure_ = true;
};

}  // namespace cleat::rules
