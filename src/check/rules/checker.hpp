#pragma once

#include "check/rules/all.hpp"
#include "check/track/tracker.hpp"

namespace cleat::rules {

/// The model and all that reads and writes it, put together. It never calls OpenCL.
struct Checker {
    Checker(protocol::Writer& journal, Host& host, const protocol::Options& options)
        : model{host},
          findings{journal, host},
          rules{all_rules({model, host, findings, verdicts, holds, options})} {}

    Model model;
    Findings findings;
    Verdicts verdicts{findings};
    CallbackHolds holds;
    std::unique_ptr<Listener> rules;
    Tracker tracker{model, *rules};
};

}  // namespace cleat::rules
