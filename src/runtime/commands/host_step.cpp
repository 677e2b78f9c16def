// A host step is a map, the user's function on a worker, and an unmap that is held until that returns.
#include "mapping.hpp"
#include "runtime/arrays/binding.hpp"
#include "runtime/events/scope_state.hpp"

namespace cleat {
namespace detail {
namespace {

class host_step final : public event_state {
public:
    using function = std::function<void(std::span<void* const>)>;

    /// `slots` has each argument's index among the regions, or none for an empty buffer.
    host_step(const mapping_state& memory, std::vector<std::optional<std::size_t>> slots, function call)
        : event_state(sole_input{state_of(memory.mapped)}),
          open_(memory.open),
          slots_(std::move(slots)),
          call_(std::move(call)) {}

    /// Not as a continuation: a long step would hold up the others, and one of them may be waiting for it.
    void start_after(event_state& mapped) {
        mapped.subscribe([self =
                              std::static_pointer_cast<host_step>(shared_from_this())](event_state& ended) {
            self->get_dispatcher()->workers().post([self, problem = ended.failed()] { self->run(problem); });
        });
    }

    bool is_host_step() const noexcept override { return true; }

    prerequisites needs() override {
        prerequisites result = event_state::needs();
        if (const std::thread::id runner = thread_; runner != std::thread::id{})
            result.threads.push_back(runner);
        return result;
    }

private:
    void run(failure_ptr problem) {
        // Its captures go last, since they may hold the context, whose end waits for this step.
        const function call = std::move(call_);
        std::vector<void*> addresses;
        if (!problem) {
            for (const auto& slot : slots_)
                addresses.push_back(slot ? open_->regions[*slot].address : nullptr);
        }
        open_.reset();
        thread_ = std::this_thread::get_id();
        try {
            const callback_scope scope;
            const scope_state::entry inside{scope_};
            if (!problem) call(addresses);
        } catch (...) {
            problem = get_dispatcher()->pass_on(std::current_exception());
        }
        scope_.reset();
        settle(std::move(problem));
    }

    std::shared_ptr<open_mapping> open_;
    const std::vector<std::optional<std::size_t>> slots_;
    function call_;
    std::shared_ptr<scope_state> scope_ = scope_state::current();
    std::atomic<std::thread::id> thread_;
};

/// A use with no buffer is of an array with no elements.
event give_host_step(const queue_view& state, std::span<const step_use> uses, host_step::function call,
                     site where) {
    std::vector<open_mapping::region> regions;
    std::vector<std::optional<std::size_t>> slots;
    std::vector<access> accesses;
    for (const step_use& use : uses) {
        memory_state* const object =
            use.memory ? &state.require_memory(*use.memory, "buffer", where) : nullptr;
        slots.push_back(object && object->bytes > 0 ? std::optional{regions.size()} : std::nullopt);
        if (!slots.back()) continue;
        const access touched = object->whole(use.use);
        if (std::ranges::any_of(accesses, [&](const access& other) { return conflict(touched, other); })) {
            refuse("buffer " + std::to_string(slots.size() - 1) +
                       " (counting from 0) overlaps an earlier one, and the step "
                       "writes one of them; give it once, with updates()",
                   where);
        }
        accesses.push_back(touched);
        regions.push_back({object->shared_from_this(), use.use});
    }

    std::vector<event> ran;
    {
        mapping_state memory{state, std::move(regions), where};
        const auto step = std::make_shared<host_step>(memory, std::move(slots), std::move(call));
        ran = memory.last_use = {wrap<event>(step)};
        scope_state::note(ran.front());
        step->start_after(*state_of(memory.mapped));
    }
    // If the step fails, this spoils what it should have written.
    std::erase_if(accesses, [](const access& touched) { return touched.use == mode::read; });
    return queue_view{state.lease, std::move(ran)}.issue(
        {command_kind::transfer, where, accesses, marker_enqueuer(where)});
}

}  // namespace
}  // namespace detail

event queue::call_on_host(std::vector<detail::step_use> uses,
                          std::function<void(std::span<void* const>)> call, site where) const {
    using namespace detail;
    const queue_view& state = *require(*this, "queue", where);
    std::vector<array_binding> arrays;
    for (std::size_t index = 0; index < uses.size(); ++index) {
        const step_use& use = uses[index];
        if (use.elements && size_of_array(*use.elements, where) > 0)
            arrays.push_back({state_of(*use.elements).get(), use.use, index});
    }
    if (arrays.empty()) return give_host_step(state, uses, std::move(call), where);

    event done;
    give_with_arrays(state, arrays, where, [&] {
        for (const array_binding& one : arrays) uses[one.index].memory = one.buffer;
        done = give_host_step(state, uses, call, where);
    });
    pace(state);
    return done;
}

}  // namespace cleat
