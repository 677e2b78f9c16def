#pragma once

#include <memory>

#include "check/process/opencl.hpp"
#include "platform/region.hpp"

namespace cleat::intercept {

/// A copy of a transfer's source, with the same layout. It needs no lock.
class StagedSource {
public:
    /// Null if all copies together would take too much memory.
    static std::unique_ptr<StagedSource> of(const platform::Region& source);
    /// Leaves the copy to be freed when the event's command has ended.
    static void free_after(std::unique_ptr<StagedSource> copy, cl_event event);

    StagedSource(const StagedSource&) = delete;
    StagedSource& operator=(const StagedSource&) = delete;
    ~StagedSource();

    /// From an address in the source to the same place in the copy.
    std::uint64_t shift() const { return platform::address_of(bytes_) - source_.begin; }

private:
    StagedSource(platform::Range source, char* bytes) : source_{source}, bytes_{bytes} {}

    platform::Range source_;
    char* bytes_;
};

}  // namespace cleat::intercept
