#pragma once

#include "dependency_tracker.hpp"
#include "launch_order.hpp"
#include "runtime/devices/driver.hpp"
#include "runtime/memory/host_heap.hpp"

#include <unordered_map>

namespace cleat::detail {

/// Whether a driver call that failed so might succeed with more memory free.
bool may_lack_memory(const error& problem);

/// What cleat needs to know of a device on its hot paths.
struct device_traits {
    explicit device_traits(const device& target);

    /// How long a thread may keep its core in the hope of saving a wake-up. 0 if the device needs the cores.
    std::chrono::microseconds spin;
    /// A queue whose unfinished commands keep more memory alive than this counts as full.
    std::size_t backlog_bytes;
    std::size_t largest_allocation;
    std::size_t largest_fill;
    std::size_t sub_buffer_alignment;
    std::size_t local_bytes;
    bool has_images;
    bool shares_host_memory;
    bool has_transfer_queues;
    bool wait_by_polling;
    bool starts_unflushed;
    bool can_peek;
    bool one_kernel_at_a_time;
    bool one_grid_at_a_time;
    bool keep_sub_buffers;
    bool copy_through_parent;
    bool check_availability;

    /// Often enough to keep the device busy, and too seldom to cost anything.
    sequence commands_between_flushes() const { return starts_unflushed ? 512 : 64; }
};

/// Orders, holds, submits and retires the commands of one context.
///
/// One lock guards all of its queues and memory tracks, since a command can touch any of them. Under
/// it, the driver is only called in ways that do not block, and the user's code is never called.
///
/// submission.cpp takes commands to the driver, holding.cpp keeps those that cannot go yet,
/// completion.cpp learns of their end, and device_heap.cpp finds memory for them.
class engine : public std::enable_shared_from_this<engine> {
public:
    engine(owned<cl_context> raw, cleat::device chosen, const context_options& options);

    const cleat::device target;
    /// A part of the target that the raw context has too. A scheduler sets it before the context is used.
    cleat::device sub_device;
    const owned<cl_context> native;
    const device_traits traits;
    const std::shared_ptr<block_pool> device_heap;
    host_heap host_memory;
    const std::shared_ptr<dispatcher> home;

    /// The engine's lock. What must not happen under it is collected here and done on unlocking.
    class guard {
    public:
        explicit guard(engine& owner) : owner_(owner) { lock(); }
        ~guard() {
            if (lock_) unlock();
        }
        guard(const guard&) = delete;
        guard& operator=(const guard&) = delete;

        void lock() { lock_ = lock_eagerly(owner_.mutex_, owner_.traits.spin); }
        void unlock() noexcept {
            lock_.unlock();
            if (!to_watch_.empty() || !to_destroy_.empty() || !to_release_.empty() || !to_settle_.empty())
                catch_up();
        }

    private:
        friend engine;

        void catch_up() noexcept;

        engine& owner_;
        std::unique_lock<std::mutex> lock_;
        std::vector<std::pair<event_ptr, failure_ptr>> to_settle_;
        std::vector<std::shared_ptr<void>> to_release_;
        std::vector<held_command> to_destroy_;
        std::vector<std::shared_ptr<queue_state>> to_watch_;
    };

    void require_open(site where) const;

    void add_queue(std::shared_ptr<queue_state> line);
    void abandon_queue(queue_state& line) noexcept;
    /// A queue's lane, or the queue itself if it cannot use one now.
    queue_state& transfer_queue_of(queue_state& line, direction way, site where);
    /// Takes note that others get the raw queue. Returns whether it has yet to catch up with its lanes.
    bool share_queue(queue_state& line, site where);

    /// An object from the heap, whole apart from its size, for first use on `line`. `make` creates the
    /// driver's object for a new one.
    std::shared_ptr<memory_state> allocate(const queue_state& line, const block_shape& shape, site where,
                                           const std::function<owned<cl_mem>()>& make);
    void trim();

    /// Makes an attempt that changes nothing if it throws, and a second one if memory was short.
    template <class Attempt>
    auto with_enough_memory(const Attempt& attempt) {
        return retry_if_short(attempt, [this] {
            guard lock{*this};
            reclaim(lock);
        });
    }

    /// Waits outside the lock for a command that has been submitted.
    void wait_until_ended(guard& lock, const point& command);

    /// Submits a command or holds it. The result is null unless the command is observed.
    std::shared_ptr<command_event> issue(queue_state& line, command& what);

    /// A short cut for the launches of a loop, where issue() would find nothing to do but count. Returns
    /// false, with nothing changed, if that is not so or if the driver is short of memory.
    template <class Enqueue>
    bool try_plain_launch(queue_state& line, const bare_launch& launch, const Enqueue& enqueue);
    /// The same for an observed launch that can share a later one's driver event. Returns null for false.
    std::shared_ptr<command_event> try_batched_launch(queue_state& line, const bare_launch& launch,
                                                      const command::enqueuer& enqueue,
                                                      const launch_kind& kind, site where);

    /// Dooms a command if it is still held, and returns whether it was.
    bool revoke(const point& at, const failure_ptr& reason);
    /// Dooms the held commands that follow a gate in its queue.
    void cancel_after(const point& gate, const failure_ptr& reason);
    /// Submits the held commands that can go now.
    void pump();

    /// Has a worker thread retire commands up to `at`.
    void demand(const point& at);
    /// Waits in the driver and retires commands up to `at`. Does nothing if that is still held.
    void drive(const point& at);
    /// Flushes, and throws if the driver has no event for the command.
    cl_event export_event(command_event& observer, site where);
    prerequisites prerequisites_of(const point& at);

    /// The one dependency_tracker of an allocation that is also known outside, however often it is wrapped.
    std::shared_ptr<dependency_tracker> share_tracker(guard& lock, const void* allocation,
                                                      std::shared_ptr<dependency_tracker> own);

    /// The order that all kernels of a name share, or null if the driver needs none.
    launch_order* launch_order_of(const std::string& kernel_name);

    /// Cancels what is held, waits for the rest, and refuses new commands.
    void shut_down();

private:
    /// Null unless it is a command of this context, which the driver can wait for in cleat's place.
    const command_event* as_own_command(const event& any) const;

    std::vector<point> find_dependencies(queue_state& line, command& what);
    void record_accesses(queue_state& line, const command& what);
    bool can_submit(const command& what, std::span<const point> dependencies, bool doomed) const;
    failure_ptr inherited_failure(const command& what) const;
    std::vector<cl_event> prepare_waits(queue_state& line, const command& what,
                                        std::vector<point>& dependencies);
    void submit(guard& lock, queue_state& line, const command& what, std::vector<point> dependencies,
                std::shared_ptr<command_event> observer);
    void skip(guard& lock, queue_state& line, const command& what, std::vector<point> dependencies,
              const std::shared_ptr<command_event>& observer, const failure_ptr& reason);
    inline bool is_plain(const queue_state& line, const bare_launch& launch) const;
    template <class Enqueue>
    bool submit_plain(queue_state& line, const bare_launch& launch, const Enqueue& enqueue);
    bool joins_stream(queue_state& line, const command& what);
    void mark_tail(queue_state& line, site where);
    bool try_mark_tail(queue_state& line);
    static cl_int flush(queue_state& line);

    std::shared_ptr<command_event> hold(guard& lock, queue_state& line, const command& what,
                                        std::vector<point> dependencies);
    void doom(guard& lock, held_command& held, const failure_ptr& reason);
    void pump(guard& lock);
    void release_first_held(guard& lock, queue_state& line);
    void submit_held(guard& lock, queue_state& line, held_command& held);
    void make_foreign_call(guard& lock, queue_state& line, held_command& held);

    block_pool::loan create_block(const block_shape& shape, const std::function<owned<cl_mem>()>& make);
    block_pool::loan reuse_at_once(const queue_state& line, const block_shape& shape);
    block_pool::loan reuse_or_reserve(const queue_state& line, const block_shape& shape);
    void shed_excess(guard& lock);
    void keep_an_eye_on(guard& lock, const point& command);
    /// Waits for all submitted commands, and frees what is idle.
    void reclaim(guard& lock);
    /// Throws a better error, if that one says that memory has run out.
    void explain_lack_of_memory(const error& problem) const;

    template <class Attempt, class Remedy>
    auto retry_if_short(const Attempt& attempt, const Remedy& remedy) {
        try {
            return attempt();
        } catch (const error& problem) {
            if (!may_lack_memory(problem) && problem.kind() != errc::out_of_memory) throw;
        }
        remedy();
        try {
            return attempt();
        } catch (const error& problem) {
            explain_lack_of_memory(problem);
            throw;
        }
    }

    void tend(guard& lock, queue_state& line);
    void watch(queue_state& line);
    bool let_completions_gather(guard& lock, queue_state& line);
    static void confirm_ended(queue_state& line);
    void drain(guard& lock, queue_state& line);
    void bound_backlog(guard& lock, queue_state& line);
    void advance(guard& lock, queue_state& line, sequence number, bool look_ahead = false);
    bool may_delay_flush(const queue_state& line) const;
    /// Polls, where the driver's wait will not do. Returns the status last seen. `unflushed` is a queue whose
    /// flush has been delayed, or null.
    cl_int poll(cl_event raw, cl_command_queue unflushed) const;
    void retire(guard& lock, queue_state& line, sequence number);
    void lose(cl_int status, const char* call, site where);

    std::mutex mutex_;
    std::condition_variable held_command_left_;
    std::atomic<bool> closed_ = false;
    /// After a command has failed in the driver, OpenCL promises nothing more of its context.
    failure_ptr lost_;
    std::vector<std::shared_ptr<queue_state>> lines_;
    point last_kernel_;
    std::unordered_map<std::string, launch_order> launch_orders_;
    std::unordered_map<const void*, std::shared_ptr<dependency_tracker>> shared_trackers_;
    std::size_t next_tracker_sweep_ = 0;
};

}  // namespace cleat::detail
