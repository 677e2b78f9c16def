#pragma once

#include <list>

#include "check/findings/findings.hpp"
#include "check/model/memory/storage.hpp"

namespace cleat::rules {

/// Holds back the verdict on two unordered commands while a user event holds back one of them: the
/// host can still order them, by waiting for the other before it sets the event.
class Verdicts {
public:
    struct Suspicion {
        Position later;
        Position earlier;  ///< Empty if it is the unmap of `mapping` that has to come first.
        Ref<const Mapping> mapping;
        Draft finding;
        std::string memory;  ///< As "a buffer".
    };

    explicit Verdicts(Findings& findings) : findings_{findings} {}

    void judge(Suspicion suspicion);
    void user_event_set();

private:
    /// Tells whether the matter is closed.
    bool decide(Suspicion& suspicion);

    Findings& findings_;
    std::list<Suspicion> open_;
};

}  // namespace cleat::rules
