#pragma once

#include <deque>

#include "check/model/types.hpp"

namespace cleat::rules {

/// A stretch of a thread's time that was not the program's own computing.
struct HostSpan {
    enum class What : std::uint8_t { checker, wait, build };

    /// A thread that needs a program waits for whichever thread builds it.
    bool delays(model::ThreadId other) const { return thread == other || what == What::build; }

    What what{};
    model::ThreadId thread = 0;
    model::SiteId site = 0;
    model::Time begin = 0;
    model::Time end = 0;
};

/// The latest ones, in the order of their ends.
using HostSpans = std::deque<HostSpan>;

}  // namespace cleat::rules
