#pragma once

#include "check/process/opencl.hpp"
#include "check/process/session.hpp"

namespace cleat::intercept {

template <class H>
H handle_of(const model::Object& object) {
    return static_cast<H>(const_cast<void*>(object.handle));
}

/// A reference of cleat's own to one of the program's queues, which another thread may release at any time.
class HeldQueue {
public:
    /// Holds nothing if the driver has heard of the queue's last release.
    HeldQueue(Session& session, const model::Queue& queue) : session_{session} {
        if (queue.references <= 0 && !queue.is_kept) return;
        handle_ = handle_of<cl_command_queue>(queue);
        std::uint32_t& retains = queue.notes.of<Retaining>().count;
        ++retains;
        session.ask_driver([&] { return clRetainCommandQueue(handle_); });
        --retains;
    }
    HeldQueue(const HeldQueue&) = delete;
    HeldQueue& operator=(const HeldQueue&) = delete;
    ~HeldQueue() {
        if (handle_) session_.ask_driver([&] { return clReleaseCommandQueue(handle_); });
    }

    cl_command_queue get() const { return handle_; }

    /// Comes between the model's last release of the queue and the driver's.
    static void await_retains(Session& session, const model::Object& queue) {
        constexpr model::Time pause_ns = 50'000;
        const auto* retaining = queue.notes.find<Retaining>();
        while (retaining && retaining->count > 0)
            session.sleep_until(session.process().host.now() + pause_ns);
    }

private:
    struct Retaining {
        std::uint32_t count = 0;
    };

    Session& session_;
    cl_command_queue handle_ = nullptr;
};

}  // namespace cleat::intercept
