#include "runtime/arrays/binding.hpp"
#include "runtime/events/scope_state.hpp"
#include "runtime/order/plain_launch.hpp"
#include "runtime/programs/kernel_state.hpp"

#include <array>
#include <cstring>

namespace cleat {
namespace detail {
namespace {

const memory_state& memory_behind(const argument& given) {
    return *state_of(*static_cast<const memory_handle*>(given.address));
}

const sampler_state& sampler_behind(const argument& given) {
    return *state_of(*static_cast<const sampler*>(given.address));
}

// The errors are worded out of line: a launch finds its code evicted by the driver's, so size is time.

[[noreturn, gnu::cold, gnu::noinline]] void throw_argument_error(const kernel_state& kernel,
                                                                 std::size_t index, cl_int status,
                                                                 site where) {
    throw driver_error(status, "clSetKernelArg", where, describe_argument(kernel.name, kernel.actual, index));
}

[[noreturn, gnu::cold, gnu::noinline]] void throw_launch_error(const kernel_state& kernel, cl_int status,
                                                               site where) {
    std::string subject = "kernel '" + kernel.name + "'";
    if (status == CL_INVALID_WORK_GROUP_SIZE) {
        subject += " (the local size must divide the global size, and be within max_group_size())";
    }
    throw driver_error(status, "clEnqueueNDRangeKernel", where, subject);
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_argument(const kernel_state& kernel, std::size_t index,
                                                            std::string_view fault, site where) {
    refuse(describe_argument(kernel.name, kernel.actual, index).append(fault), where);
}

[[gnu::always_inline]] inline void set_argument(kernel_state& kernel, std::size_t index, std::uint64_t key,
                                                std::size_t size, const void* value, site where) {
    known_argument& current = kernel.current[index];
    if (current.is_set && current.word == key) return;
    current.is_set = false;
    if (const cl_int status = clSetKernelArg(kernel.native.get(), index, size, value); status != CL_SUCCESS) {
        throw_argument_error(kernel, index, status, where);
    }
    current.word = key;
    current.is_set = true;
}

[[gnu::noinline]] void forget_unless_equal(known_argument& current, std::string_view bytes) {
    if (bytes != current.bytes) current = {.bytes = std::string(bytes)};
}

[[gnu::always_inline]] inline void set_value(kernel_state& kernel, std::size_t index, std::size_t size,
                                             const void* value, site where) {
    std::uint64_t key = 0;
    if (size == sizeof(std::uint32_t)) {
        std::uint32_t narrow = 0;
        std::memcpy(&narrow, value, sizeof narrow);
        key = narrow;
    } else if (size == sizeof key) {
        std::memcpy(&key, value, sizeof key);
    } else {
        forget_unless_equal(kernel.current[index], {static_cast<const char*>(value), size});
    }
    set_argument(kernel, index, key, size, value, where);
}

[[gnu::always_inline]] inline void set_arguments(kernel_state& kernel, std::span<const argument> arguments,
                                                 site where) {
    // After another thread, all are set anew: to a checker, relying on its values would look like a race.
    const std::thread::id setter = std::this_thread::get_id();
    if (kernel.last_setter != setter || kernel.shared) {
        kernel.last_setter = setter;
        for (known_argument& current : kernel.current) current.is_set = false;
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const argument& given = arguments[index];
        const parameter& declared = kernel.parameters[index];
        if (declared.kind == parameter::value) {
            set_value(kernel, index, declared.type.size, given.address, where);
        } else if (declared.kind == parameter::local) {
            // OpenCL refuses a size of 0.
            const std::size_t size = std::max<std::size_t>(given.count, 1) * declared.type.size;
            set_argument(kernel, index, size, size, nullptr, where);
        } else if (declared.kind == parameter::sampler) {
            cl_sampler raw = sampler_behind(given).native.get();
            set_argument(kernel, index, sampler_behind(given).identity, sizeof raw, &raw, where);
        } else if (!given.address) {
            cl_mem none = nullptr;
            set_argument(kernel, index, 0, sizeof none, &none, where);
        } else {
            cl_mem raw = memory_behind(given).native.get();
            set_argument(kernel, index, memory_behind(given).identity, sizeof raw, &raw, where);
        }
    }
}

/// A launch that borrows everything from its caller.
struct launch_call {
    const std::shared_ptr<kernel_state>& kernel;
    std::span<const argument> arguments;
    const located_range& work;

    [[gnu::always_inline]] void operator()(const submission& to) const {
        set_arguments(*kernel, arguments, work.where);
        const auto& [global, local, offset] = work.items;
        const std::size_t global_size[] = {global.x, global.y, global.z};
        const std::size_t local_size[] = {local.x, local.y, local.z};
        const std::size_t start[] = {offset.x, offset.y, offset.z};
        const bool has_offset = offset.x != 0 || offset.y != 0 || offset.z != 0;
        const cl_int status = clEnqueueNDRangeKernel(
            to.queue, kernel->native.get(), global.dimensions, has_offset ? start : nullptr, global_size,
            local.x != 0 ? local_size : nullptr, to.wait_count, to.wait_list, to.event);
        if (status != CL_SUCCESS) throw_launch_error(*kernel, status, work.where);
    }
};

/// A launch with copies of its arguments, for holding.
class stored_launch {
public:
    explicit stored_launch(const launch_call& call)
        : kernel_(call.kernel), work_(call.work), arguments_(call.arguments.begin(), call.arguments.end()) {
        for (std::size_t index = 0; index < arguments_.size(); ++index) {
            const void*& address = arguments_[index].address;
            const parameter& declared = kernel_->parameters[index];
            if (!address) continue;
            address = copies_.emplace_back(copy_of(address, declared)).get();
        }
    }

    void operator()(const submission& to) const { launch_call{kernel_, arguments_, work_}(to); }

private:
    static std::shared_ptr<const void> copy_of(const void* address, const parameter& declared) {
        if (declared.kind == parameter::sampler)
            return std::make_shared<sampler>(*static_cast<const sampler*>(address));
        if (declared.kind != parameter::value)
            return std::make_shared<memory_handle>(*static_cast<const memory_handle*>(address));
        const auto bytes =
            std::make_shared<std::string>(static_cast<const char*>(address), declared.type.size);
        return {bytes, bytes->data()};
    }

    std::shared_ptr<kernel_state> kernel_;
    located_range work_;
    std::vector<argument> arguments_;
    std::vector<std::shared_ptr<const void>> copies_;
};

[[gnu::noinline]] void check_range(const range& items, site where) {
    const auto& [global, local, offset] = items;
    if (local.x != 0 && (local.dimensions != global.dimensions || local.empty())) {
        refuse("the local size needs a size above 0 for each dimension of the global size, and no more",
               where);
    }
    if ((global.dimensions < 2 && offset.y != 0) || (global.dimensions < 3 && offset.z != 0)) {
        refuse("the offset has more dimensions than the global size", where);
    }
}

template <class Handle>
auto& require_argument(const kernel_state& kernel, std::size_t index, const argument& given, site where) {
    const auto& state = state_of(*static_cast<const Handle*>(given.address));
    if (!state || state->core != kernel.core) {
        refuse_argument(kernel, index, state ? " belongs to another context" : " is an empty handle", where);
    }
    return *state;
}

[[gnu::noinline]] void check_image(const kernel_state& kernel, std::size_t index, const memory_state& picture,
                                   site where) {
    if (index >= kernel.actual.size()) return;
    const std::string& type = kernel.actual[index].type;
    const std::string given = "image" + std::to_string(picture.image_size.dimensions) + "d";
    if (type == given + "_t" || type == given + "_depth_t") return;
    refuse_argument(kernel, index, " is an " + type + ", but was given an " + given + "_t", where);
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_local(const kernel_state& kernel, std::size_t index,
                                                         std::size_t spare, site where) {
    refuse_argument(kernel, index,
                    " asks for more than the " + std::to_string(spare) +
                        " bytes of local memory that are left of the device's " +
                        std::to_string(kernel.core->traits.local_bytes),
                    where);
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_integer(const kernel_state& kernel, std::size_t index,
                                                           site where) {
    refuse_argument(kernel, index, " is out of the range of " + spell(kernel.parameters[index].type), where);
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_no_elements(const kernel_state& kernel, std::size_t index,
                                                               site where) {
    refuse_argument(kernel, index,
                    " has no elements, but the range has; declare it maybe<> if the kernel allows for that",
                    where);
}

/// Checks the arguments, and writes what the launch touches to the front of `room`.
[[gnu::always_inline]] inline std::span<const access> collect_accesses(const kernel_state& kernel,
                                                                       std::span<const argument> arguments,
                                                                       std::span<access> room,
                                                                       const located_range& work) {
    std::size_t count = 0;
    std::size_t spare_local = kernel.spare_local_bytes;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const parameter& declared = kernel.parameters[index];
        const argument& given = arguments[index];
        if (declared.kind == parameter::value) {
            if (given.count == argument::out_of_range) refuse_integer(kernel, index, work.where);
        } else if (declared.kind == parameter::local) {
            if (given.count > spare_local / declared.type.size)
                refuse_local(kernel, index, spare_local, work.where);
            spare_local -= given.count * declared.type.size;
        } else if (declared.kind == parameter::sampler) {
            require_argument<sampler>(kernel, index, given, work.where);
        } else if (given.address) {
            memory_state& object = require_argument<memory_handle>(kernel, index, given, work.where);
            if (declared.kind == parameter::image) check_image(kernel, index, object, work.where);
            if (object.bytes > 0) {
                room[count++] = object.whole(declared.use);
            } else if (!declared.may_be_null && !work.items.global.empty()) {
                refuse_no_elements(kernel, index, work.where);
            }
        }
    }
    if (kernel.program_variables) room[count++] = kernel.program_variables->whole(mode::update);
    return room.first(count);
}

[[gnu::noinline]] event issue_launch(const queue_view& state, const launch_call& call,
                                     const bare_launch& bare, bool observed) {
    const launch_kind kind{call.kernel->identity, call.work.items.global.count()};
    if (observed && state.after.empty() && !scope_state::is_active()) {
        auto batched = state.core().submission.try_batched_launch(*state.lease->queue, bare, std::cref(call),
                                                                  kind, call.work.where);
        if (batched) return wrap<event>(std::move(batched));
    }
    return state.issue({.kind = command_kind::launch,
                        .where = call.work.where,
                        .accesses = bare.accesses,
                        .enqueue = std::cref(call),
                        .detach = [&call] { return command::enqueuer{stored_launch{call}}; },
                        .launched = kind,
                        .turn = bare.turn,
                        .observed = observed});
}

/// Room for something of each argument. Nothing is allocated for a launch with a usual number of them.
template <class T>
class argument_room {
public:
    explicit argument_room(std::size_t count) : more_(count > usual_.size() ? count : 0), count_(count) {}

    std::span<T> all() { return {more_.empty() ? usual_.data() : more_.data(), count_}; }

private:
    std::array<T, 12> usual_;
    std::vector<T> more_;
    std::size_t count_;
};

[[gnu::always_inline]] inline const std::shared_ptr<kernel_state>& require_launch(
    const queue_view& state, const untyped_kernel& function, const located_range& work) {
    const auto& target = require(function, "kernel", work.where);
    if (target->core != state.lease->core)
        refuse("kernel '" + target->name + "' belongs to another context", work.where);
    if (work.items.local.x != 0 || work.items.offset.y != 0 || work.items.offset.z != 0)
        check_range(work.items, work.where);
    return target;
}

/// `give_in_full` gives the launch if the short cut will not do.
template <class GiveInFull>
[[gnu::always_inline]] inline event launch_on_buffers(const queue_view& state, const launch_call& call,
                                                      bool observed, const GiveInFull& give_in_full) {
    const auto& [target, arguments, work] = call;
    argument_room<access> room{arguments.size() + 1};
    const auto accesses = collect_accesses(*target, arguments, room.all(), work);
    if (work.items.global.empty()) return state.do_nothing(work.where);
    state.lease->queue->note_width(work.items.global.count());

    const bare_launch bare{accesses, {target->order, target->order ? launch_order::grid_of(work.items) : 0}};
    if (!observed && state.after.empty() && !scope_state::is_active() &&
        state.core().submission.try_plain_launch(*state.lease->queue, bare, call)) {
        return {};
    }
    return give_in_full(state, call, bare, observed);
}

/// Lists the arrays that the launch needs in `room`, and leaves null for all arrays among the arguments.
std::span<array_binding> collect_arrays(const kernel_state& kernel, std::span<argument> arguments,
                                        std::span<array_binding> room, const located_range& work) {
    std::size_t count = 0;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const parameter& declared = kernel.parameters[index];
        if (declared.kind != parameter::buffer || arguments[index].count != argument::in_array) continue;
        const array_slice* const slice =
            state_of(*static_cast<const array_handle*>(std::exchange(arguments[index], {}).address)).get();
        if (!slice) refuse_argument(kernel, index, " is an empty handle", work.where);
        if (work.items.global.empty()) continue;
        if (!slice->elements.empty()) {
            room[count++] = {slice, declared.use, index};
        } else if (!declared.may_be_null) {
            refuse_no_elements(kernel, index, work.where);
        }
    }
    return room.first(count);
}

}  // namespace

}  // namespace detail

fitted_range fit(const extent& size, const extent& group, detail::site where) {
    if (group.empty() || group.dimensions != size.dimensions)
        detail::refuse("the group needs a size above 0 for each dimension of the problem, and no more",
                       where);
    extent rounded = size;
    for (const auto axis : {&extent::x, &extent::y, &extent::z}) {
        rounded.*axis += (group.*axis - (size.*axis % group.*axis)) % group.*axis;
        if (rounded.*axis < size.*axis) detail::refuse("the problem is too large to round up", where);
    }
    return {{rounded, group}, size};
}

event queue::launch(const detail::untyped_kernel& function, const detail::located_range& work,
                    std::span<const detail::argument> arguments, bool observed) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", work.where);
    return launch_on_buffers(state, {require_launch(state, function, work), arguments, work}, observed,
                             issue_launch);
}

event queue::launch_on_arrays(const detail::untyped_kernel& function, const detail::located_range& work,
                              std::span<detail::argument> arguments, bool observed) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", work.where);
    const launch_call call{require_launch(state, function, work), arguments, work};
    argument_room<array_binding> room{arguments.size()};
    const std::span<array_binding> uses = collect_arrays(*call.kernel, arguments, room.all(), work);

    event done;
    bool took_short_cut = true;
    const auto give = [&] {
        for (const array_binding& one : uses) arguments[one.index].address = one.buffer;
        done = launch_on_buffers(state, call, observed, [&](const auto&... launch) {
            took_short_cut = false;
            return issue_launch(launch...);
        });
    };
    give_with_arrays(state, uses, work.where, std::cref(give));
    if (!took_short_cut) pace(state);
    return done;
}

}  // namespace cleat
