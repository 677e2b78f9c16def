// Work for several devices at once. <cleat/cleat.hpp> does not include this header.
#pragma once

#include <cleat/cleat.hpp>
#include <cleat/scheduler_batch.hpp>
#include <cleat/scheduler_jobs.hpp>

namespace cleat {

/// A device for which scheduler::prepare() has no value.
struct left_out_device {
    /// Its place in the scheduler's list.
    std::size_t index = 0;
    cleat::device device;
    std::string reason;
};

namespace detail {
class scheduler_state;
struct worker_state;
struct prepared_values;

void* prepared_value(const handle<prepared_values>& values, const worker& on, site where);
std::vector<left_out_device> left_out_of(const handle<prepared_values>& values, site where);
}  // namespace detail

/// Where a job runs.
class worker : public detail::handle<detail::worker_state> {
public:
    worker() = default;

    /// The device's place in the scheduler's list.
    std::size_t index() const;
    cleat::context context() const;
    /// Where the driver allows, jobs that are on a device together have different queues, so that they
    /// overlap. Beside a GPU, a CPU's queue may be on a sub-device, which leaves cores to the host.
    cleat::queue queue() const;
};

/// A value for each device of a scheduler. Made by scheduler::prepare().
template <class T>
class per_device : public detail::handle<detail::prepared_values> {
public:
    per_device() = default;

    T& operator[](const worker& on) const {
        return *static_cast<T*>(detail::prepared_value(*this, on, detail::site::current()));
    }

    /// The devices that could not build the program, or had failed. Jobs that ask for their value go
    /// elsewhere.
    std::vector<left_out_device> left_out() const {
        return detail::left_out_of(*this, detail::site::current());
    }
};

/// Stands for `work` in for_each() or split(), and has each job say what it does with arrays. `uses(job)`
/// returns job_uses, and is called once for each job, as the jobs are read.
///
///     cleat::with_uses([&](int row) { return cleat::job_uses{cleat::updates(rows[row])}; }, work)
///
/// A job then goes where its data is, unless moving that pays. It begins only when the batch's earlier jobs
/// have ended that write what it uses, or read what it writes.
template <class Uses, class Work>
[[nodiscard]] detail::declared_work<Uses, Work> with_uses(Uses uses, Work work) {
    return {std::move(uses), std::move(work)};
}

struct scheduler_options {
    /// How many jobs of a batch a device has at once, from 1 to 64.
    std::size_t jobs_per_device = 2;
    /// For every device's context. Its error handler also hears of batches that failed unobserved.
    context_options context{};
};

/// Hands a device its next job when it has finished one. The devices may be of different platforms.
///
///     cleat::scheduler devices{cleat::all_devices()};
///     auto blur = devices.prepare([](const cleat::context& ctx) { return build_blur(ctx); });
///     devices.for_each(frames, [&](const cleat::worker& on, const frame& input) {
///         auto pixels = on.queue().upload(input);
///         on.queue().run(blur[on], pixels.size(), pixels);
///         return on.queue().download(pixels);
///     }, show).wait();
///
/// If a device fails, its jobs run again on another, and each result is delivered once. Threads may share a
/// scheduler. Letting go of the last copy cancels its batches, and blocks until their jobs have ended.
class scheduler : public detail::handle<detail::scheduler_state> {
    using site = detail::site;

public:
    scheduler() = default;
    /// Makes a context for each device. List the best first. Throws errc::no_device if none works.
    explicit scheduler(const std::vector<device>& devices, const scheduler_options& options = {},
                       site where = site::current());

    /// Calls `make(context)` for all devices at once, and waits: the place to build programs and upload
    /// what every job needs. If a device fails meanwhile, or cannot build what another can, jobs that ask for
    /// its value go to another. The error handler is told which device cannot build.
    template <std::invocable<const context&> Make>
    [[nodiscard]] auto prepare(const Make& make, site where = site::current()) const {
        using value = std::remove_cvref_t<std::invoke_result_t<const Make&, const context&>>;
        return detail::wrap<per_device<value>>(prepare_values(
            [&make](const context& owner) { return std::make_shared<value>(make(owner)); }, where));
    }

    /// Calls `work(worker, job)` for each job, and then `deliver(result)` or `deliver(job, result)`.
    ///
    /// `jobs` is a range, or a function that returns an optional and is called until that is empty. A
    /// temporary is kept; anything else must outlive the batch.
    ///
    /// `work` returns a future, an event, a value or nothing. With the last two, the job ends when its
    /// queue has finished. A job without a result is delivered as `deliver(job)`. Calls of `work` for
    /// different devices run at the same time, so it must be const. Those for one device, and those of
    /// `deliver`, take turns.
    template <class Jobs, class Work, class Deliver>
        requires(!std::is_same_v<Deliver, batch_options>)
    batch for_each(Jobs&& jobs, Work work, Deliver deliver, const batch_options& options = {},
                   site where = site::current()) const {
        using reader = detail::job_reader<Jobs>;
        const auto source = std::make_shared<reader>(std::forward<Jobs>(jobs));
        auto functions = detail::erase_types<typename reader::job>(std::move(work), std::move(deliver));
        functions.read = [source] { return source->read(); };
        return start_stream(std::move(functions), source->size(), options, where);
    }

    template <class Jobs, class Work>
    batch for_each(Jobs&& jobs, Work work, const batch_options& options = {},
                   site where = site::current()) const {
        return for_each(std::forward<Jobs>(jobs), std::move(work), nullptr, options, where);
    }

    /// As for_each(), where the jobs are intervals that cover the range. Each is cut to suit the speed that
    /// its device has shown, so that all devices end together.
    template <class Work, class Deliver>
        requires(!std::is_same_v<Deliver, batch_options>)
    batch split(const split_range& whole, Work work, Deliver deliver, const batch_options& options = {},
                site where = site::current()) const {
        return start_split(detail::erase_types<interval>(std::move(work), std::move(deliver)), whole, options,
                           where);
    }

    template <class Work>
    batch split(const split_range& whole, Work work, const batch_options& options = {},
                site where = site::current()) const {
        return split(whole, std::move(work), nullptr, options, where);
    }

private:
    std::shared_ptr<detail::prepared_values> prepare_values(
        const std::function<std::shared_ptr<void>(const context&)>& make, site) const;
    batch start_stream(detail::batch_functions, std::optional<std::size_t> count, const batch_options&,
                       site) const;
    batch start_split(detail::batch_functions, const split_range&, const batch_options&, site) const;
};

}  // namespace cleat
