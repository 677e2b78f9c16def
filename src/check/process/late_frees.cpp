#include "check/process/late_frees.hpp"

#include "check/process/process.hpp"

namespace cleat::intercept {
namespace {

struct LateFree {
    enum State : std::uint8_t { vacant, being_written, ready };

    std::atomic<State> state = vacant;
    model::Range memory;
    const char* call = nullptr;
    std::size_t depth = 0;
    std::array<UnwoundFrame, Stack::static_capacity> frames{};
};
constinit std::array<LateFree, 256> late_frees{};

}  // namespace

void note_late_free(model::Range memory, Entrance entrance) {
    for (LateFree& late : late_frees) {
        auto expected = LateFree::vacant;
        if (!late.state.compare_exchange_strong(expected, LateFree::being_written)) continue;
        const Stack stack = unwind(entrance.frame);
        std::ranges::copy(stack, late.frames.begin());
        late.depth = stack.size();
        late.memory = memory;
        late.call = entrance.call;
        late.state = LateFree::ready;
        has_late_frees = true;
        return;
    }
}

void judge_late_frees(Process& process) {
    has_late_frees = false;
    rules::LifetimeTracker& lifetimes = process.checker.tracker.lifetimes;
    for (LateFree& late : late_frees) {
        if (late.state != LateFree::ready) continue;
        if (lifetimes.host_memory_matters(late.memory)) {
            lifetimes.host_memory_freed(late.memory,
                                        process.sites.intern(late.call, {late.frames.data(), late.depth}));
        }
        late.state = LateFree::vacant;
    }
}

}  // namespace cleat::intercept
