#pragma once

#include <map>

#include "check/kernels/races.hpp"

namespace cleat::kernels {

/// A value that comes from memory which nothing had written.
struct Undefined {
    Touch load;
    std::uint64_t at = 0;
    bool is_computed = false;
};

/// Follows undefined values through work-items' variables, until they are used or replaced.
class HeldValues {
public:
    /// The work-item has loaded the value at this site.
    void add(std::uint32_t item, const twin::Site& site, const Undefined& value) {
        for (const twin::Holder& holder : site.holders) {
            State& state = states_[item][&holder];
            std::optional<Undefined>& place = holder.filled_at ? state.coming : state.held;
            if (!place) place = {value.load, value.at, value.is_computed || holder.is_computed};
        }
    }

    /// Gives the values that the work-item uses by passing a site.
    std::vector<Undefined> pass(std::uint32_t item, std::uint32_t site) {
        std::vector<Undefined> used;
        const auto found = states_.find(item);
        if (found == states_.end()) return used;
        for (auto& [holder, state] : found->second) {
            if (state.held && std::ranges::count(holder->used_at, site) > 0) used.push_back(*state.held);
            if (state.held && std::ranges::count(holder->emptied_at, site) > 0) state.held.reset();
            if (state.coming && holder->filled_at == site)
                state.held = std::exchange(state.coming, std::nullopt);
        }
        return used;
    }

    void clear() { states_.clear(); }

private:
    struct State {
        std::optional<Undefined> coming, held;
    };

    std::map<std::uint32_t, std::map<const twin::Holder*, State>> states_;
};

}  // namespace cleat::kernels
