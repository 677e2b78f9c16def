// The real scheduler, with simulated devices and threads on a virtual clock.
#pragma once

#include "runtime/scheduler/roster.hpp"

#include <cmath>
#include <map>
#include <random>

constexpr double never = HUGE_VAL;

/// Works on one job at a time, in the order given.
struct simulated_device {
    /// Elements in a second.
    double speed = 1;
    double changes_at = never, later_speed = 0;
    double fails_at = never;
    /// Added to every job, and to the first.
    double overhead = 0, start_up = 0;
    /// A job's time varies by up to this fraction.
    double jitter = 0;
    bool uses_host_cores = false;
    /// Multiplies the time of a job that is given while a CPU device is busy on all of its cores.
    double slowed_by_cpu = 1;
    /// The part of its speed that a CPU keeps on half of its cores, or 0 if it cannot be divided.
    double on_half = 0;
    double lanes = 0;

    double elements_by(double time) const {
        time = std::min(time, fails_at);
        return time <= changes_at ? speed * time : speed * changes_at + later_speed * (time - changes_at);
    }

    double end_of(double elements, double start) const {
        const double before_change = std::max(changes_at - start, 0.0) * speed;
        if (elements <= before_change) return start + elements / speed;
        return std::max(start, changes_at) + (elements - before_change) / later_speed;
    }
};

class simulated_pool final : public cleat::detail::scheduling::device_pool {
public:
    simulated_pool(std::vector<simulated_device> devices, unsigned seed)
        : devices_(std::move(devices)), free_at_(devices_.size()), all_cores_until_(free_at_), random_(seed) {
        for (const simulated_device& each : devices_) {
            const std::size_t index = members.size();
            const auto slots = [index] {
                const auto state =
                    std::make_shared<cleat::detail::worker_state>(cleat::detail::worker_state{0, index});
                return std::vector(cleat::scheduler_options{}.jobs_per_device,
                                   cleat::detail::wrap<cleat::worker>(state));
            };
            members.push_back({.name = "device " + std::to_string(index),
                               .profile = {each.uses_host_cores, each.on_half > 0, each.lanes},
                               .slots = slots(),
                               .sparing_slots = slots()});
        }
    }

    double now() const override { return now_; }
    void post(task work) override { agenda_.emplace(now_ + wake_up, std::move(work)); }
    void post_for(std::size_t /*device*/, task work) override { post(std::move(work)); }
    bool survives(const cleat::worker& on) override { return now_ < devices_[on.index()].fails_at; }
    std::size_t take_widest_launch(const cleat::worker& /*on*/) override { return launch_width; }
    cleat::detail::failure_ptr take_skip_reason(const cleat::worker& /*on*/) override { return nullptr; }
    double time_to_bring(std::size_t device, const cleat::job_uses& uses) const override {
        return distance(device, uses);
    }
    void close() override {}

    /// What a job calls in place of a kernel. The result is the first element's number.
    cleat::future<std::size_t> compute(const cleat::worker& on, cleat::interval elements) {
        simulated_device& device = devices_[on.index()];
        double effort = 1 + device.jitter * std::uniform_real_distribution{-1.0, 1.0}(random_);
        extra_effort_ += static_cast<double>(elements.size()) * (effort - 1);
        for (const double until : all_cores_until_) effort *= until > now_ ? device.slowed_by_cpu : 1;
        const bool on_half = on == members[on.index()].sparing_slots.front();
        if (on_half) effort /= device.on_half;
        if (on_half && all_cores_until_[on.index()] > now_)
            throw std::logic_error("two shares of a CPU at once");
        double& end = free_at_[on.index()];
        end = device.end_of(static_cast<double>(elements.size()) * effort,
                            std::max(now_, end) + device.overhead + std::exchange(device.start_up, 0));
        if (device.uses_host_cores && !on_half) all_cores_until_[on.index()] = std::min(end, device.fails_at);

        const cleat::event done = cleat::detail::start_coroutine();
        const bool fails = end >= device.fails_at;
        agenda_.emplace(fails ? std::max(now_, device.fails_at) : end, [=] {
            const cleat::error loss{cleat::errc::driver, "unplugged"};
            cleat::detail::end_coroutine(done, std::make_shared<std::size_t>(elements.begin),
                                         fails ? std::make_exception_ptr(loss) : nullptr);
        });
        return cleat::detail::event_cast<cleat::future<std::size_t>>(done);
    }

    /// Returns false if nothing is left to happen.
    bool step() {
        if (agenda_.empty()) return false;
        const auto next = agenda_.extract(agenda_.begin());
        now_ = next.key();
        next.mapped()();
        return true;
    }

    /// What all devices together could have done by now, with no scheduler.
    double capacity() const {
        double sum = -extra_effort_;
        for (const simulated_device& each : devices_) sum += each.elements_by(now_);
        return sum;
    }

    std::size_t launch_width = 0;
    std::function<double(std::size_t device, const cleat::job_uses&)> distance;

private:
    static constexpr double wake_up = 20e-6;

    std::vector<simulated_device> devices_;
    std::vector<double> free_at_, all_cores_until_;
    std::mt19937 random_;
    std::multimap<double, task> agenda_;
    double now_ = 0, extra_effort_ = 0;
};

class simulation {
public:
    explicit simulation(std::vector<simulated_device> models, unsigned seed = 1)
        : world(std::make_shared<simulated_pool>(std::move(models), seed)),
          devices(cleat::detail::wrap<cleat::scheduler>(
              std::make_shared<cleat::detail::scheduler_state>(world, cleat::context_options{}))) {}

    ~simulation() {
        while (world->step()) {
        }
    }

    cleat::batch for_each(std::size_t count, const cleat::batch_options& options = {}) {
        const auto source = [this, count, next = std::size_t{0}]() mutable -> std::optional<cleat::interval> {
            if (next == count) return std::nullopt;
            most_in_flight = std::max(most_in_flight, ++next - delivered.size());
            return cleat::interval{next - 1, next};
        };
        return finish(devices.for_each(std::function{source}, work(), keep(), options));
    }

    /// As for_each(), where the number of jobs is known beforehand.
    cleat::batch for_each_of(std::size_t count, const cleat::batch_options& options = {}) {
        std::vector<cleat::interval> jobs(count);
        for (std::size_t job = 0; job < count; ++job) jobs[job] = {job, job + 1};
        return finish(devices.for_each(std::move(jobs), work(), keep(), options));
    }

    cleat::batch split(const cleat::split_range& whole, const cleat::batch_options& options = {}) {
        return finish(devices.split(whole, work(), keep(), options));
    }

    cleat::batch finish(cleat::batch running) {
        while (!running.ready()) {
            if (world->step()) continue;
            std::fputs("the scheduler has stalled\n", stderr);
            std::abort();
        }
        return running;
    }

    double efficiency(std::size_t count) const { return static_cast<double>(count) / world->capacity(); }

    const std::shared_ptr<simulated_pool> world;
    const cleat::scheduler devices;
    std::vector<cleat::interval> delivered;
    std::size_t most_in_flight = 0;

private:
    std::function<cleat::future<std::size_t>(const cleat::worker&, cleat::interval)> work() {
        return [this](const cleat::worker& on, cleat::interval job) { return world->compute(on, job); };
    }

    std::function<void(cleat::interval, std::size_t)> keep() {
        return [this](cleat::interval job, std::size_t result) {
            if (result != job.begin) throw std::logic_error("a job was given another's result");
            delivered.push_back(job);
        };
    }
};
