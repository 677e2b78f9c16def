// Compares clocks, which share their subtrees, with plain arrays.
#include "check/model/order/clock.hpp"

#include "support/choices.hpp"

namespace cleat::test {
namespace {

using namespace model;

constexpr std::size_t chain_count = 48;
constexpr Seq last_command = 20;

struct Twin {
    Clock::Tree tree;
    std::array<Seq, chain_count> latest{};
};

void expect_alike(const Twin& twin, const std::vector<Ref<Chain>>& chains) {
    const Chain* first_unflushed = nullptr;
    for (std::size_t i = 0; i < chain_count; ++i) {
        const Chain& chain = *chains[i];
        const Seq kept = twin.tree ? twin.tree->latest_in(chain) : 0;
        RC_ASSERT(std::max(kept, chain.synchronized) == std::max(twin.latest[i], chain.synchronized));
        if (!first_unflushed && twin.latest[i] > std::max(chain.flushed, chain.synchronized))
            first_unflushed = &chain;
    }
    const Point* found =
        twin.tree ? twin.tree->find_before(Stage::flushed, [](const Point&) { return true; }) : nullptr;
    RC_ASSERT((found ? found->chain.get() : nullptr) == first_unflushed);
}

TEST(Clock, AgreesWithAnArray) {
    for_random_choices(200, 1200, [](Choices choices) {
        std::vector<Ref<Chain>> chains;
        while (chains.size() < chain_count) chains.push_back(make<Chain>());
        std::vector<Twin> clocks(1);
        for (int step = 0; step < 250; ++step) {
            Twin next = clocks[clocks.size() - 1 - choices.below(std::min<std::size_t>(clocks.size(), 3))];
            const std::size_t i = choices.below(chain_count);
            const Seq seq = 1 + choices.below(last_command);
            switch (choices.below(10)) {
                case 0: chains[i]->synchronized = std::max(chains[i]->synchronized, seq); break;
                case 1: chains[i]->flushed = last_command; break;
                case 2:
                    next.tree = Clock::without(next.tree, *chains[i]);
                    next.latest[i] = 0;
                    break;
                case 3:
                case 4: {
                    const Twin& other = clocks[choices.below(clocks.size())];
                    next.tree = Clock::join(next.tree, other.tree);
                    std::ranges::transform(next.latest, other.latest, next.latest.begin(), std::ranges::max);
                    break;
                }
                default:
                    next.tree = Clock::with(next.tree, {chains[i], {seq}});
                    next.latest[i] = std::max(next.latest[i], seq);
            }
            expect_alike(clocks.emplace_back(next), chains);
        }
    });
}

}  // namespace
}  // namespace cleat::test
