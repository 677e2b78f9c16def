#include "check/repeat/launch_cache.hpp"

namespace cleat::rules {
namespace {

constexpr std::uint32_t longest_rest = 255;

template <class List>
bool has_room(const List& list) {
    return list.size() < List::static_capacity;
}

bool can_borrow(const Object* object, Type type) {
    return object && object->type == type && object->origin == Object::Origin::created &&
           object->references > 0 && !object->borrower;
}

/// Whether the cache can follow the kernel's arguments by itself.
bool has_plain_arguments(const Kernel& kernel) {
    const auto is_plain = [&](const Argument& argument) {
        return argument.parameter.kind != Parameter::Kind::unknown && !argument.guessed;
    };
    return kernel.indirect.empty() && std::ranges::all_of(kernel.arguments, is_plain);
}

}  // namespace

void LaunchCache::borrow(Lendable& what) {
    if (borrowed_.empty()) table_.begin_lending(*this);
    active_.store(true, std::memory_order_relaxed);
    what.borrower = this;
    borrowed_.push_back(&what);
}

bool LaunchCache::borrow_object(Object* object) {
    if (object && object->borrower == this) return true;
    if (!has_room(objects_) || !(can_borrow(object, Type::memory) || can_borrow(object, Type::sampler)))
        return false;
    borrow(*object);
    objects_.push_back({object->handle, static_cast<Resource*>(object)});
    return true;
}

LaunchCache::LentKernel* LaunchCache::borrow_kernel(Handle handle, ThreadId thread) {
    const auto lent = std::ranges::find(kernels_, handle, &LentKernel::handle);
    if (lent != kernels_.end()) return &*lent;
    Object* object = table_.peek(handle);
    if (!has_room(kernels_) || !can_borrow(object, Type::kernel)) return nullptr;
    auto& kernel = static_cast<Kernel&>(*object);
    if (!has_plain_arguments(kernel) || !rules_.may_skip(RepeatedArguments{kernel, thread})) return nullptr;

    std::uint64_t binding = 0;
    for (std::size_t index = 0; index < kernel.arguments.size(); ++index) {
        const Argument& argument = kernel.arguments[index];
        if (argument.parameter.kind == Parameter::Kind::value) continue;
        // With no object, a value that could be a handle is one that the driver has refused.
        if (argument.object ? !borrow_object(argument.object.get()) : argument.value > sizeof(Handle))
            return nullptr;
        binding += share_of_binding(index, argument.value);
    }
    borrow(kernel);
    return &kernels_.emplace_back(LentKernel{handle, &kernel, binding});
}

LaunchCache::LentQueue* LaunchCache::borrow_queue(Handle handle) {
    Object* object = table_.peek(handle);
    const auto lent = std::ranges::find(queues_, object, &LentQueue::queue);
    if (lent != queues_.end()) return &*lent;
    if (!has_room(queues_) || !can_borrow(object, Type::queue)) return nullptr;
    auto& queue = static_cast<Queue&>(*object);
    if (!queue.order.in_order() || !queue.blocked_enqueues.empty()) return nullptr;
    borrow(queue);
    return &queues_.emplace_back(LentQueue{&queue, queue.order.chain().number, queue.order.chain().last});
}

Kernel* LaunchCache::borrow_and_set(const Caller& caller, Handle kernel, std::uint32_t index,
                                    ArgumentValue value) {
    if (!active() || !borrow_kernel(kernel, caller.thread.id)) return nullptr;
    if (value.may_be_handle) borrow_object(table_.peek(reinterpret_cast<Handle>(value.bytes)));
    return set_argument(caller, kernel, index, value);
}

bool LaunchCache::is_event_in_model(Handle handle, const Queue& queue) const {
    const Object* event = table_.peek(handle);
    return event && event->type == Type::event && event->references > 0 &&
           static_cast<const Event*>(event)->position.at.chain == &queue.order.chain();
}

bool LaunchCache::is_lent_for(const Storage& storage, const LentQueue& queue) const {
    return storage.borrower == this && std::ranges::none_of(launches_, [&](const Launch& launch) {
               return launch.queue != &queue &&
                      std::ranges::any_of(launch.accesses,
                                          [&](const Access& access) { return access.storage == &storage; });
           });
}

bool LaunchCache::add_launch(Caller& caller, const Request& request) {
    if (!has_room(launches_)) return false;
    LentQueue* queue = borrow_queue(request.queue);
    LentKernel* kernel = queue ? borrow_kernel(request.kernel, caller.thread.id) : nullptr;
    if (!kernel || kernel->kernel->platform != queue->queue->platform) return false;

    Command command{request};
    command.kernel = kernel->kernel;
    command.queue = queue->queue;
    rebind(*command.kernel);
    tracker_.kernels.add_arguments(caller, command);
    const SkipUntil until = rules_.may_skip(Repeat{caller, command, queue->last + 1});
    if (until.seq <= queue->last + 1) return false;
    for (const Access& access : command.accesses) {
        Storage* storage = access.storage.get();
        if (!storage || !storage->is_private_to(queue->queue->order.chain())) return false;
        if (storage->borrower && !is_lent_for(*storage, *queue)) return false;
        if (!storage->borrower) borrow(*storage);
    }
    launches_.push_back({.site = caller.site,
                         .shows_on_host = command.shows_on_host(),
                         .queue_handle = request.queue,
                         .queue = queue,
                         .kernel = kernel,
                         .binding = kernel->binding,
                         .seen_from = until.seq,
                         .accesses = {command.accesses.begin(), command.accesses.end()},
                         .other_objects = {command.other_objects.begin(), command.other_objects.end()}});
    return true;
}

bool LaunchCache::borrow_and_begin(Caller& caller, const Request& request) {
    thread_ = caller.thread.id;
    if (active()) {
        if (!find_launch(caller.site, request)) add_launch(caller, request);
    } else if (!std::exchange(paid_off_, true) || !add_launch(caller, request)) {
        rest_ = std::exchange(next_rest_, std::min((2 * next_rest_) + 1, longest_rest));
    }
    return begin_launch(caller, request, true);
}

void LaunchCache::abandon_launch() {
    write_back();
    if (const Ref<Kernel> kernel = std::exchange(interrupted_, nullptr)) kernel->end_launch();
}

void LaunchCache::rebind(Kernel& kernel) const {
    for (Argument& argument : kernel.arguments) {
        if (argument.parameter.kind != Parameter::Kind::value) argument.object = lent_object(argument.value);
    }
}

void LaunchCache::transcribe_launches() {
    SmallVector<Launch*, 8> latest;
    for (Launch& launch : launches_) {
        if (launch.turn != 0) latest.push_back(&launch);
    }
    std::ranges::sort(latest, {}, &Launch::turn);

    Thread thread{thread_};
    for (Launch* launch : latest) {
        Request request;
        request.kind = Request::Kind::launch;
        request.range_hash = launch->range_hash;
        request.group_hash = launch->group_hash;
        Command command{request};
        command.queue = launch->queue->queue;
        command.kernel = launch->kernel->kernel;
        command.accesses.assign(launch->accesses.begin(), launch->accesses.end());
        command.other_objects.assign(launch->other_objects.begin(), launch->other_objects.end());
        tracker_.commands.commit_repeat({thread, launch->site}, command, launch->seq);
    }
}

void LaunchCache::write_back() {
    if (!active()) return;
    const platform::SpinLock::Hold hold{lock_};
    table_.end_lending(*this);
    for (Lendable* each : borrowed_) each->borrower = nullptr;
    if (const Launch* begun = std::exchange(begun_, nullptr)) interrupted_ = begun->kernel->kernel;

    for (const LentKernel& lent : kernels_) rebind(*lent.kernel);
    transcribe_launches();
    SmallVector<Queue*, 2> queues;
    for (const LentQueue& lent : queues_) queues.push_back(lent.queue);
    Thread thread{thread_};
    for (const Ref<Event>& event : events_.close({queues.data(), queues.size()}))
        tracker_.lifetimes.created({thread, event->created}, event);

    paid_off_ = std::exchange(turns_, 0) > 2 * launches_.size();
    if (paid_off_) next_rest_ = 0;
    borrowed_.clear();
    launches_.clear();
    objects_.clear();
    kernels_.clear();
    queues_.clear();
    active_.store(false, std::memory_order_relaxed);
}

bool LaunchCache::holds_event(Handle handle) {
    const platform::SpinLock::Hold hold{lock_};
    return events_.queue_of(handle) != nullptr;
}

std::optional<std::uint64_t> LaunchCache::saw_released(Handle handle) {
    const platform::SpinLock::Hold hold{lock_};
    return events_.serial_at_release(handle);
}

Ref<Event> LaunchCache::released_event(Handle handle) {
    write_back();
    const platform::SpinLock::Hold hold{lock_};
    return events_.released(handle);
}

}  // namespace cleat::rules
