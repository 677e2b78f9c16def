#include "check/actions/staging.hpp"

namespace cleat::intercept {

bool Staging::begin(Session& session, const model::Command& command) {
    const model::Region source = std::ranges::find_if(command.accesses, [](const model::Access& access) {
                                     return !access.object;
                                 })->region;
    copy_ = session.unlocked([&] { return StagedSource::of(source); });
    if (!copy_) return false;
    StagedBatch& open = command.queue->notes.of<StagedBatch>();
    if (!command.queue->order.in_order()) {
        ending_batch_ = std::make_unique<StagedBatch>();
    } else if (open.is_full_with(*copy_)) {
        ending_batch_ = std::make_unique<StagedBatch>(std::exchange(open, {}));
    }
    return true;
}

void Staging::commit(Session& session, const model::Command& command, cl_event event) {
    if (!copy_) return;
    ++session.process().journal.header().staged_sources;
    (ending_batch_ ? *ending_batch_ : command.queue->notes.of<StagedBatch>()).add(std::move(copy_));
    if (ending_batch_) session.ask_driver([&] { StagedBatch::free_after(std::move(*ending_batch_), event); });
}

}  // namespace cleat::intercept
