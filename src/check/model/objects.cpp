#include "check/model/objects.hpp"

#include <algorithm>
#include <array>

namespace cleat::model {

std::string_view noun_of(Type type) {
    static constexpr std::array<std::string_view, type_count> nouns{
        "platform", "device", "context", "queue",          "memory object", "sampler",
        "program",  "kernel", "event",   "command buffer", "SVM allocation"};
    return nouns[static_cast<std::size_t>(type)];
}

void Resource::note_use(const Position& command, bool blocked) {
    last_use = command;
    if (!blocked) return;
    // A later command of a lane waits for every gate that an earlier one does.
    for (Position& use : gated_uses) {
        if (use.at.lane != command.at.lane) continue;
        use = command;
        return;
    }
    constexpr std::size_t most_kept = 32;
    std::erase_if(gated_uses, [](const Position& use) { return !use.blocked(); });
    if (gated_uses.size() == most_kept) gated_uses.pop_back();
    gated_uses.push_back(command);
}

const Position* Resource::blocked_use() const {
    const auto found = std::ranges::find_if(gated_uses, [](const Position& use) { return use.blocked(); });
    return found == gated_uses.end() ? nullptr : &*found;
}

}  // namespace cleat::model
