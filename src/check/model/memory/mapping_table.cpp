#include "check/model/memory/mapping_table.hpp"

namespace cleat::model {
namespace {

constexpr std::size_t most_ended = 64;

}  // namespace

std::vector<const Mapping*> MappingTable::open_of(std::uint64_t object) const {
    std::vector<const Mapping*> found;
    if (!state_) return found;
    for (auto at = state_->open.lower_bound({object, 0});
         at != state_->open.end() && at->first.first == object; ++at) {
        found.push_back(at->second.mapping.get());
    }
    return found;
}

const Mapping* MappingTable::find(const std::array<Index, 2>& open, Range bytes, bool also_read_only,
                                  const Accepts& accepts) const {
    for (const Ref<Mapping>& ended : state_->ended) {
        const Range range = &open == &state_->by_claim ? ended->claimed : ended->region.extent();
        if ((also_read_only || ended->writable) && range.overlaps(bytes) && accepts(*ended))
            return ended.get();
    }
    const Mapping* writable = open[1].find(bytes, accepts);
    return writable || !also_read_only ? writable : open[0].find(bytes, accepts);
}

const Mapping* MappingTable::find_claiming(Range bytes, bool also_read_only, const Accepts& accepts) const {
    return state_ ? find(state_->by_claim, bytes, also_read_only, accepts) : nullptr;
}

const Mapping* MappingTable::find_overlapping(Range bytes, bool also_read_only,
                                              const Accepts& accepts) const {
    return state_ ? find(state_->by_region, bytes, also_read_only, accepts) : nullptr;
}

const Mapping& MappingTable::add(const Ref<Mapping>& mapping) {
    assert(!mapping->unmap);
    if (!state_) state_ = std::make_unique<State>();
    const std::pair key{mapping->object, mapping->view.begin};
    for (auto [at, last] = state_->open.equal_range(key); at != last; ++at) {
        Mapping& old = *at->second.mapping;
        if (old.view == mapping->view && old.writable == mapping->writable &&
            old.map.at.command.site == mapping->map.at.command.site) {
            ++old.times;
            return old;
        }
    }
    const std::size_t kind = mapping->writable ? 1 : 0;
    state_->open.emplace(key, Open{mapping, state_->by_claim[kind].insert(mapping->claimed, mapping.get()),
                                   state_->by_region[kind].insert(mapping->region.extent(), mapping.get())});
    return *mapping;
}

MappingTable::ByView::iterator MappingTable::erase(ByView::iterator open) {
    const std::size_t kind = open->second.mapping->writable ? 1 : 0;
    state_->by_claim[kind].erase(open->second.by_claim);
    state_->by_region[kind].erase(open->second.by_region);
    return state_->open.erase(open);
}

const Mapping* MappingTable::end(std::uint64_t object, std::uint64_t view, const Position& unmap) {
    if (!state_) return nullptr;
    const auto [first, last] = state_->open.equal_range({object, view});
    // Where two maps gave one pointer, either may be meant. Ending a write map first raises fewest alarms.
    auto open = std::find_if(first, last, [](const auto& entry) { return entry.second.mapping->writable; });
    if (open == last) open = first;
    if (open == last || --open->second.mapping->times > 0) return nullptr;

    const Ref<Mapping> mapping = open->second.mapping;
    erase(open);
    mapping->unmap = unmap;
    // A later pair in the same chain stands for an earlier one.
    std::erase_if(state_->ended, [&](const Ref<Mapping>& old) {
        return old->object == object && old->region == mapping->region &&
               old->writable == mapping->writable && mapping->map.follows(old->unmap.at);
    });
    if (state_->ended.size() == most_ended) state_->ended.pop_front();
    return state_->ended.emplace_back(mapping).get();
}

void MappingTable::forget_settled() {
    if (state_) std::erase_if(state_->ended, [](const Ref<Mapping>& old) { return old->unmap.settled(); });
}

void MappingTable::forget_open_of(std::uint64_t object) {
    if (!state_) return;
    for (auto at = state_->open.lower_bound({object, 0});
         at != state_->open.end() && at->first.first == object;)
        at = erase(at);
}

}  // namespace cleat::model
