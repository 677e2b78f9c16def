#pragma once

#include <unordered_map>

#include "check/findings/findings.hpp"
#include "check/model/command.hpp"
#include "check/model/memory/range_index.hpp"
#include "check/model/model.hpp"

namespace cleat::rules {

/// The memory behind CL_MEM_USE_HOST_PTR objects: host-ptr-alias, and its part of host-use-after-free.
class HostPointers {
public:
    HostPointers(Model& model, Findings& findings) : model_{model}, findings_{findings} {}

    void created(const Ref<Storage>& storage);
    void enqueued(const Command& command);
    /// The program has released the last object over this storage.
    void abandoned(Storage& storage);
    /// The driver has called a destructor callback of the storage's own object.
    void deleted(Storage& storage);

    /// Whether commands on an object may change this memory.
    bool backs_unmapped_object(Range memory) const;
    bool watches(Range memory);
    /// `shared` is set for an SVM allocation, which the specification says must outlive the object.
    void freed(Range memory, SiteId site, bool shared);

private:
    void forget(Storage& storage);
    void report_freed(const Storage& storage, const Point* command, std::string when);

    Model& model_;
    Findings& findings_;
    RangeIndex<Storage> index_;
    std::unordered_map<Storage*, Ref<Storage>> watched_;
    std::size_t sweep_at_ = 0;
};

}  // namespace cleat::rules
