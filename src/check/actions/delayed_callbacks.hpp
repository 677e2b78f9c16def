#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "check/process/opencl.hpp"
#include "check/process/session.hpp"

namespace cleat::intercept {

/// Carries out the plan for callbacks: delivers those that the rules held back, in the order in which the
/// driver called them.
///
/// It has a thread of its own, since delivering inside the program's clFlush could deadlock on a lock that
/// the program holds. The thread lives only while there is something to hold back. If a callback blocks
/// it, another thread takes over those of other queues, which the driver might have run side by side.
class DelayedCallbacks {
public:
    using Delivery = std::function<void(Session&)>;

    static DelayedCallbacks& of(const Session& session) {
        return session.process().notes.of<DelayedCallbacks>();
    }

    /// After the program has set a callback, which the driver may never call.
    void callback_set(const Session& session);

    /// The driver has called the callback. Delivers it now or later.
    void deliver(Session& session, const model::Ref<model::Callback>& callback, cl_event event, cl_int status,
                 const Delivery& delivery);

    /// For a callback that says that these commands are over, such as a destructor's: theirs have to come
    /// first. There is at least one, and the last gives its queue.
    void deliver_after(Session& session, std::span<const model::Position> commands, const Delivery& delivery);

    /// Gives released callbacks a moment to run: on some drivers they have when a wait returns.
    void let_catch_up(Session& session);

private:
    using Turn = std::uint64_t;
    using QueueNumber = std::uint32_t;
    struct Ready {
        QueueNumber queue = 0;
        Delivery delivery;
    };
    struct Running {
        QueueNumber queue = 0;
        model::Time began = 0;
    };
    struct Parked {
        Turn turn = 0;
        model::Ref<model::Callback> callback;
        Delivery delivery;
    };

    /// Whether callbacks are waiting or running here. Later ones queue up behind, to keep their order.
    bool is_busy() const { return !stuck_ && (!in_delivery_.empty() || !ready_.empty()); }
    void take_released(const Session& session);
    void make_ready(const Session& session, Turn turn, const model::Position& command, Delivery delivery);
    bool is_next_of_its_queue(const Ready& ready) const;
    std::map<Turn, Ready>::iterator find_due(model::Time now);
    /// Starts a thread if none is free, and something is held or ready.
    void start(const Session& session);
    void run();

    std::unordered_map<const model::Callback*, Parked> held_;
    std::map<Turn, Ready> ready_;
    std::map<Turn, Running> in_delivery_;
    Turn turns_ = 0;
    unsigned free_threads_ = 0;
    bool stuck_ = false;  ///< The callback being delivered has outlasted a wait for it.
};

}  // namespace cleat::intercept
