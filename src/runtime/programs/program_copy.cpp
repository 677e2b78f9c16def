#include "program_copy.hpp"

#include <mutex>
#include <set>
#include <vector>

namespace cleat::detail {
namespace {

struct claimed_copies {
    std::mutex mutex;
    std::vector<std::weak_ptr<const program_copy>> all;
};

}  // namespace

std::shared_ptr<const program_copy> claim_program_copy(const engine& owner) {
    // Never destroyed, since a static object's destructor may build.
    static auto* const claimed = new claimed_copies;
    const std::lock_guard lock{claimed->mutex};
    std::erase_if(claimed->all, [](const auto& claim) { return claim.expired(); });

    std::set<std::size_t> taken;
    for (const auto& claim : claimed->all) {
        auto copy = claim.lock();
        if (!copy) continue;
        if (copy->owner == &owner) return copy;
        taken.insert(copy->number);
    }
    std::size_t number = 0;
    while (taken.contains(number)) ++number;
    auto copy = std::make_shared<const program_copy>(program_copy{&owner, number});
    claimed->all.push_back(copy);
    return copy;
}

}  // namespace cleat::detail
