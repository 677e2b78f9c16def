#pragma once

#include "check/findings/findings.hpp"
#include "check/model/model.hpp"

namespace cleat::rules {

/// leak: what is still held at exit, and what is piling up in a process that may never get there.
class Leaks {
public:
    Leaks(Model& model, Findings& findings) : model_{model}, findings_{findings} {}

    void created(const Object& object);
    /// Its variable has got another event, though this one is still held.
    void overwritten(Event& event);
    bool is_growing(SiteId site) { return static_cast<bool>(pile_of(site).finding); }
    void last_released(Object& object);
    void at_exit();

private:
    /// The live objects of one creation site.
    struct Pile {
        std::uint64_t live = 0;
        std::uint64_t bytes = 0;
        std::uint64_t overwritten = 0;
        std::uint64_t peak = 0;
        std::uint32_t spells_of_growth = 0;
        Time last_spell = 0;
        RetractableFinding finding;
    };

    Pile& pile_of(SiteId site) {
        if (site != recent_site_ || !recent_pile_) recent_pile_ = &piles_[recent_site_ = site];
        return *recent_pile_;
    }
    [[gnu::cold]] void reached_new_peak(Pile& pile, const Object& object);
    static void restate(const Pile& pile);

    Model& model_;
    Findings& findings_;
    tsl::robin_map<SiteId, Pile, Scatter> piles_;
    SiteId recent_site_ = 0;
    Pile* recent_pile_ = nullptr;
};

}  // namespace cleat::rules
