#include "device_pool.hpp"

#include "opening.hpp"
#include "runtime/states.hpp"

namespace cleat::detail::scheduling {
namespace {

class real_pool final : public device_pool {
public:
    real_pool(const std::vector<device>& devices, const scheduler_options& options, site where) {
        const std::uint64_t identity = new_identity();
        for (const device& target : devices) require(target, "device", where);
        const bool has_others = !std::all_of(devices.begin(), devices.end(), runs_on_host_cores);
        for (const device& target : devices) {
            members.push_back(open_member(target, {identity, members.size()}, options, has_others, where));
            dispatchers_.push_back(
                std::make_shared<dispatcher>(context_options{}, std::chrono::microseconds{0}));
        }
    }

    seconds now() const override { return std::chrono::duration<seconds>{clock::now() - opened_}.count(); }
    void post(task work) override { pool_->post(std::move(work)); }
    void post_for(std::size_t device, task work) override { dispatchers_[device]->post(std::move(work)); }

    bool survives(const worker& on) override {
        try {
            on.queue().finish();
            return members[on.index()].device.info<cl_bool>(CL_DEVICE_AVAILABLE) == CL_TRUE;
        } catch (const error& problem) {
            if (problem.kind() != errc::driver) return true;
            // A lost context refuses to wait, but its transfers must be over before the job runs again.
            clFinish(on.queue().native());
            return false;
        } catch (...) {
            return true;
        }
    }

    std::size_t take_widest_launch(const worker& on) override {
        return state_of(state_of(on)->queue)->lease->queue->widest_launch.exchange(0);
    }

    failure_ptr take_skip_reason(const worker& on) override {
        const queue_lease& lease = *state_of(state_of(on)->queue)->lease;
        const engine_lock lock{*lease.core};
        failure_ptr reason = std::exchange(lease.queue->skip_reason, failure_ptr{}).value_or(nullptr);
        return reason && !reason->is_observed() ? reason : nullptr;
    }

    void close() override {
        for (const auto& turns : dispatchers_) turns->stop();
        pool_->stop();
        for (pool_member& member : members) member.slots = member.sparing_slots = {};
    }

private:
    const clock::time_point opened_ = clock::now();
    const std::shared_ptr<worker_pool> pool_ = std::make_shared<worker_pool>(std::chrono::microseconds{0});
    std::vector<std::shared_ptr<dispatcher>> dispatchers_;
};

blame blame_for(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const left_out_error&) {
        return blame::compiler;
    } catch (const error& problem) {
        const cl_int status = problem.status();
        const bool is_short = problem.kind() == errc::out_of_memory || status == CL_DEVICE_NOT_AVAILABLE ||
                              status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
                              status == CL_OUT_OF_HOST_MEMORY;
        return is_short ? blame::shortage : blame::job;
    } catch (...) {
        return blame::job;
    }
}

}  // namespace

blame device_pool::judge(const worker& on, const std::exception_ptr& reason) {
    return survives(on) ? blame_for(reason) : blame::loss;
}

std::shared_ptr<device_pool> open_pool(const std::vector<device>& devices, const scheduler_options& options,
                                       site where) {
    return std::make_shared<real_pool>(devices, options, where);
}

std::string message_of(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const std::exception& problem) {
        return problem.what();
    } catch (...) {
        return "an exception of unknown type";
    }
}

}  // namespace cleat::detail::scheduling
