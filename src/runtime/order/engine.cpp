#include "runtime/states.hpp"

namespace cleat::detail {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void throw_closed(site where) {
    throw error(errc::closed, "the context has been destroyed", where);
}

/// The mappings that a command has to wait out. A thread cannot wait for one that it has itself.
std::vector<event> mappings_in_the_way(const command& what, const held_tails& overtaken) {
    std::vector<event> awaited;
    if (what.kind == command_kind::unmap) return awaited;
    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        for (auto& mapping : memory.allocation->mappings_against(*memory.own_track, touched.use)) {
            if (mapping->is_used_by_this_thread()) {
                refuse("the command uses a buffer that is still mapped; let go of the mapping first",
                       what.where);
            }
            if (!overtaken.covers(mapping->map->at)) awaited.push_back(wrap<event>(std::move(mapping)));
        }
    }
    return awaited;
}

}  // namespace

void engine_lock::catch_up() noexcept {
    for (auto& queue : std::exchange(to_watch_, {})) {
        owner_.dispatcher->workers().post([core = owner_.shared_from_this(), watched = std::move(queue)] {
            core->completions.watch(*watched);
        });
    }
    to_release_.clear();
    for (auto& [state, problem] : to_settle_) state->conclude(std::move(problem));
    to_settle_.clear();
}

engine::engine(owned<cl_context> raw, cleat::device chosen, const context_options& options)
    : target(std::move(chosen)),
      native(std::move(raw)),
      traits(target),
      device_memory(*this, options.heap),
      host_memory(native.get(), target.native(), !traits.shares_host_memory, traits.largest_allocation,
                  options.heap),
      dispatcher(std::make_shared<detail::dispatcher>(options, traits.spin)) {}

void engine::require_open(site where) const {
    if (is_closed()) throw_closed(where);
}

void engine::add_queue(std::shared_ptr<queue_state> queue) {
    const engine_lock lock{*this};
    queues_.push_back(std::move(queue));
}

void engine::abandon_queue(queue_state& queue) noexcept {
    engine_lock lock{*this};
    for (queue_state* part : {queue.transfer_queues[0].get(), queue.transfer_queues[1].get(), &queue}) {
        if (!part) continue;
        part->abandoned = true;
        if (!is_closed()) completions.tend(lock, *part);
    }
}

void engine::forget_queue(engine_lock& lock, queue_state& queue) {
    assert(queue.completed() == queue.issued());
    lock.release_later(queue.shared_from_this());
    submission.serializer().forget_ended();
    std::erase_if(queues_, [&](const auto& known) { return known.get() == &queue; });
}

queue_state& engine::transfer_queue_of(queue_state& queue, direction way, site where) {
    const engine_lock lock{*this};
    require_open(where);
    if (!traits.has_transfer_queues || queue.shared || queue.has_held()) return queue;
    std::shared_ptr<queue_state>& beside = queue.transfer_queues[static_cast<std::size_t>(way)];
    if (!beside) {
        auto raw = create_queue(native.get(), queue.sub_device ? queue.sub_device : target,
                                queue.options.profiling, where);
        beside = queues_.emplace_back(
            std::make_shared<queue_state>(std::move(raw), queue.options, queue.sub_device, false));
    }
    return *beside;
}

bool engine::share_queue(queue_state& queue, site where) {
    const engine_lock lock{*this};
    if (queue.has_batched_events()) queue.mark_tail(*this, where);
    return !std::exchange(queue.shared, true) && (queue.transfer_queues[0] || queue.transfer_queues[1]) &&
           !is_closed() && !completions.loss();
}

std::shared_ptr<command_event> engine::issue(queue_state& queue, command& what) {
    engine_lock lock{*this};
    const held_tails overtaken = held.waiting_for_caller(lock, what);
    require_open(what.where);
    if (completions.loss() && what.kind != command_kind::unmap) completions.loss()->rethrow();

    std::vector<event> mappings = mappings_in_the_way(what, overtaken);
    std::vector<point> dependencies = find_dependencies(queue, what, overtaken);
    // A foreign call is held in any case, to keep its place while it runs outside the lock.
    if (queue.has_held() || what.kind == command_kind::foreign || !mappings.empty() ||
        !held.can_leave(what.after, dependencies)) {
        return held.hold(lock, queue, what, std::move(dependencies), std::move(mappings), overtaken);
    }

    std::shared_ptr<command_event> observer;
    if (what.observed) observer = observer_for(what, queue.at(queue.issued() + 1));
    if (const failure_ptr reason = submission.inherited_failure(what, failure::count())) {
        submission.skip(lock, queue, what, std::move(dependencies), observer, reason);
    } else {
        submission.submit(lock, queue, what, std::move(dependencies), observer);
    }
    // Not before: a command that the driver refuses leaves no trace.
    if (what.mapping) what.mapping->record(lock, what.kind, observer);
    completions.bound_backlog(lock, queue);
    return observer;
}

/// All but the submitted commands that use its memory, which are looked up when it is submitted itself.
std::vector<point> engine::find_dependencies(const queue_state& queue, const command& what,
                                             const held_tails& overtaken) {
    std::vector<point> dependencies = held.conflicts_with(queue, what, overtaken);
    for (const event& first : what.after) {
        const command_event* own = as_own_command(first);
        if (own && !own->skipped && !queue.follows(own->at)) keep_latest(dependencies, own->at);
    }
    if (queue_state* whole = what.follows_all_of) {
        for (queue_state* part : {whole, whole->transfer_queues[0].get(), whole->transfer_queues[1].get()}) {
            if (!part) continue;
            const point last = part->at(overtaken.start_in(*part) - 1);
            if (!queue.follows(last)) keep_latest(dependencies, last);
        }
    }
    return dependencies;
}

std::shared_ptr<command_event> engine::observer_for(const command& what, point at) {
    auto observer = new_event(std::move(at), what.where);
    if (what.host_is_result) observer->set_value(what.host);
    return observer;
}

const command_event* engine::as_own_command(const event& any) const {
    const auto* own = dynamic_cast<const command_event*>(state_of(any).get());
    return own && own->owner.get() == this ? own : nullptr;
}

launch_order* engine::launch_order_of(const std::string& kernel_name) {
    const engine_lock lock{*this};
    return submission.serializer().order_of(kernel_name);
}

void engine::keep_until_closed(std::shared_ptr<const program_copy> copy) {
    const engine_lock lock{*this};
    program_copy_ = std::move(copy);
}

bool engine::demand_all(std::chrono::microseconds patience) {
    // The caller may be a signal handler that has interrupted the lock's holder.
    if (!spin_until([this] { return std::unique_lock{mutex_, std::try_to_lock}.owns_lock(); }, patience))
        return false;
    engine_lock lock{*this};
    for (const auto& queue : std::vector{queues_}) {
        if (queue->completed() < queue->submitted())
            completions.keep_an_eye_on(lock, queue->at(queue->submitted()));
    }
    return true;
}

void engine::shut_down() {
    if (on_closing) on_closing();
    engine_lock lock{*this};
    closed_ = true;
    const std::vector<std::shared_ptr<queue_state>> queues = queues_;
    held.cancel_all(lock);
    for (const auto& queue : queues) completions.drain(lock, *queue);
    for (const auto& queue : queues) {
        queue->forget_followed();
        lock.release_later(queue->skip_reason.value_or(nullptr));
        queue->skip_reason.reset();
    }
    queues_.clear();
    submission.serializer().forget_ended();
    shared_trackers.clear();
    program_copy_.reset();
    lock.unlock();
    if (on_closed) on_closed();
}

}  // namespace cleat::detail
