#include "check/twins/rehearsal.hpp"

namespace cleat::intercept {
namespace {

constexpr std::size_t most_copied_bytes = 256 << 20;

cl_mem buffer_of(const kernels::Argument& argument) { return reinterpret_cast<cl_mem>(argument.integer); }

/// Two buffers with the same bytes, which their copies would not share.
bool overlap(const kernels::Argument& a, const kernels::Argument& b) {
    return a.storage == b.storage && a.serial != b.serial && a.start < b.start + b.bounds.high &&
           b.start < a.start + a.bounds.high;
}

}  // namespace

std::optional<Rehearsal> Rehearsal::of(const twin::Plan& plan, const kernels::Launch& launch,
                                       const GivenSettings& given, const model::Command& command) {
    if (plan.has_other_effects || plan.has_assembly || !command.queue || !command.queue->order.in_order())
        return std::nullopt;
    Rehearsal rehearsal;
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < plan.parameters; ++index) {
        const kernels::Argument& argument = launch.arguments[index];
        if (plan.objects[index].kind != twin::Object::Kind::global || !plan.objects[index].may_write ||
            argument.is_null)
            continue;
        if (argument.storage == 0 || given.arguments[index].setter ||
            std::ranges::any_of(launch.arguments,
                                [&](const auto& other) { return overlap(argument, other); }))
            return std::nullopt;
        if (rehearsal.written_.emplace(buffer_of(argument), argument.bounds.high).second)
            bytes += argument.bounds.high;
    }
    if (bytes > most_copied_bytes) return std::nullopt;
    rehearsal.queue_ = static_cast<cl_command_queue>(const_cast<void*>(command.request.queue));
    for (const model::Handle event : command.request.wait_list)
        rehearsal.wait_list_.push_back(static_cast<cl_event>(const_cast<void*>(event)));
    return rehearsal;
}

std::string Rehearsal::run(Twin& twin, const std::vector<bool>& sites, GivenSettings given,
                           const kernels::Launch& launch, const HiddenArguments& hidden) const {
    std::vector<cl_mem> copies;
    bool has_all = true;
    for (const auto& [buffer, bytes] : written_) {
        cl_mem copy = clCreateBuffer(twin.context(), CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
        if (copy) copies.push_back(copy);
        has_all = copy && clEnqueueCopyBuffer(queue_, buffer, copy, 0, 0, bytes, wait_list_.size(),
                                              wait_list_.empty() ? nullptr : wait_list_.data(),
                                              nullptr) == CL_SUCCESS;
        if (!has_all) break;
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            if (twin.plan().objects[index].is_pointer() && buffer_of(launch.arguments[index]) == buffer)
                std::memcpy(given.arguments[index].bytes.data(), &copy, sizeof(cl_mem));
        }
    }
    const auto launch_twin = [&](cl_kernel kernel) { return enqueue(kernel, launch.geometry); };
    std::string failure = has_all ? twin.launch(sites, given, launch, hidden, launch_twin)
                                  : "the device had no memory for copies of its buffers";
    for (cl_mem copy : copies) clReleaseMemObject(copy);
    return failure;
}

cl_int Rehearsal::enqueue(cl_kernel twin, const kernels::Geometry& range) const {
    std::array<std::size_t, 3> offset{}, global{}, local{};
    std::ranges::copy(range.offset, offset.begin());
    std::ranges::copy(range.global, global.begin());
    std::ranges::copy(range.local, local.begin());
    return clEnqueueNDRangeKernel(queue_, twin, range.dimensions, offset.data(), global.data(),
                                  local[0] != 0 ? local.data() : nullptr, wait_list_.size(),
                                  wait_list_.empty() ? nullptr : wait_list_.data(), nullptr);
}

}  // namespace cleat::intercept
