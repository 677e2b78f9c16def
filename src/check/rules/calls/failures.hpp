#pragma once

#include <CL/cl_ext.h>
#include <CL/cl_gl.h>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// failed-call. Whether the program looked at a code cannot be seen, so a failure is taken as handled
/// where it is a known probe, or where another try at the same thing succeeds. A probe still counts if
/// the program gives up right after it.
class Failures : public Rule {
public:
    using Rule::Rule;

    void on(const CallFailed& e) { report(e.caller, failure(e.caller, e.code, e.cause)); }
    void on(const ProbeFailed& e) { suspect_as_cause(failure(e.caller, e.code, e.cause)); }
    void on(const GoingOn& /*event*/) { likely_cause_.withdraw(); }

    void on(const CreationFailed& e) {
        const auto& [caller, type, code, cause] = e;
        // This is how a driver says that it has no images, pipes, IL or sub-devices of this kind.
        const bool unsupported =
            code == CL_INVALID_OPERATION ||
            (type == Type::device && is_among(code, {CL_INVALID_VALUE, CL_INVALID_DEVICE_PARTITION_COUNT}));
        const bool may_fall_back =
            code == CL_SUCCESS || is_shortage(code) || (code == CL_INVALID_VALUE && type == Type::queue) ||
            is_among(code, {CL_INVALID_BUFFER_SIZE, CL_INVALID_IMAGE_SIZE, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                            CL_INVALID_BINARY, CL_INVALID_KERNEL_NAME, CL_INVALID_PROPERTY,
                            CL_DEVICE_NOT_AVAILABLE, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR});
        if (unsupported) return suspect_as_cause(failure(caller, code, cause));
        if (may_fall_back && !cause.is_no_probe) {
            report_try(caller, failure(caller, code, cause), {Try::At::creation, kind_of(type)});
        } else {
            report(caller, failure(caller, code, cause));
        }
    }

    void on(const Created& e) {
        if (open_tries_.empty() || e.object.type == Type::event) return;
        excuse([&](const Try& attempt) {
            return attempt.at == Try::At::creation && attempt.subject == kind_of(e.object.type);
        });
    }

    void on(const EnqueueFailed& e) {
        const auto& [caller, command, code, cause] = e;
        Draft draft = failure(caller, code, cause);
        const Kernel* kernel = command.kernel.get();
        if (kernel) draft.subject = " for " + findings_.kernel_noun(kernel->name);

        if (kernel && is_about_work_groups(code)) {
            const Shape shape{caller.site, command.request.range_hash, command.request.group_hash};
            const auto last = last_launches_.find(kernel->name);
            if (last != last_launches_.end() && is_other_try(last->second, shape)) return;
            report_try(caller, std::move(draft), {Try::At::work_group, kernel->name, nullptr, shape});
        } else if (is_shortage(code)) {
            report_try(caller, std::move(draft),
                       {Try::At::enqueue, findings_.journal().at<protocol::Site>(caller.site).call});
        } else {
            report(caller, draft);
        }
    }

    void on(const Enqueued& e) {
        const Kernel* kernel = e.command.kernel.get();
        const Shape shape{e.caller.site, e.command.request.range_hash, e.command.request.group_hash};
        const bool is_new_shape = kernel && std::exchange(kernel->notes.of<Shape>(), shape) != shape;
        if (is_new_shape) last_launches_[kernel->name] = shape;
        if (open_tries_.empty() ||
            (!is_new_shape && open_tries_.back().commands_before + latest_retry < model_.commands))
            return;

        excuse([&](const Try& attempt) {
            if (attempt.at == Try::At::enqueue)
                return attempt.subject == findings_.journal().at<protocol::Site>(e.caller.site).call;
            if (attempt.at != Try::At::work_group || !kernel || attempt.subject != kernel->name) return false;
            // The same kernel again at once from elsewhere is a fallback, perhaps over a padded range.
            const bool falls_back =
                attempt.commands_before + 1 == model_.commands && attempt.shape.site != shape.site;
            return falls_back || attempt.shape == shape || is_other_try(attempt.shape, shape);
        });
    }

    /// Any launch may be the retry that excuses a failed one.
    SkipUntil may_skip(const Repeat& /*repeat*/) const {
        return SkipUntil::only_if(!likely_cause_ && std::ranges::none_of(open_tries_, [](const Try& attempt) {
            return attempt.at == Try::At::work_group || attempt.at == Try::At::enqueue;
        }));
    }

    void on(const BuildFailed& e) {
        const bool another_try_may_work =
            e.program &&
            is_among(e.code, {CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_BINARY,
                              CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS});
        if (!another_try_may_work) {
            report(e.caller, failure(e.caller, e.code, e.cause));
        } else if (!built_sources_.contains(e.program->source_hash)) {
            report_try(e.caller, failure(e.caller, e.code, e.cause),
                       {Try::At::build, e.program->source_hash, e.program});
        }
    }

    void on(const Built& e) {
        built_sources_.insert(e.program.source_hash);
        // A program that was dropped unused for this one was a probe, a variant or a stale binary.
        excuse([&](const Try& attempt) {
            return attempt.at == Try::At::build &&
                   (attempt.subject == e.program.source_hash || attempt.program->references <= 0 ||
                    attempt.program->source == Program::Source::binary ||
                    differ_by_prelude(*attempt.program, e.program));
        });
    }

    void on(const CommandFailed& e) {
        const Event& event = e.event;
        if (model_.cancelled_work || event.user_event || !event.position ||
            std::exchange(event.notes.of<Failure>().reported, true))
            return;
        findings_.report({Fault::failed_command,
                          {findings_.command(Role::enqueued, event.position.at),
                           {e.polled ? Role::polled : Role::callback_set, e.site}},
                          {},
                          {e.status}});
    }

private:
    struct Shape {
        SiteId site = 0;
        std::uint64_t range = 0;  ///< A hash of the global size.
        std::uint64_t group = 0;  ///< A hash of the local size.
        bool operator==(const Shape&) const = default;
    };
    struct Failure {
        bool reported = false;
    };
    /// A failure that a later success may excuse.
    struct Try {
        enum class At : std::uint8_t { creation, build, work_group, enqueue };
        At at{};
        std::uint64_t subject = 0;  ///< The type, the source's hash, the kernel's name or the call's.
        Ref<const Program> program;
        Shape shape;
        std::uint64_t commands_before = 0;
        RetractableFinding finding;
    };

    static constexpr std::size_t most_open_tries = 4096;
    /// How many commands later a repeat of a failed enqueue is still looked for.
    static constexpr std::uint64_t latest_retry = 64;

    static bool is_among(std::int32_t code, std::initializer_list<std::int32_t> codes) {
        return std::ranges::find(codes, code) != codes.end();
    }

    /// Codes that answer a question about what the platform offers.
    static bool answers_probe(std::int32_t code) {
        return is_among(code,
                        {CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, CL_PROFILING_INFO_NOT_AVAILABLE,
                         CL_KERNEL_ARG_INFO_NOT_AVAILABLE, CL_INVALID_QUEUE_PROPERTIES,
                         CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_DEVICE_PARTITION_FAILED});
    }

    static bool is_shortage(std::int32_t code) {
        return is_among(code, {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY});
    }

    static bool is_about_work_groups(std::int32_t code) {
        return is_among(code, {CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES});
    }

    static Draft failure(const Caller& caller, std::int32_t code, const Cause& cause) {
        Draft draft{Fault::failed_call, {{Role::called, caller.site}}, {}, {code}, cause.detail};
        draft.note = cause.condition;
        draft.fix = cause.fix;
        for (const Cause::Clue& clue : cause.clues)
            draft.parts.push_back(
                {clue.sets_argument ? Role::argument_set : Role::created, clue.site, clue.label});
        return draft;
    }

    void suspect_as_cause(Draft draft) {
        // A program that has done its work and then asks about its devices fails for some other reason.
        const std::string_view call = findings_.journal().call_at(draft.parts.front().site);
        if (model_.commands > 0 && (call.starts_with("clGetDevice") || call.starts_with("clGetPlatform")))
            return;
        draft.fault = Fault::likely_cause;
        draft.holds = Holds::if_failed;
        likely_cause_.withdraw();
        likely_cause_ = findings_.report(draft);
    }

    /// Programs fall back from shared memory to buffers.
    static std::uint64_t kind_of(Type type) {
        return static_cast<std::uint64_t>(type == Type::allocation ? Type::memory : type);
    }

    /// A tuner varies the work-group size; a loop whose last chunk doesn't fit keeps it.
    static bool is_other_try(const Shape& a, const Shape& b) {
        return a.group != b.group && (a.site == b.site || a.range == b.range);
    }

    /// Whether the two end alike, from the start of a kernel on.
    static bool differ_by_prelude(const Program& a, const Program& b) {
        const auto [in_a, in_b] = std::mismatch(a.source_ending.rbegin(), a.source_ending.rend(),
                                                b.source_ending.rbegin(), b.source_ending.rend());
        const auto common = static_cast<std::size_t>(in_a - a.source_ending.rbegin());
        const std::string_view shared =
            std::string_view{a.source_ending}.substr(a.source_ending.size() - common);
        return common == Program::kept_source_bytes || shared.find("kernel") != shared.npos;
    }

    RetractableFinding report(const Caller& caller, const Draft& draft) {
        const auto code = static_cast<std::int32_t>(draft.numbers[0]);
        if (caller.plan.explained) return {};
        if (answers_probe(code)) {
            suspect_as_cause(draft);
            return {};
        }
        if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && model_.cancelled_work) return {};

        if (is_among(code, {CL_INVALID_MEM_OBJECT, CL_INVALID_KERNEL, CL_INVALID_KERNEL_ARGS,
                            CL_INVALID_COMMAND_QUEUE, CL_INVALID_PROGRAM_EXECUTABLE})) {
            // The program went on with what it failed to make, so those failures were not handled.
            open_tries_.clear();
            std::exchange(last_excused_creation_, {}).reinstate();
        }
        return findings_.report(draft);
    }

    void report_try(const Caller& caller, Draft draft, Try attempt) {
        draft.tentative = true;
        attempt.finding = report(caller, draft);
        attempt.commands_before = model_.commands;
        if (open_tries_.size() == most_open_tries) open_tries_.erase(open_tries_.begin());
        if (attempt.finding) open_tries_.push_back(std::move(attempt));
    }

    void excuse(const std::function<bool(const Try&)>& is_excused) {
        std::erase_if(open_tries_, [&](Try& attempt) {
            if (!is_excused(attempt)) return false;
            if (attempt.at == Try::At::creation) last_excused_creation_ = attempt.finding;
            attempt.finding.withdraw();
            return true;
        });
    }

    std::vector<Try> open_tries_;
    RetractableFinding last_excused_creation_;
    RetractableFinding likely_cause_;
    std::unordered_set<std::uint64_t> built_sources_;
    std::unordered_map<NameId, Shape> last_launches_;
};

}  // namespace cleat::rules
