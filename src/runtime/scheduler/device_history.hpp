#pragma once

#include "device_profile.hpp"
#include "interference.hpp"

#include <map>
#include <mutex>
#include <string>
#include <typeindex>
#include <vector>

namespace cleat::detail::scheduling {

/// What the batches of one scheduler tell each other about its devices. Its lock is taken last.
class device_history {
public:
    explicit device_history(std::size_t devices) : entries_(devices) {}

    /// `work` is the type of a batch's functions.
    experience recall(std::size_t device, std::type_index work) {
        const std::lock_guard held{mutex_};
        return entries_[device].lessons[work];
    }

    void remember(std::size_t device, std::type_index work, const experience& lesson) {
        const std::lock_guard held{mutex_};
        entries_[device].lessons[work] = lesson;
    }

    /// Why the device is gone for good, or empty.
    std::string loss_of(std::size_t device) {
        const std::lock_guard held{mutex_};
        return entries_[device].loss;
    }

    void note_loss(std::size_t device, const std::string& reason) {
        const std::lock_guard held{mutex_};
        if (entries_[device].loss.empty()) entries_[device].loss = reason;
    }

    /// Gives the cores for a job, which are those of the jobs that the device already has: two shares at
    /// once would spare nothing, and would be two queues on a driver that bears only one.
    cores begin_job(std::size_t device, cores wanted) {
        const std::lock_guard held{mutex_};
        entry& state = entries_[device];
        if (state.jobs++ == 0) state.taken = wanted;
        return state.taken;
    }

    void end_job(std::size_t device) {
        const std::lock_guard held{mutex_};
        --entries_[device].jobs;
    }

private:
    struct entry {
        std::map<std::type_index, experience> lessons;
        std::string loss;
        std::size_t jobs = 0;
        cores taken = cores::none;
    };

    std::mutex mutex_;
    std::vector<entry> entries_;
};

}  // namespace cleat::detail::scheduling
