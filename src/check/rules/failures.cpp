#include "check/rules/failures.hpp"

#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#include <algorithm>

namespace cleat::rules {
namespace {

constexpr std::size_t most_open_tries = 4096;
/// How many commands later a repeat of a failed enqueue is still looked for.
constexpr std::uint64_t latest_retry = 64;

bool is_among(std::int32_t code, std::initializer_list<std::int32_t> codes) {
    return std::ranges::find(codes, code) != codes.end();
}

/// Codes that answer a question about what the platform offers.
bool answers_probe(std::int32_t code) {
    return is_among(code, {CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, CL_PROFILING_INFO_NOT_AVAILABLE,
                           CL_KERNEL_ARG_INFO_NOT_AVAILABLE, CL_INVALID_QUEUE_PROPERTIES,
                           CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_DEVICE_PARTITION_FAILED});
}

bool is_shortage(std::int32_t code) {
    return is_among(code, {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY});
}

bool is_about_work_groups(std::int32_t code) {
    return is_among(code, {CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES});
}

Draft failure(const Caller& caller, std::int32_t code, std::string detail) {
    return {Fault::failed_call, {{Role::called, caller.site}}, {}, {code}, std::move(detail)};
}

/// Programs fall back from shared memory to buffers.
std::uint64_t kind_of(Type type) {
    return static_cast<std::uint64_t>(type == Type::allocation ? Type::memory : type);
}

/// A tuner varies the work-group size; a loop whose last chunk doesn't fit keeps it.
bool is_other_try(const LaunchShape& a, const LaunchShape& b) {
    return a.group != b.group && (a.site == b.site || a.range == b.range);
}

}  // namespace

void Failures::stop_progress() {
    // Launches that came before must not count as coming after.
    model_.objects.write_back_all();
    progress_since_failure_ = false;
}

bool Failures::awaits_enqueue() const {
    return std::ranges::any_of(open_tries_, [](const Try& attempt) {
        return attempt.at == Try::At::work_group || attempt.at == Try::At::enqueue;
    });
}

RetractableFinding Failures::report(const Caller& caller, const Draft& draft) {
    const auto code = static_cast<std::int32_t>(draft.numbers[0]);
    stop_progress();
    if (answers_probe(code) || caller.at_fault) return {};
    if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && model_.cancelled_work) return {};

    if (is_among(code, {CL_INVALID_MEM_OBJECT, CL_INVALID_KERNEL, CL_INVALID_KERNEL_ARGS,
                        CL_INVALID_COMMAND_QUEUE, CL_INVALID_PROGRAM_EXECUTABLE})) {
        // The program went on with what it failed to make, so those failures were not handled.
        open_tries_.clear();
        std::exchange(last_excused_creation_, {}).reinstate();
    }
    return findings_.report(draft);
}

void Failures::report_try(const Caller& caller, Draft draft, Try attempt) {
    draft.tentative = true;
    attempt.finding = report(caller, draft);
    attempt.commands_before = model_.commands;
    if (open_tries_.size() == most_open_tries) open_tries_.erase(open_tries_.begin());
    if (attempt.finding) open_tries_.push_back(std::move(attempt));
}

void Failures::excuse(const std::function<bool(const Try&)>& is_excused) {
    std::erase_if(open_tries_, [&](Try& attempt) {
        if (!is_excused(attempt)) return false;
        if (attempt.at == Try::At::creation) last_excused_creation_ = attempt.finding;
        attempt.finding.withdraw();
        return true;
    });
}

void Failures::call_failed(const Caller& caller, std::int32_t code, std::string detail) {
    report(caller, failure(caller, code, std::move(detail)));
}

void Failures::creation_failed(const Caller& caller, Type type, std::int32_t code, std::string detail) {
    // This is how a driver says that it has no images, pipes, IL or sub-devices of this kind.
    const bool unsupported =
        code == CL_INVALID_OPERATION ||
        (type == Type::device && is_among(code, {CL_INVALID_VALUE, CL_INVALID_DEVICE_PARTITION_COUNT}));
    const bool may_fall_back =
        code == CL_SUCCESS || is_shortage(code) || (code == CL_INVALID_VALUE && type == Type::queue) ||
        is_among(code, {CL_INVALID_BUFFER_SIZE, CL_INVALID_IMAGE_SIZE, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                        CL_INVALID_BINARY, CL_INVALID_KERNEL_NAME, CL_INVALID_PROPERTY,
                        CL_DEVICE_NOT_AVAILABLE, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR});
    if (unsupported) {
        stop_progress();
    } else if (may_fall_back) {
        report_try(caller, failure(caller, code, std::move(detail)), {Try::At::creation, kind_of(type)});
    } else {
        call_failed(caller, code, std::move(detail));
    }
}

void Failures::created(Type type) {
    progress_since_failure_ = true;
    if (open_tries_.empty()) return;
    excuse([&](const Try& attempt) {
        return attempt.at == Try::At::creation && attempt.subject == kind_of(type);
    });
}

void Failures::enqueue_failed(const Caller& caller, const Command& command, std::int32_t code,
                              std::string detail) {
    Draft draft = failure(caller, code, std::move(detail));
    const Kernel* kernel = command.kernel.get();
    if (kernel) draft.subject = " for " + findings_.kernel_noun(kernel->name);

    if (kernel && is_about_work_groups(code)) {
        const LaunchShape shape{caller.site, command.request.range_hash, command.request.group_hash};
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

void Failures::enqueued(const Caller& caller, const Command& command) {
    if (command.is_work() && !command.request.blocking) progress_since_failure_ = true;
    Kernel* kernel = command.kernel.get();
    const LaunchShape shape{caller.site, command.request.range_hash, command.request.group_hash};
    const bool is_new_shape = kernel && std::exchange(kernel->last_launch, shape) != shape;
    if (is_new_shape) last_launches_[kernel->name] = shape;
    if (open_tries_.empty() ||
        (!is_new_shape && open_tries_.back().commands_before + latest_retry < model_.commands))
        return;

    excuse([&](const Try& attempt) {
        if (attempt.at == Try::At::enqueue)
            return attempt.subject == findings_.journal().at<protocol::Site>(caller.site).call;
        if (attempt.at != Try::At::work_group || !kernel || attempt.subject != kernel->name) return false;
        // The same kernel again at once from elsewhere is a fallback, perhaps over a padded range.
        const bool falls_back =
            attempt.commands_before + 1 == model_.commands && attempt.shape.site != shape.site;
        return falls_back || attempt.shape == shape || is_other_try(attempt.shape, shape);
    });
}

void Failures::build_failed(const Caller& caller, const Ref<Program>& program, std::int32_t code,
                            std::string log) {
    const bool another_try_may_work =
        program && is_among(code, {CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_BINARY,
                                   CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS});
    if (!another_try_may_work) {
        call_failed(caller, code, std::move(log));
    } else if (!built_sources_.contains(program->source_hash)) {
        report_try(caller, failure(caller, code, std::move(log)),
                   {Try::At::build, program->source_hash, program});
    }
}

void Failures::built(const Program& program) {
    built_sources_.insert(program.source_hash);
    // A program that was dropped unused for this one was a probe, a variant or a stale binary.
    excuse([&](const Try& attempt) {
        return attempt.at == Try::At::build &&
               (attempt.subject == program.source_hash || attempt.program->references <= 0 ||
                attempt.program->source == Program::Source::binary);
    });
}

void Failures::command_failed(Event& event, std::int32_t status, Role role, SiteId site) {
    if (model_.cancelled_work || event.user_event || !event.position ||
        std::exchange(event.failure_reported, true))
        return;
    findings_.report({Fault::failed_command,
                      {findings_.command(Role::enqueued, event.position.at), {role, site}},
                      {},
                      {status}});
}

}  // namespace cleat::rules
