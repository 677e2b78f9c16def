#pragma once

#include "check/track/context.hpp"

namespace cleat::rules {

/// A rule has a public `on` for each event of track/events.hpp that it needs. It reads the model, keeps its
/// own state in members or in a thing's `notes`, and reports findings. To intervene, it writes the caller's
/// plan.
///
/// A rule that listens to commands or to arguments also needs a `may_skip`; see track/listener.hpp.
class Rule {
public:
    explicit Rule(const Context& context)
        : model_{context.model},
          host_{context.host},
          findings_{context.findings},
          verdicts_{context.verdicts},
          options_{context.options} {}

protected:
    const Model& model_;
    Host& host_;
    Findings& findings_;
    Verdicts& verdicts_;
    const protocol::Options& options_;
};

}  // namespace cleat::rules
