#include "dispatcher.hpp"

namespace cleat::detail {
namespace {

std::atomic<std::uint64_t> failures_so_far = 0;

/// A type of its own, so that it is still known after passing through the user's code.
struct cancellation_error : error {
    cancellation_error(const std::string& reason, site where, bool asked_for)
        : error(errc::cancelled, reason, where), deliberate(asked_for) {}

    bool deliberate;
};

std::optional<cancellation_error> as_cancellation(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const cancellation_error& cancelled) {
        return cancelled;
    } catch (...) {
        return std::nullopt;
    }
}

}  // namespace

failure::failure(std::exception_ptr reason, std::shared_ptr<dispatcher> report_to)
    // NOLINTNEXTLINE(bugprone-throw-keyword-missing): it is a pointer to one, and is kept.
    : reason_(std::move(reason)), report_to_(std::move(report_to)), number_(++failures_so_far) {}

failure::~failure() {
    // Posted, because this may be under the engine's lock.
    if (report_to_ && claim_report()) {
        report_to_->post([to = report_to_.get(), reason = reason_] { to->notify(reason); });
    }
}

void failure::rethrow() {
    observed_ = true;
    std::rethrow_exception(reason_);
}

bool failure::is_deliberate() const {
    const auto cancelled = as_cancellation(reason_);
    return cancelled && cancelled->deliberate;
}

std::uint64_t failure::count() noexcept { return failures_so_far; }

failure_ptr failure::renew(dispatcher& report_to, site where) {
    if (awaits_report()) return shared_from_this();
    static std::mutex mutex;
    const std::lock_guard lock{mutex};
    if (failure_ptr known = renewed_.lock(); known && !known->observed_) return known;
    std::exception_ptr reason = reason_;
    if (const auto cancelled = as_cancellation(reason_)) {
        reason = std::make_exception_ptr(error(
            errc::cancelled,
            std::string("the command was skipped, since it needs cancelled work (") + cancelled->what() + ")",
            where));
    }
    failure_ptr fresh = report_to.fail(reason);
    renewed_ = fresh;
    return fresh;
}

failure_ptr cancellation(const std::string& reason, site where, bool deliberate) {
    return std::make_shared<failure>(std::make_exception_ptr(cancellation_error(reason, where, deliberate)));
}

bool is_cancellation(const std::exception_ptr& reason) { return as_cancellation(reason).has_value(); }

}  // namespace cleat::detail
