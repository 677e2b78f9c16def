#include "check/model/objects/objects.hpp"

#include <algorithm>
#include <array>

namespace cleat::model {

std::string_view noun_of(Type type) {
    static constexpr std::array<std::string_view, type_count> nouns{
        "platform", "device", "context", "queue",          "memory object", "sampler",
        "program",  "kernel", "event",   "command buffer", "SVM allocation"};
    return nouns[static_cast<std::size_t>(type)];
}

const Object* context_of(const Object& object) {
    const Object* ancestor = &object;
    while (ancestor && ancestor->type != Type::context) ancestor = ancestor->parent.get();
    return ancestor;
}

void Resource::note_use(const Position& command, bool blocked) {
    last_use = command;
    if (!blocked) return;
    // A later command of a chain waits for every user event that an earlier one does.
    for (Position& use : blocked_uses) {
        if (use.at.chain != command.at.chain) continue;
        use = command;
        return;
    }
    constexpr std::size_t most_kept = 32;
    std::erase_if(blocked_uses, [](const Position& use) { return !use.blocked(); });
    if (blocked_uses.size() == most_kept) blocked_uses.pop_back();
    blocked_uses.push_back(command);
}

const Position* Resource::blocked_use() const {
    const auto found = std::ranges::find_if(blocked_uses, [](const Position& use) { return use.blocked(); });
    return found == blocked_uses.end() ? nullptr : &*found;
}

}  // namespace cleat::model
