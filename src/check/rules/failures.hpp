#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "check/findings/findings.hpp"
#include "check/model/command.hpp"
#include "check/model/model.hpp"

namespace cleat::rules {

/// failed-call. Whether the program looked at a code cannot be seen, so a failure is taken as handled
/// where it is a known probe, or where another try at the same thing succeeds.
class Failures {
public:
    Failures(Model& model, Findings& findings) : model_{model}, findings_{findings} {}

    /// For a failure that no retry can excuse.
    void call_failed(const Caller& caller, std::int32_t code, std::string detail);
    void creation_failed(const Caller& caller, Type type, std::int32_t code, std::string detail);
    void enqueue_failed(const Caller& caller, const Command& command, std::int32_t code, std::string detail);
    void build_failed(const Caller& caller, const Ref<Program>& program, std::int32_t code, std::string log);
    void command_failed(Event& event, std::int32_t status, Role role, SiteId site);

    void created(Type type);
    void enqueued(const Caller& caller, const Command& command);
    void built(const Program& program);

    /// Notes a call that cleat refused.
    void refused() { stop_progress(); }
    /// Whether an enqueue has failed that a later one may excuse.
    bool awaits_enqueue() const;
    /// Whether the program has started nothing since its last failed call.
    bool stopped_at_failure() const { return !progress_since_failure_; }

private:
    /// A failure that a later success may excuse.
    struct Try {
        enum class At : std::uint8_t { creation, build, work_group, enqueue };
        At at{};
        std::uint64_t subject = 0;  ///< The type, the source's hash, the kernel's name or the call's.
        Ref<Program> program;
        LaunchShape shape;
        std::uint64_t commands_before = 0;
        RetractableFinding finding;
    };

    void stop_progress();
    RetractableFinding report(const Caller& caller, const Draft& draft);
    void report_try(const Caller& caller, Draft draft, Try attempt);
    void excuse(const std::function<bool(const Try&)>& is_excused);

    Model& model_;
    Findings& findings_;
    std::vector<Try> open_tries_;
    RetractableFinding last_excused_creation_;
    std::unordered_set<std::uint64_t> built_sources_;
    std::unordered_map<NameId, LaunchShape> last_launches_;
    bool progress_since_failure_ = true;
};

}  // namespace cleat::rules
