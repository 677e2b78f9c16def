#pragma once

#include <cleat/error.hpp>

#include <atomic>
#include <memory>

namespace cleat::detail {

class dispatcher;
class failure;
using failure_ptr = std::shared_ptr<failure>;

/// One error, shared by all the work that it ruins.
class failure : public std::enable_shared_from_this<failure> {
public:
    /// Without a dispatcher it is never reported, as befits a cancellation.
    explicit failure(std::exception_ptr reason, std::shared_ptr<dispatcher> report_to = nullptr);
    ~failure();
    failure(const failure&) = delete;
    failure& operator=(const failure&) = delete;

    [[noreturn]] void rethrow();
    const std::exception_ptr& reason() const noexcept { return reason_; }

    bool is_observed() const noexcept { return observed_; }
    bool awaits_report() const noexcept { return report_to_ && !observed_; }
    /// True at most once, and only if the error has not been thrown to anybody.
    bool claim_report() noexcept { return !observed_.exchange(true); }
    /// Whether the user has asked for it, by cancelling.
    bool is_deliberate() const;

    /// How many there have been in the process. It serves as a clock.
    static std::uint64_t count() noexcept;
    bool is_among_first(std::uint64_t failures) const noexcept { return number_ <= failures; }

    /// The failure for a command that was given after this one, and is skipped because of it. Somebody will
    /// hear of it, once for all such commands.
    failure_ptr renew(dispatcher& report_to, site where);

private:
    const std::exception_ptr reason_;
    const std::shared_ptr<dispatcher> report_to_;
    const std::uint64_t number_;
    std::atomic<bool> observed_ = false;
    std::weak_ptr<failure> renewed_;
};

failure_ptr cancellation(const std::string& reason, site where, bool deliberate = false);
bool is_cancellation(const std::exception_ptr& reason);

}  // namespace cleat::detail
