#pragma once

#include <cleat/error.hpp>

#include <memory>

namespace cleat::detail {

/// The ownership of every cleat object. Copies name the same object, and the last one lets it go.
/// Pending commands keep what they use, so that is safe at any time.
///
/// Threads may share an object freely. As with std::shared_ptr, one handle variable must not be
/// assigned or reset while another thread uses that same variable.
template <class State>
class handle {
public:
    /// Lets go now. Any later use, other than assignment, throws errc::invalid_argument.
    void reset() noexcept { state_.reset(); }

    explicit operator bool() const noexcept { return state_ != nullptr; }
    friend bool operator==(const handle&, const handle&) = default;

private:
    friend std::shared_ptr<State>& state_of(handle& self) noexcept { return self.state_; }
    friend const std::shared_ptr<State>& state_of(const handle& self) noexcept { return self.state_; }

    std::shared_ptr<State> state_;
};

template <class Handle, class State>
Handle wrap(std::shared_ptr<State> state) noexcept {
    Handle result;
    state_of(result) = std::move(state);
    return result;
}

}  // namespace cleat::detail
