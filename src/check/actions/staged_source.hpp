#pragma once

#include <memory>
#include <vector>

#include "check/process/opencl.hpp"
#include "platform/region.hpp"

namespace cleat::intercept {

/// A copy of a transfer's source, with the same layout. It needs no lock.
class StagedSource {
public:
    /// Null if all copies together would take too much memory.
    static std::unique_ptr<StagedSource> of(const platform::Region& source);

    StagedSource(const StagedSource&) = delete;
    StagedSource& operator=(const StagedSource&) = delete;
    ~StagedSource();

    /// From an address in the source to the same place in the copy.
    std::uint64_t shift() const { return platform::address_of(bytes_) - source_.begin; }

    std::uint64_t size() const { return source_.size(); }

private:
    StagedSource(platform::Range source, char* bytes) : source_{source}, bytes_{bytes} {}

    platform::Range source_;
    char* bytes_;
};

/// Copies whose transfers end in order. A callback takes NVIDIA's driver longer than several small transfers,
/// so they are freed together.
class StagedBatch {
public:
    bool is_full_with(const StagedSource& copy) const {
        constexpr std::size_t most_copies = 256;
        constexpr std::uint64_t most_bytes = 256 << 10;
        return copies_.size() >= most_copies || bytes_ + copy.size() >= most_bytes;
    }
    void add(std::unique_ptr<StagedSource> copy) {
        bytes_ += copy->size();
        copies_.push_back(std::move(copy));
    }
    void add(StagedBatch others) {
        for (auto& copy : others.copies_) add(std::move(copy));
    }
    /// Leaves the copies to be freed when the event's command has ended.
    static void free_after(StagedBatch batch, cl_event event);

private:
    std::vector<std::unique_ptr<StagedSource>> copies_;
    std::uint64_t bytes_ = 0;
};

}  // namespace cleat::intercept
