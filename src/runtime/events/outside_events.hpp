#pragma once

#include "event_state.hpp"

namespace cleat::detail {

/// Follows raw events that cleat did not make. They may never end, and clWaitForEvents cannot be
/// interrupted, so they are polled. A driver callback only cuts the pause short: some never come.
class outside_events : public std::enable_shared_from_this<outside_events> {
public:
    explicit outside_events(std::shared_ptr<dispatcher> owner) : dispatcher_(std::move(owner)) {}

    event_ptr follow(owned<cl_event> native, site where);

    /// Cancels those that have not ended.
    void stop();

private:
    class outsider;

    void poll_until_none_left();

    const std::shared_ptr<dispatcher> dispatcher_;
    std::vector<std::shared_ptr<outsider>> arrivals_;
    bool polling_ = false;
    bool stopping_ = false;
};

}  // namespace cleat::detail
