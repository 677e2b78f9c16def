// Hides the types of a batch's jobs and results from the scheduler. Only job_uses is public.
#pragma once

#include <cleat/array.hpp>
#include <cleat/future.hpp>
#include <cleat/scheduler_batch.hpp>

#include <iterator>

namespace cleat {
class worker;

/// What a job does with arrays: `cleat::job_uses{cleat::reads(a), cleat::writes(b)}`. See with_uses().
using job_uses = std::vector<array_use>;
}  // namespace cleat

namespace cleat::detail {

using any_job = std::shared_ptr<const void>;

struct batch_functions {
    /// Gives null at the end. For a split range it is empty, and a job is an interval.
    std::function<any_job()> read;
    std::function<outcome(const worker&, const void* job)> start;
    /// Empty if nobody wants the results.
    std::function<void(const void* job, void* result)> deliver;
    /// Empty unless the jobs say what they use.
    std::function<job_uses(const void* job)> uses;
};

template <class Uses, class Work>
struct declared_work {
    Uses uses;
    Work work;
};

/// Gives the jobs of a function that returns an optional.
template <class Source>
class job_reader {
public:
    using job = typename std::invoke_result_t<Source&>::value_type;

    explicit job_reader(Source&& source) : source_(std::forward<Source>(source)) {}

    std::optional<std::size_t> size() const { return std::nullopt; }

    any_job read() {
        auto next = source_();
        return next ? std::make_shared<job>(std::move(*next)) : nullptr;
    }

private:
    Source source_;
};

/// Gives the jobs of a range.
template <class Source>
    requires requires(Source& range) { std::ranges::begin(range); }
class job_reader<Source> {
    using iterator = decltype(std::ranges::begin(std::declval<Source&>()));

public:
    using job = std::iter_value_t<iterator>;

    explicit job_reader(Source&& source) : source_(std::forward<Source>(source)) {}

    std::optional<std::size_t> size() {
        if constexpr (requires { std::ranges::size(source_); }) {
            return static_cast<std::size_t>(std::ranges::size(source_));
        } else {
            return std::nullopt;
        }
    }

    any_job read() {
        // Stepping on only now keeps a job from waiting for its successor to arrive.
        if (position_) {
            ++*position_;
        } else {
            position_.emplace(std::ranges::begin(source_));
        }
        if (*position_ == std::ranges::end(source_)) return nullptr;

        if constexpr (std::forward_iterator<iterator> &&
                      std::is_lvalue_reference_v<std::iter_reference_t<iterator>>) {
            return {any_job{}, std::addressof(**position_)};
        } else {
            return std::make_shared<job>(**position_);
        }
    }

private:
    Source source_;
    std::optional<iterator> position_;
};

template <class Returned>
struct result_of_job {
    using type = Returned;
};
template <std::derived_from<event> Returned>
struct result_of_job<Returned> {
    using type = void;
};
template <class T>
struct result_of_job<future<T>> {
    using type = T;
};

template <class Result, class Work, class Job>
outcome start_job(const Work& work, const worker& on, const Job& job) {
    using returned = std::remove_cvref_t<decltype(work(on, job))>;
    if constexpr (std::is_void_v<returned>) {
        work(on, job);
        return {};
    } else if constexpr (std::is_base_of_v<event, returned>) {
        event rest = work(on, job);
        if (!rest) throw error(errc::invalid_argument, "a job returned an empty event");
        return {nullptr, std::move(rest), !std::is_void_v<Result>};
    } else {
        return {std::make_shared<Result>(work(on, job)), {}};
    }
}

template <class Result, class Deliver, class Job>
void deliver_result(Deliver& deliver, const Job& job, [[maybe_unused]] void* result) {
    if constexpr (std::is_void_v<Result>) {
        static_assert(std::invocable<Deliver&, const Job&>, "a job without a result goes to deliver(job)");
        deliver(job);
    } else if constexpr (std::invocable<Deliver&, const Job&, Result>) {
        deliver(job, std::move(*static_cast<Result*>(result)));
    } else {
        static_assert(std::invocable<Deliver&, Result>,
                      "a result goes to deliver(result) or deliver(job, result)");
        deliver(std::move(*static_cast<Result*>(result)));
    }
}

/// The functions are shared, not copied, so they may be move-only.
template <class Job, class Work, class Deliver>
batch_functions erase_types(Work work, Deliver deliver) {
    static_assert(
        std::invocable<const Work&, const worker&, const Job&>,
        "a job is called as work(const cleat::worker&, const Job&), on several threads at once, so work "
        "must not be mutable");
    using returned = std::remove_cvref_t<std::invoke_result_t<const Work&, const worker&, const Job&>>;
    using result = typename result_of_job<returned>::type;

    batch_functions functions;
    functions.start = [call = std::make_shared<Work>(std::move(work))](const worker& on, const void* job) {
        return start_job<result>(*call, on, *static_cast<const Job*>(job));
    };
    if constexpr (!std::is_null_pointer_v<Deliver>) {
        functions.deliver = [call = std::make_shared<Deliver>(std::move(deliver))](const void* job,
                                                                                   void* value) {
            deliver_result<result>(*call, *static_cast<const Job*>(job), value);
        };
    }
    return functions;
}

template <class Job, class Uses, class Work, class Deliver>
batch_functions erase_types(declared_work<Uses, Work> declared, Deliver deliver) {
    static_assert(std::is_invocable_r_v<job_uses, Uses&, const Job&>,
                  "the first function of with_uses() takes a const Job& and returns cleat::job_uses");
    batch_functions functions = erase_types<Job>(std::move(declared.work), std::move(deliver));
    functions.uses = [call = std::make_shared<Uses>(std::move(declared.uses))](const void* job) -> job_uses {
        return (*call)(*static_cast<const Job*>(job));
    };
    return functions;
}

}  // namespace cleat::detail
