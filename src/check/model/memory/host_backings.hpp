#pragma once

#include <unordered_map>

#include "check/model/host.hpp"
#include "check/model/memory/storage.hpp"

namespace cleat::model {

/// The storages of CL_MEM_USE_HOST_PTR objects, by the host's memory that they work on.
class HostBackings {
public:
    explicit HostBackings(Host& host) : host_{host} {}

    const RangeIndex<Storage>& index() const { return index_; }
    /// Whether commands on an object may change this memory.
    bool backs_unmapped_object(Range memory) const;

    void add(const Ref<Storage>& storage);
    void forget(Storage& storage);
    void forget_deleted(Range memory);

private:
    struct Known {
        Ref<Storage> storage;
        RangeIndex<Storage>::Entry entry;
    };

    Host& host_;
    RangeIndex<Storage> index_;
    std::unordered_map<const Storage*, Known> known_;
    std::size_t sweep_at_ = 0;
};

}  // namespace cleat::model
