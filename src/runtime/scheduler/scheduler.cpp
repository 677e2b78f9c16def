#include <cleat/scheduler.hpp>

#include "batch_state.hpp"
#include "runtime/devices/driver.hpp"
#include "runtime/devices/operating_system.hpp"

#include <algorithm>

namespace cleat {
namespace detail {

struct prepared_values {
    struct entry {
        std::shared_ptr<void> value;
        std::exception_ptr failure;
        bool device_failed = false;
        /// Set if the failure is that of a build.
        std::optional<error> build_error{};
    };

    std::uint64_t pool_identity = 0;
    std::vector<entry> entries;
    std::vector<left_out_device> left_out;
};

void* prepared_value(const handle<prepared_values>& values, const worker& on, site where) {
    const prepared_values& prepared = *require(values, "per_device value", where);
    const worker_state& place = *require(on, "worker", where);
    if (place.pool_identity != prepared.pool_identity) {
        refuse("the value was prepared by another scheduler", where);
    }
    const prepared_values::entry& entry = prepared.entries[place.index];
    if (entry.build_error) throw scheduling::left_out_error{*entry.build_error};
    if (entry.failure) std::rethrow_exception(entry.failure);
    return entry.value.get();
}

std::vector<left_out_device> left_out_of(const handle<prepared_values>& values, site where) {
    return require(values, "per_device value", where)->left_out;
}

scheduler_state::~scheduler_state() {
    if (operating_system::other_threads_are_gone()) {
        // No batch could end, so all is left as it is.
        new (std::nothrow) auto(shared);  // NOLINT(bugprone-unused-raii)
        return;
    }
    std::unique_lock held{shared->mutex};
    for (const auto& unfinished : shared->batches) unfinished->cancel("the scheduler was destroyed", {});
    shared->batch_left.wait(held, [this] { return shared->batches.empty(); });
    held.unlock();
    shared->devices->close();
    shared->dispatcher->stop();
}

namespace scheduling {
namespace {

[[noreturn]] void throw_none_works(const device_pool& devices,
                                   const std::vector<std::exception_ptr>& failures, site where) {
    std::string message = "none of the scheduler's devices works";
    for (std::size_t index = 0; index < failures.size(); ++index) {
        message += "; " + devices.members[index].name + " failed with: " + message_of(failures[index]);
    }
    throw error(errc::no_device, message, where);
}

std::optional<error> as_build_error(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const error& problem) {
        return problem.kind() == errc::build ? std::optional{problem} : std::nullopt;
    } catch (...) {
        return std::nullopt;
    }
}

/// A program that no device can build has a mistake in it, and so has a function that throws anything else.
void require_one_value(const prepared_values& prepared, const device_pool& devices, site where) {
    const bool none_works =
        std::ranges::all_of(prepared.entries, [](const auto& entry) { return entry.failure != nullptr; });
    std::vector<std::exception_ptr> failures;
    for (const auto& entry : prepared.entries) {
        if (entry.failure && !entry.device_failed && (none_works || !entry.build_error))
            std::rethrow_exception(entry.failure);
        failures.push_back(entry.failure);
    }
    if (none_works) throw_none_works(devices, failures, where);
}

void name_left_out(prepared_values& prepared, const roster& shared, site where) {
    for (std::size_t index = 0; index < prepared.entries.size(); ++index) {
        const prepared_values::entry& entry = prepared.entries[index];
        const pool_member& member = shared.devices->members[index];
        if (entry.failure) prepared.left_out.push_back({index, member.device, message_of(entry.failure)});
        if (!entry.build_error) continue;
        const error& cause = *entry.build_error;
        shared.dispatcher->notify(std::make_exception_ptr(error(
            errc::build, member.name + " cannot build the program, so it is left out and the others go on",
            where, cause.status(), cause.call(), cause.build_log())));
    }
}

/// Pieces that say what they use are cut alike in every batch, so that they find their data where it was
/// left.
std::size_t fixed_piece(const split_range& whole, std::size_t max_piece, std::size_t devices) {
    constexpr std::size_t pieces_per_device = 8;
    const auto divided_up = [](std::size_t count, std::size_t by) {
        return (count / by) + (count % by != 0);
    };
    const std::size_t grains = divided_up(divided_up(whole.count, whole.grain), pieces_per_device * devices);
    return std::min(std::max<std::size_t>(grains, 1) * whole.grain, max_piece);
}

batch start_batch(const scheduler& owner, batch_functions functions, std::optional<std::size_t> total,
                  policy_rules rules, const batch_options& options, site where) {
    constexpr std::size_t in_flight_per_device = 32;

    const std::shared_ptr<roster>& shared = require(owner, "scheduler", where)->shared;
    for (const pool_member& member : shared->devices->members) {
        rules.devices.push_back(member.profile);
        rules.slots_per_device = std::max(rules.slots_per_device, member.slots.size());
    }
    const std::size_t usual_in_flight =
        std::max(in_flight_per_device, 2 * rules.slots_per_device) * rules.devices.size();
    rules.max_in_flight = options.max_in_flight > 0 ? options.max_in_flight : usual_in_flight;
    rules.in_order = options.in_order && functions.deliver;
    rules.overtake = options.overtake;

    const auto state = std::make_shared<batch_state>(shared, std::move(functions), total, rules, where);
    {
        const std::lock_guard held{shared->mutex};
        shared->batches.push_back(state);
    }
    state->begin(options);
    return wrap<batch>(state);
}

batch_state& state_of_batch(const batch& handle, site where) {
    auto* const state = dynamic_cast<batch_state*>(require(handle, "batch", where).get());
    if (!state) refuse("this is the result of a continuation, not the batch that it returned", where);
    return *state;
}

}  // namespace
}  // namespace scheduling
}  // namespace detail

std::size_t worker::index() const { return detail::require(*this, "worker")->index; }
context worker::context() const { return detail::require(*this, "worker")->context; }
queue worker::queue() const { return detail::require(*this, "worker")->queue; }

void batch::cancel(detail::site where) const {
    detail::scheduling::state_of_batch(*this, where).cancel("the batch was cancelled", where);
}

std::vector<device_statistics> batch::statistics(detail::site where) const {
    return detail::scheduling::state_of_batch(*this, where).statistics();
}

std::vector<interval> batch::undone(detail::site where) const {
    return detail::scheduling::state_of_batch(*this, where).undone();
}

scheduler::scheduler(const std::vector<device>& devices, const scheduler_options& options, site where) {
    constexpr std::size_t most_jobs_per_device = 64;
    if (options.jobs_per_device == 0 || options.jobs_per_device > most_jobs_per_device) {
        detail::refuse("jobs_per_device must be from 1 to 64, not " + std::to_string(options.jobs_per_device),
                       where);
    }
    if (devices.empty()) {
        // If none is installed, this throws with advice.
        find_device("", where);
        throw error(errc::no_device, "a scheduler needs at least one device", where);
    }

    auto opened = detail::scheduling::open_pool(devices, options, where);
    std::vector<std::exception_ptr> failures;
    for (const auto& member : opened->members) {
        if (member.failure) failures.push_back(member.failure);
    }
    if (failures.size() == devices.size()) detail::scheduling::throw_none_works(*opened, failures, where);
    state_of(*this) = std::make_shared<detail::scheduler_state>(std::move(opened), options.context);
}

std::shared_ptr<detail::prepared_values> scheduler::prepare_values(
    const std::function<std::shared_ptr<void>(const context&)>& make, site where) const {
    const detail::scheduling::roster& shared = *detail::require(*this, "scheduler", where)->shared;
    detail::scheduling::device_pool& devices = *shared.devices;
    auto prepared = std::make_shared<detail::prepared_values>();
    prepared->entries.resize(devices.members.size());

    std::vector<std::jthread> makers;
    for (std::size_t index = 0; index < devices.members.size(); ++index) {
        const auto& member = devices.members[index];
        auto& entry = prepared->entries[index];
        if (member.failure) {
            entry = {nullptr, member.failure, true};
            continue;
        }
        prepared->pool_identity = state_of(member.slots.front())->pool_identity;
        makers.emplace_back([&make, &devices, &entry, on = member.slots.front()] {
            try {
                entry.value = make(on.context());
            } catch (...) {
                entry.failure = std::current_exception();
                entry.device_failed = devices.judge(on, entry.failure) != detail::scheduling::blame::job;
                if (!entry.device_failed)
                    entry.build_error = detail::scheduling::as_build_error(entry.failure);
            }
        });
    }
    makers.clear();

    detail::scheduling::require_one_value(*prepared, devices, where);
    detail::scheduling::name_left_out(*prepared, shared, where);
    return prepared;
}

batch scheduler::start_stream(detail::batch_functions functions, std::optional<std::size_t> count,
                              const batch_options& options, site where) const {
    return detail::scheduling::start_batch(*this, std::move(functions), count, {}, options, where);
}

batch scheduler::start_split(detail::batch_functions functions, const split_range& whole,
                             const batch_options& options, site where) const {
    if (whole.count > PTRDIFF_MAX)
        detail::refuse("the count of a split range is negative or too large", where);
    if (whole.grain == 0 || whole.grain > whole.max_piece) {
        detail::refuse("the grain of a split range must be at least 1 and at most max_piece", where);
    }
    const std::size_t max_piece = whole.max_piece / whole.grain * whole.grain;
    if (functions.uses) {
        const std::size_t devices =
            detail::require(*this, "scheduler", where)->shared->devices->members.size();
        const std::size_t piece = detail::scheduling::fixed_piece(whole, max_piece, devices);
        functions.read = [piece, count = whole.count, end = std::size_t{0}]() mutable -> detail::any_job {
            const std::size_t begin = std::exchange(end, end + std::min(piece, count - end));
            return std::make_shared<interval>(interval{begin, end});
        };
        return detail::scheduling::start_batch(*this, std::move(functions), whole.count,
                                               {.grain = piece, .max_piece = piece}, options, where);
    }
    return detail::scheduling::start_batch(*this, std::move(functions), whole.count,
                                           {.grain = whole.grain, .max_piece = max_piece}, options, where);
}

}  // namespace cleat
