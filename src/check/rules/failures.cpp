#include "check/rules/failures.hpp"

#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#include <algorithm>

namespace cleat::rules {
namespace {

constexpr Failures::Goal goal_of_loading_binary = 2;
constexpr std::size_t most_open_tries = 10'000;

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

}  // namespace

Failures::Goal Failures::goal_of_building(const Program& program) {
    return program.source == Program::Source::binary ? goal_of_loading_binary : mix({3, program.source_hash});
}

Failures::Goal Failures::goal_of(const Caller& caller, const Command& command) const {
    if (command.kernel) return mix({4, command.kernel->name, command.request.range_hash});
    return mix({5, address_of(findings_.journal().call_at(caller.site).data())});
}

void Failures::report(const Caller& caller, Draft draft, Goal goal) {
    const auto code = static_cast<std::int32_t>(draft.numbers[0]);
    progress_since_failure_ = false;
    if (answers_probe(code) || caller.at_fault) return;
    if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && model_.cancelled_work) return;

    draft.tentative = goal != no_goal;
    const Standing finding = findings_.report(draft);
    if (goal != no_goal) {
        auto& tries = open_tries_[goal];
        if (tries.size() < most_open_tries) tries.push_back(finding);
    } else if (is_among(code, {CL_INVALID_MEM_OBJECT, CL_INVALID_KERNEL_ARGS, CL_INVALID_COMMAND_QUEUE,
                               CL_INVALID_PROGRAM_EXECUTABLE})) {
        // The program went on with what it failed to make, so those failures were not handled.
        open_tries_.clear();
    }
}

void Failures::reached(Goal goal) {
    if (auto tries = open_tries_.extract(goal)) std::ranges::for_each(tries.mapped(), &Standing::withdraw);
}

void Failures::call_failed(const Caller& caller, std::int32_t code, Goal goal, std::string detail) {
    report(caller, failure(caller, code, std::move(detail)), goal);
}

void Failures::creation_failed(const Caller& caller, Type type, std::int32_t code, std::string detail) {
    if (type == Type::program && is_among(code, {CL_INVALID_BINARY, CL_INVALID_OPERATION})) {
        call_failed(caller, code, goal_of_loading_binary, std::move(detail));
        return;
    }
    if (type == Type::device && is_among(code, {CL_INVALID_VALUE, CL_INVALID_DEVICE_PARTITION_COUNT})) return;
    const bool may_fall_back =
        code == CL_SUCCESS || is_shortage(code) ||
        is_among(code, {CL_INVALID_BUFFER_SIZE, CL_INVALID_IMAGE_SIZE, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                        CL_INVALID_OPERATION, CL_INVALID_PROPERTY, CL_DEVICE_NOT_AVAILABLE,
                        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR}) ||
        (code == CL_INVALID_VALUE && type == Type::queue);
    // Programs fall back from shared memory to buffers.
    const Goal goal = goal_of_making(type == Type::allocation ? Type::memory : type);
    call_failed(caller, code, may_fall_back ? goal : no_goal, std::move(detail));
}

void Failures::created(Type type) {
    progress_since_failure_ = true;
    if (!open_tries_.empty()) reached(goal_of_making(type == Type::allocation ? Type::memory : type));
}

void Failures::enqueue_failed(const Caller& caller, const Command& command, std::int32_t code,
                              std::string detail) {
    Draft draft = failure(caller, code, std::move(detail));
    const Kernel* kernel = command.kernel.get();
    const bool may_be_tuning = kernel && is_about_work_groups(code);
    if (may_be_tuning && kernel->last_range == command.request.range_hash) return;

    const Goal goal = may_be_tuning || is_shortage(code) ? goal_of(caller, command) : no_goal;
    if (kernel) draft.subject = " for " + findings_.kernel_noun(kernel->name);
    last_failed_kernel_ = may_be_tuning ? kernel->serial : 0;
    last_failed_launch_ = goal;
    report(caller, std::move(draft), goal);
}

void Failures::enqueued(const Caller& caller, const Command& command) {
    if (command.is_work() && !command.request.blocking) progress_since_failure_ = true;
    if (command.kernel) command.kernel->last_range = command.request.range_hash;
    if (open_tries_.empty()) return;
    reached(goal_of(caller, command));
    // The same launch again at once, perhaps over a padded range.
    const std::uint64_t failed = std::exchange(last_failed_kernel_, 0);
    if (command.kernel && command.kernel->serial == failed) reached(last_failed_launch_);
}

void Failures::build_failed(const Caller& caller, const Program* program, std::int32_t code,
                            std::string log) {
    const bool another_try_may_work =
        program && is_among(code, {CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_BINARY,
                                   CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS});
    const Goal goal = another_try_may_work ? goal_of_building(*program) : no_goal;
    if (!built_.contains(goal)) call_failed(caller, code, goal, std::move(log));
}

void Failures::built(const Program& program) {
    reached(goal_of_loading_binary);
    if (program.source == Program::Source::binary) return;
    const Goal goal = goal_of_building(program);
    reached(goal);
    built_.insert(goal);
}

void Failures::command_failed(Event& event, std::int32_t status, Role role, SiteId site) {
    if (model_.cancelled_work || event.gate || !event.position || std::exchange(event.failure_reported, true))
        return;
    findings_.report({Fault::failed_command,
                      {findings_.command(Role::enqueued, event.position.at), {role, site}},
                      {},
                      {status}});
}

}  // namespace cleat::rules
