#include "check/model/memory/host_backings.hpp"

namespace cleat::model {

bool HostBackings::backs_unmapped_object(Range memory) const {
    const auto shows_it = [&](const Mapping& mapping) {
        return !mapping.unmap && mapping.view.extent().shared_with(memory) == memory;
    };
    const auto is_unmapped = [&](const Storage& storage) {
        const std::uint64_t offset = memory.begin - storage.host_memory.begin;
        const Range bytes =
            storage.image.pixel_bytes == 0 ? Range{offset, offset + 1} : Range{0, ~std::uint64_t{0}};
        return !storage.mappings.find_overlapping(bytes, true, shows_it);
    };
    return index_.find(memory, is_unmapped) != nullptr;
}

void HostBackings::add(const Ref<Storage>& storage) {
    if (known_.size() >= sweep_at_) {
        forget_deleted({0, ~std::uint64_t{0}});
        sweep_at_ = (2 * known_.size()) + 64;
    }
    known_.emplace(storage.get(), Known{storage, index_.insert(storage->host_memory, storage.get())});
    host_.watch_frees(storage->host_memory.begin);
}

void HostBackings::forget(Storage& storage) {
    const auto known = known_.extract(&storage);
    if (known.empty()) return;
    index_.erase(known.mapped().entry);
    host_.unwatch_frees(storage.host_memory.begin);
}

void HostBackings::forget_deleted(Range memory) {
    for (Storage* storage : index_.overlapping(memory)) {
        if (storage->is_deleted()) forget(*storage);
    }
}

}  // namespace cleat::model
