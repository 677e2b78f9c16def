#pragma once

#include "check/repeat/event_notes.hpp"
#include "check/track/tracker.hpp"
#include "platform/spin_lock.hpp"

namespace cleat::rules {

/// One thread's notes of a launch loop: arguments set, launches, and releases of their events.
///
/// A launch that needs nothing outside its in-order queue, neither memory nor events, needs no rule to see
/// its repeats, if each rule says so (see Repeat). Then the thread borrows the objects, and notes only the
/// latest repeat of each launch. When anything else needs one of them, those go through the rules, and the
/// model is as if it had seen all.
///
/// A call that is not noted (null or false) changes nothing. The functions up to `release` need no lock.
class LaunchCache final : public Borrower {
public:
    enum class Noted : std::uint8_t {
        yes,
        but_for_variable,  ///< Only the model can tell whether the new event overwrote a held one.
        no,                ///< The objects were taken back meanwhile.
    };

    LaunchCache(Model& model, Tracker& tracker, Listener& rules)
        : table_{model.objects}, tracker_{tracker}, rules_{rules} {
        table_.enrol(*this);
    }

    bool active() const { return active_.load(std::memory_order_relaxed); }
    /// Whether to offer it a launch. It skips ever more of them while they turn out not to repeat.
    bool wants_launch() {
        if (active() || rest_ == 0) return true;
        --rest_;
        return false;
    }

    /// The caller clears the kernel's `being_set_at` when the driver returns.
    Kernel* set_argument(const Caller& caller, Handle kernel, std::uint32_t index, ArgumentValue value);
    bool begin_launch(const Caller& caller, const Request& request) {
        return begin_launch(caller, request, false);
    }
    /// Gives `judge` the kernel of the launch that has begun, and its arguments' objects, which are out
    /// of date in a lent kernel. False if that was taken back meanwhile.
    template <class Judge>
    bool judge_begun(Judge judge) {
        const platform::SpinLock::Hold hold{lock_};
        if (!begun_) return false;
        const Kernel& kernel = *begun_->kernel->kernel;
        SmallVector<const Resource*, 16> objects;
        for (const Argument& argument : kernel.arguments)
            objects.push_back(
                argument.parameter.kind == Parameter::Kind::value ? nullptr : lent_object(argument.value));
        return judge(kernel, std::span{objects.data(), objects.size()});
    }
    /// The driver took the launch.
    Noted end_launch(const Caller& caller, const Request& request, const Outcome& outcome);
    bool release(const Caller& caller, Handle event) {
        const platform::SpinLock::Hold hold{lock_};
        return events_.release(event, caller.site, table_.newest_serial());
    }

    // The same for a call that was not noted, after borrowing what it lacked.
    Kernel* borrow_and_set(const Caller& caller, Handle kernel, std::uint32_t index, ArgumentValue value);
    bool borrow_and_begin(Caller& caller, const Request& request);
    /// For a launch that was begun and not noted.
    void abandon_launch();

    void write_back() override;
    bool holds_event(Handle handle) override;
    std::optional<std::uint64_t> saw_released(Handle handle) override;
    Ref<Event> released_event(Handle handle) override;

private:
    template <class T, std::size_t Most>
    using Few = boost::container::static_vector<T, Most>;

    struct LentQueue {
        Queue* queue = nullptr;
        std::uint32_t number = 0;
        Seq last = 0;
    };
    struct LentKernel {
        Handle handle = nullptr;
        Kernel* kernel = nullptr;
        std::uint64_t binding = 0;  ///< A hash of the objects among its arguments, all of which are lent.
    };
    struct LentObject {
        Handle handle = nullptr;
        Resource* object = nullptr;
    };
    struct Launch {
        SiteId site = 0;
        bool shows_on_host = false;
        Handle queue_handle = nullptr;
        LentQueue* queue = nullptr;
        LentKernel* kernel = nullptr;
        std::uint64_t binding = 0;
        Seq seen_from = 0;  ///< The rules have to see the launch with this number.
                            // Of the latest repeat.
        std::uint64_t turn = 0;
        Seq seq = 0;
        std::uint64_t range_hash = 0;
        std::uint64_t group_hash = 0;

        SmallVector<Access, 2> accesses;
        SmallVector<Ref<Resource>, 1> other_objects;
    };

    static std::uint64_t share_of_binding(std::size_t index, std::uint64_t value) {
        return mix({index + 1, value});
    }
    Resource* lent_object(std::uint64_t handle) const {
        const auto found = std::ranges::find(objects_, reinterpret_cast<Handle>(handle), &LentObject::handle);
        return found == objects_.end() ? nullptr : found->object;
    }
    Launch* find_launch(SiteId site, const Request& request) {
        const auto found = std::ranges::find_if(launches_, [&](const Launch& launch) {
            return launch.site == site && launch.queue_handle == request.queue &&
                   launch.kernel->handle == request.kernel && launch.binding == launch.kernel->binding;
        });
        return found == launches_.end() ? nullptr : &*found;
    }

    bool begin_launch(const Caller& caller, const Request& request, bool has_model);
    bool is_event_in_model(Handle handle, const Queue& queue) const;
    void borrow(Lendable& what);
    bool borrow_object(Object* object);
    LentKernel* borrow_kernel(Handle handle, ThreadId thread);
    LentQueue* borrow_queue(Handle handle);
    bool is_lent_for(const Storage& storage, const LentQueue& queue) const;
    bool add_launch(Caller& caller, const Request& request);
    void rebind(Kernel& kernel) const;
    void transcribe_launches();

    /// Covers the notes and what is borrowed. The model's lock comes first. Only the thread itself borrows,
    /// so it needs just one of the two.
    platform::SpinLock lock_;
    std::atomic<bool> active_ = false;
    ObjectTable& table_;
    Tracker& tracker_;
    Listener& rules_;
    ThreadId thread_ = 0;
    Launch* begun_ = nullptr;

    Ref<Kernel> interrupted_;  ///< Of a launch that had begun when it was taken back.
    std::uint64_t turns_ = 0;
    bool paid_off_ = true;
    std::uint32_t rest_ = 0;
    std::uint32_t next_rest_ = 0;

    Few<LentQueue, 16> queues_;
    Few<LentKernel, 32> kernels_;
    Few<LentObject, 64> objects_;
    Few<Launch, 64> launches_;
    std::vector<Lendable*> borrowed_;
    EventNotes events_;
};

inline Kernel* LaunchCache::set_argument(const Caller& caller, Handle kernel, std::uint32_t index,
                                         ArgumentValue value) {
    const platform::SpinLock::Hold hold{lock_};
    const auto lent = std::ranges::find(kernels_, kernel, &LentKernel::handle);
    if (lent == kernels_.end() || index >= lent->kernel->arguments.size()) return nullptr;
    Argument& argument = lent->kernel->arguments[index];
    const Parameter::Kind kind = argument.parameter.kind;
    if (kind != Parameter::Kind::value && (argument.value != value.bytes || !value.may_be_handle)) {
        const Resource* object = value.may_be_handle ? lent_object(value.bytes) : nullptr;
        if (!object || object->type != type_of(kind) || object->platform != lent->kernel->platform)
            return nullptr;
        lent->binding += share_of_binding(index, value.bytes) - share_of_binding(index, argument.value);
    }
    argument.value = value.bytes;
    argument.setter = {caller.thread.id, caller.site};
    argument.launched = false;
    lent->kernel->being_set_at.store(caller.site, std::memory_order_relaxed);
    ++caller.thread.launch_calls;
    return lent->kernel;
}

inline bool LaunchCache::begin_launch(const Caller& caller, const Request& request, bool has_model) {
    const platform::SpinLock::Hold hold{lock_};
    Launch* launch = find_launch(caller.site, request);
    if (!launch || events_.full() || launch->queue->last + 1 >= launch->seen_from) return false;
    const Queue* queue = launch->queue->queue;
    for (const Handle event : request.wait_list) {
        const bool is_own =
            events_.queue_of(event) == queue || (has_model && is_event_in_model(event, *queue));
        if (!is_own || request.event_is_in_wait_list()) return false;
    }
    launch->kernel->kernel->begin_launch(caller.thread.id, caller.site);
    begun_ = launch;

    return true;
}

inline LaunchCache::Noted LaunchCache::end_launch(const Caller& caller, const Request& request,
                                                  const Outcome& outcome) {
    const platform::SpinLock::Hold hold{lock_};
    Launch* launch = std::exchange(begun_, nullptr);
    if (!launch) return Noted::no;
    Kernel& kernel = *launch->kernel->kernel;
    kernel.end_launch();
    launch->turn = ++turns_;
    launch->seq = ++launch->queue->last;
    launch->range_hash = request.range_hash;
    launch->group_hash = request.group_hash;
    caller.thread.count_launch(launch->queue->number, launch->shows_on_host);
    if (!outcome.event) return Noted::yes;

    const bool known =
        events_.overwrite(request.event_variable, outcome.previous_in_variable, table_.newest_serial());
    events_.add({outcome.event,
                 request.event_variable,
                 launch->queue->queue,
                 {launch->seq, caller.site, kernel.name}});
    return known ? Noted::yes : Noted::but_for_variable;
}

}  // namespace cleat::rules
