#pragma once

#include "check/findings/verdicts.hpp"
#include "check/model/model.hpp"
#include "check/track/callback_holds.hpp"
#include "check/track/listener.hpp"
#include "protocol/options.hpp"

namespace cleat::rules {

/// All that a listener is given besides its events.
struct Context {
    const Model& model;
    Host& host;
    Findings& findings;
    Verdicts& verdicts;
    CallbackHolds& holds;
    const protocol::Options& options;
};

}  // namespace cleat::rules
