#include "outside_events.hpp"

#include "runtime/devices/driver.hpp"

namespace cleat::detail {
namespace {

/// Shared by all contexts and never destroyed, so that a late or lost callback harms and leaks nothing.
/// Its mutex also guards the members of every outside_events.
struct doorbell {
    std::mutex mutex;
    std::condition_variable wake;
    std::uint64_t rings = 0;

    static doorbell& instance() {
        static auto* const bell = new doorbell;
        return *bell;
    }

    static void CL_CALLBACK ring(cl_event /*unused*/ = nullptr, cl_int /*unused*/ = 0,
                                 void* /*unused*/ = nullptr) {
        doorbell& bell = instance();
        const std::lock_guard lock{bell.mutex};
        ++bell.rings;
        bell.wake.notify_all();
    }
};

}  // namespace

class outside_events::outsider final : public event_state {
public:
    outsider(std::shared_ptr<dispatcher> owner, owned<cl_event> raw, site where)
        : event_state(std::move(owner)), native_(std::move(raw)), where_(where) {
        auto* const its_queue = query_value<cl_command_queue>("clGetEventInfo", clGetEventInfo, native_.get(),
                                                              CL_EVENT_COMMAND_QUEUE);
        if (its_queue) {
            check(clFlush(its_queue), "clFlush", where);
        } else {
            postponement_.emplace();
        }
        // Polling covers for a refusal.
        clSetEventCallback(native_.get(), CL_COMPLETE, doorbell::ring, nullptr);
    }

    cl_event native(site /*where*/) override { return native_.get(); }

    /// Returns whether it has ended.
    bool poll() {
        try {
            cl_event raw = native_.get();
            const auto status =
                query_value<cl_int>("clGetEventInfo", clGetEventInfo, raw, CL_EVENT_COMMAND_EXECUTION_STATUS);
            if (status > CL_COMPLETE) return false;
            if (status < CL_COMPLETE) throw driver_error(status, "", where_, "an outside event failed");
            check(clWaitForEvents(1, &raw), "clWaitForEvents", where_);
            end(nullptr);
        } catch (const error&) {
            end(get_dispatcher()->fail(std::current_exception()));
        }
        return true;
    }

    void cancel() { end(cancellation("the context was destroyed before an outside event ended", where_)); }

private:
    void end(failure_ptr problem) {
        postponement_.reset();
        settle(std::move(problem));
    }

    const owned<cl_event> native_;
    const site where_;
    std::optional<release_postponement> postponement_;
};

event_ptr outside_events::follow(owned<cl_event> native, site where) {
    auto state = std::make_shared<outsider>(dispatcher_, std::move(native), where);

    std::unique_lock lock{doorbell::instance().mutex};
    arrivals_.push_back(state);
    const bool was_polling = std::exchange(polling_, true);
    lock.unlock();

    if (was_polling) {
        doorbell::ring();
    } else {
        dispatcher_->workers().post([self = shared_from_this()] { self->poll_until_none_left(); });
    }
    return state;
}

void outside_events::poll_until_none_left() {
    constexpr std::chrono::milliseconds pause{10};
    worker_pool::task_is_background();
    doorbell& bell = doorbell::instance();
    std::vector<std::shared_ptr<outsider>> pending;

    std::unique_lock lock{bell.mutex};
    while (!pending.empty() || !arrivals_.empty()) {
        pending.insert(pending.end(), arrivals_.begin(), arrivals_.end());
        arrivals_.clear();
        const bool last_round = stopping_;
        const std::uint64_t rings_before = bell.rings;
        lock.unlock();

        std::erase_if(pending, [](const auto& state) { return state->poll(); });
        if (last_round) {
            for (const auto& state : std::exchange(pending, {})) state->cancel();
        }

        lock.lock();
        if (!pending.empty()) bell.wake.wait_for(lock, pause, [&] { return bell.rings != rings_before; });
    }
    polling_ = false;
}

void outside_events::stop() {
    {
        const std::lock_guard lock{doorbell::instance().mutex};
        stopping_ = true;
    }
    doorbell::ring();
}

}  // namespace cleat::detail
