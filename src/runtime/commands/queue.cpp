#include "runtime/events/scope_state.hpp"
#include "runtime/states.hpp"

namespace cleat {
namespace detail {
namespace {

std::shared_ptr<queue_view> view_of_new_queue(const std::shared_ptr<engine>& core,
                                              std::shared_ptr<queue_state> queue) {
    return std::make_shared<queue_view>(queue_view{lease_queue(core, std::move(queue))});
}

/// Stands for all of a slice's allocation in the order. It has no bytes for a failure to spoil.
std::shared_ptr<memory_state> track_parent(const memory_state& slice) {
    auto parent = std::make_shared<memory_state>();
    parent->core = slice.core;
    parent->allocation = slice.allocation;
    const engine_lock lock{*slice.core};
    parent->own_track = parent->allocation->track_for(0, SIZE_MAX);
    return parent;
}

class gate_event final : public event_state {
public:
    gate_event(std::shared_ptr<dispatcher> owner, site where)
        : event_state(std::move(owner)), where_(where) {}

    prerequisites needs() override { return {.hindrance = {{"gate", "opened or cancelled", where_}}}; }
    bool is_gate() const noexcept override { return true; }
    bool awaits_user() override { return !ended(); }

private:
    site where_;
};

}  // namespace

std::shared_ptr<queue_lease> lease_queue(const std::shared_ptr<engine>& core,
                                         std::shared_ptr<queue_state> queue) {
    core->add_queue(queue);
    return std::make_shared<queue_lease>(core, std::move(queue));
}

owned<cl_command_queue> create_queue(cl_context context, const device& target, bool profiling, site where) {
    const cl_command_queue_properties flags = profiling ? CL_QUEUE_PROFILING_ENABLE : 0;
    // Every version has this one, and a loader of OpenCL 1.2 lacks its successor.
    return create("clCreateCommandQueue", where, clCreateCommandQueue, context, target.native(), flags);
}

queue queue_on_part(const context& owner, const device& part, site where) {
    auto raw = create_queue(owner.native(), part, false, where);
    return wrap<queue>(view_of_new_queue(
        state_of(owner)->core, std::make_shared<queue_state>(std::move(raw), queue_options{}, part, false)));
}

struct gate_state {
    gate_state(std::shared_ptr<command_event> entry, event_ptr opening)
        : place(std::move(entry)), opened(std::move(opening)) {}
    ~gate_state() {
        if (!decided)
            cancel(cancellation("the command was held by a gate that was dropped unopened", place->where));
    }
    gate_state(const gate_state&) = delete;
    gate_state& operator=(const gate_state&) = delete;

    void open() {
        if (!decided.exchange(true)) opened->settle();
    }

    void cancel(const failure_ptr& reason) {
        if (decided.exchange(true)) return;
        place->owner->held.cancel_after(place->at, reason);
        opened->settle(reason);
    }

    const std::shared_ptr<command_event> place;
    const event_ptr opened;
    std::atomic<bool> decided = false;
};

memory_state& queue_view::require_memory(const memory_handle& object, const char* noun, site where) const {
    memory_state& state = *require(object, noun, where);
    if (state.core != lease->core) refuse(std::string("the ") + noun + " belongs to another context", where);
    return state;
}

std::pair<memory_state&, memory_state&> queue_view::require_sides(const memory_handle& source,
                                                                  const char* source_noun,
                                                                  const memory_handle& target,
                                                                  const char* target_noun, site where) const {
    memory_state& from = *require(source, source_noun, where);
    memory_state& into = *require(target, target_noun, where);
    if (from.core == into.core) require_memory(source, source_noun, where);
    return {from, into};
}

event queue_view::issue(command&& what, queue_state* queue) const {
    what.after = after;
    if (what.kind == command_kind::marker || what.kind == command_kind::foreign) {
        what.follows_all_of = lease->queue.get();
    }
    // OpenCL forbids the use of a buffer while any part of it is mapped or written through a sub-buffer.
    std::vector<std::shared_ptr<memory_state>> parents;
    std::vector<access> with_parents;
    if (what.kind == command_kind::shaped_transfer && core().traits.copy_through_parent) {
        with_parents.assign(what.accesses.begin(), what.accesses.end());
        for (const access& touched : what.accesses) {
            if (!touched.memory->parent) continue;
            with_parents.push_back(parents.emplace_back(track_parent(*touched.memory))->whole(touched.use));
        }
        what.accesses = with_parents;
    }
    const auto attempt = [&] { return core().issue(queue ? *queue : *lease->queue, what); };
    what.observed |= scope_state::is_active();
    // A foreign call that fails may have done part of its work.
    auto done = wrap<event>(
        what.kind == command_kind::foreign ? attempt() : core().device_memory.with_enough_memory(attempt));
    scope_state::note(done);
    return done;
}

event queue_view::do_nothing(site where, std::shared_ptr<void> value) const {
    core().require_open(where);
    auto state = std::make_shared<event_state>(core().dispatcher);
    state->set_value(std::move(value));
    state->settle();
    return wrap<event>(std::move(state));
}

void queue_view::complete(const event& done, site where) const {
    auto& state = static_cast<command_event&>(*state_of(done));
    try {
        state.wait(std::nullopt, where);
    } catch (...) {
        if (core().held.revoke(state.at, std::make_shared<failure>(std::current_exception()))) throw;
    }
    done.wait(where);
}

}  // namespace detail

void gate::open(detail::site where) const {
    // A copy: a foreign call that this sets off may let go of the handle.
    const auto state =
        detail::require(*this, "gate", where);  // NOLINT(performance-unnecessary-copy-initialization)
    state->open();
}

void gate::cancel(detail::site where) const {
    const auto state =
        detail::require(*this, "gate", where);  // NOLINT(performance-unnecessary-copy-initialization)
    state->cancel(detail::cancellation("the command was held by a gate that was cancelled", where, true));
}

event gate::opened(detail::site where) const {
    return detail::wrap<event>(detail::require(*this, "gate", where)->opened);
}

queue::queue(const context& owner, queue_options options, site where) {
    const auto& core = detail::require(owner, "context", where)->core;
    if (options.backlog == 0) detail::refuse("a queue's backlog must be at least 1", where);
    auto raw = detail::create_queue(core->native.get(), core->target, options.profiling, where);
    state_of(*this) = detail::view_of_new_queue(
        core, std::make_shared<detail::queue_state>(std::move(raw), options, device{}, false));
}

queue::queue(const context& owner, owned<cl_command_queue> native, site where) {
    const auto& core = detail::require(owner, "context", where)->core;
    if (!native) detail::refuse("the raw queue is null", where);
    const auto property = [&]<class T>(cl_command_queue_info name, T /*type*/) {
        return detail::query_value<T>("clGetCommandQueueInfo", clGetCommandQueueInfo, native.get(), name);
    };
    detail::require_same_context(*core, property(CL_QUEUE_CONTEXT, cl_context{}), "raw queue", where);
    const cl_device_id its_device = property(CL_QUEUE_DEVICE, cl_device_id{});
    const bool is_on_part = core->sub_device && its_device == core->sub_device.native();
    if (its_device != core->target.native() && !is_on_part) {
        detail::refuse("the raw queue is for another device than the context's " + core->target.name(),
                       where);
    }
    const auto flags = property(CL_QUEUE_PROPERTIES, cl_command_queue_properties{});
    auto state = std::make_shared<detail::queue_state>(
        std::move(native), queue_options{.profiling = (flags & CL_QUEUE_PROFILING_ENABLE) != 0},
        is_on_part ? core->sub_device : device{}, (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0);
    state->shared = true;
    state_of(*this) = detail::view_of_new_queue(core, std::move(state));
}

queue queue::after(const event& first, site where) const {
    auto view = std::make_shared<detail::queue_view>(*detail::require(*this, "queue", where));
    detail::require(first, "event", where);
    view->after.push_back(first);
    return detail::wrap<queue>(std::move(view));
}

gate queue::hold(site where) const {
    const detail::queue_view& state = *detail::require(*this, "queue", where);
    const auto opened =
        detail::wrap<event>(std::make_shared<detail::gate_event>(state.core().dispatcher, where));
    std::vector<event> awaited{opened};
    awaited.insert(awaited.end(), state.after.begin(), state.after.end());

    detail::command entry{.kind = detail::command_kind::gate, .where = where, .after = awaited};
    auto place = state.core().issue(*state.lease->queue, entry);
    return detail::wrap<gate>(std::make_shared<detail::gate_state>(std::move(place), state_of(opened)));
}

event queue::mark(site where) const {
    return detail::require(*this, "queue", where)
        ->issue({detail::command_kind::marker, where, {}, detail::marker_enqueuer(where)});
}

void queue::finish(site where) const { mark(where).wait(where); }

cl_command_queue queue::native(site where) const {
    const detail::queue_view& state = *detail::require(*this, "queue", where);
    // Raw commands must find all of cleat's earlier ones ahead of them.
    if (state.core().share_queue(*state.lease->queue, where)) {
        detail::queue_view{state.lease}.issue(
            {detail::command_kind::marker, where, {}, detail::marker_enqueuer(where)});
    }
    return state.lease->queue->native.get();
}

event queue::call_foreign(const std::vector<memory_use>& uses,
                          std::function<cl_int(cl_command_queue, cl_event*)> call, site where) const {
    const detail::queue_view& state = *detail::require(*this, "queue", where);
    std::vector<detail::access> accesses;
    for (const memory_use& use : uses) {
        detail::memory_state& object = state.require_memory(use.object_, "buffer or image", where);
        if (object.bytes > 0) accesses.push_back(object.whole(use.use_));
    }
    auto enqueue = [call = std::move(call), where](const detail::submission& to) {
        detail::check(call(to.queue, to.event), "the foreign call", where);
    };
    state.lease->queue->note_width(SIZE_MAX);
    return state.issue({detail::command_kind::foreign, where, accesses, std::move(enqueue)});
}

}  // namespace cleat
