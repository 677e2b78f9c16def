#pragma once

#include <tuple>

#include "check/rules/rule.hpp"

namespace cleat::rules {

inline std::size_t frames_in_common(const protocol::Writer& journal, SiteId a, SiteId b) {
    const auto others = journal.frames_at(b);
    return std::ranges::count_if(journal.frames_at(a), [&](const protocol::Frame& frame) {
        return std::ranges::any_of(others, [&](const protocol::Frame& other) {
            return other.address == frame.address && other.module == frame.module;
        });
    });
}

/// Pairs each release with the creation or retain that is nearest in the call tree, and gives the
/// retain that most lacks a partner. Gives an empty tally if only the creation lacks one.
inline Tally unmatched_retain(const Object& object, const protocol::Writer& journal) {
    if (object.retains.empty()) return {};
    std::vector<Tally> gains{{object.created, 1}};
    gains.insert(gains.end(), object.retains.begin(), object.retains.end());
    std::vector<Tally> losses{object.releases.begin(), object.releases.end()};

    struct Pair {
        std::tuple<std::size_t, bool> nearness;
        Tally* gain;
        Tally* loss;
    };
    std::vector<Pair> pairs;
    for (Tally& gain : gains) {
        for (Tally& loss : losses) {
            pairs.push_back(
                {{frames_in_common(journal, gain.site, loss.site), gain.times == loss.times}, &gain, &loss});
        }
    }
    std::ranges::sort(pairs, [](const Pair& a, const Pair& b) {
        return std::tie(b.nearness, a.gain, a.loss) < std::tie(a.nearness, b.gain, b.loss);
    });
    for (const Pair& pair : pairs) {
        const std::uint32_t matched = std::min(pair.gain->times, pair.loss->times);
        pair.gain->times -= matched;
        pair.loss->times -= matched;
    }
    const Tally worst = *std::ranges::max_element(gains.begin() + 1, gains.end(), {}, &Tally::times);
    return worst.times > 0 ? worst : Tally{};
}

}  // namespace cleat::rules
