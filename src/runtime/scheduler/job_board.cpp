#include "job_board.hpp"

#include "runtime/arrays/array_state.hpp"

namespace cleat::detail::scheduling {
namespace {

/// Whether two uses, one from each list, share elements and have modes that pass.
template <class Test>
bool any_meet(const job_uses& left, const job_uses& right, const Test& modes_pass) {
    return std::ranges::any_of(left, [&](const array_use& one) {
        const array_slice& first = *state_of(array_of(one));
        return std::ranges::any_of(right, [&](const array_use& other) {
            const array_slice& second = *state_of(array_of(other));
            return first.array == second.array && first.elements.overlaps(second.elements) &&
                   modes_pass(mode_of(one), mode_of(other));
        });
    });
}

}  // namespace

void job_board::add(interval piece, const job_uses& uses) {
    const auto one_writes = [](mode left, mode right) { return left != mode::read || right != mode::read; };
    job& added = jobs_.emplace(piece.begin, job{piece, &uses}).first->second;
    for (auto& [begin, earlier] : jobs_) {
        if (&earlier == &added || !any_meet(*earlier.uses, uses, one_writes)) continue;
        earlier.followers.push_back(&added);
        ++added.unfinished_ahead;
    }
}

void job_board::set_started(interval piece, bool started) {
    if (const auto found = jobs_.find(piece.begin); found != jobs_.end()) found->second.started = started;
}

void job_board::finish(interval piece) {
    for (job* follower : jobs_.at(piece.begin).followers) --follower->unfinished_ahead;
    jobs_.erase(piece.begin);
}

std::vector<interval> job_board::ready() const {
    // Each is weighed for every device at every decision.
    constexpr std::size_t most = 256;
    std::vector<interval> pieces;
    for (auto next = jobs_.begin(); next != jobs_.end() && pieces.size() < most; ++next) {
        if (!next->second.started && next->second.unfinished_ahead == 0) pieces.push_back(next->second.piece);
    }
    return pieces;
}

bool job_board::writes_arrays(interval piece) const {
    const auto found = jobs_.find(piece.begin);
    return found != jobs_.end() && std::ranges::any_of(*found->second.uses, [](const array_use& one) {
               return mode_of(one) != mode::read;
           });
}

bool job_board::overwrites_its_input(interval piece) const {
    const auto found = jobs_.find(piece.begin);
    return found != jobs_.end() &&
           any_meet(*found->second.uses, *found->second.uses,
                    [](mode left, mode right) { return left != mode::write && right != mode::read; });
}

}  // namespace cleat::detail::scheduling
