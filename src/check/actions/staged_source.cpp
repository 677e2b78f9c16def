#include "check/actions/staged_source.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "protocol/repairs.hpp"

namespace cleat::intercept {
namespace {

constinit std::atomic<std::uint64_t> staged_bytes = 0;

}  // namespace

std::unique_ptr<StagedSource> StagedSource::of(const platform::Region& source) {
    const platform::Range extent = source.extent();
    if (extent.size() > protocol::most_staged_bytes ||
        staged_bytes > protocol::most_staged_bytes - extent.size())
        return nullptr;
    // Not operator new, whose failure stops all checking.
    auto* const bytes = static_cast<char*>(std::malloc(extent.size()));
    if (!bytes) return nullptr;
    staged_bytes += extent.size();
    source.for_each_row([&](platform::Range row) {
        std::memcpy(bytes + (row.begin - extent.begin), reinterpret_cast<const void*>(row.begin), row.size());
    });
    return std::unique_ptr<StagedSource>{new StagedSource{extent, bytes}};
}

StagedSource::~StagedSource() {
    std::free(bytes_);
    staged_bytes -= source_.size();
}

void StagedBatch::free_after(StagedBatch batch, cl_event event) {
    const auto on_end = [](cl_event, cl_int, void* data) { delete static_cast<StagedBatch*>(data); };
    // With a driver that refuses callbacks the copies stay, and once they fill their room transfers are
    // awaited.
    clSetEventCallback(event, CL_COMPLETE, on_end, new StagedBatch{std::move(batch)});
}

}  // namespace cleat::intercept
