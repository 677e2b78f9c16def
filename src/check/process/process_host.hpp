#pragma once

#include <atomic>

#include "check/model/host.hpp"
#include "check/process/watch_budget.hpp"

namespace cleat::intercept {

/// The real process, as the rules see it.
class ProcessHost final : public model::Host {
public:
    explicit ProcessHost(const protocol::Options& options) : budget_{options} {}

    model::Time now() override;
    void keep_unique(model::Handle handle, bool is_event) override;

    Fate fate(model::Handle handle) override;
    bool is_dead_memory(std::uint64_t address) override;
    std::uint64_t sleeps() override;
    model::Time processor_time() override;
    std::optional<std::uint64_t> digest(const model::Region& memory, bool surely_mapped) override;
    model::FrameMark frame_holding(std::uint64_t address) override;
    bool frame_ended(model::FrameMark frame) override;
    void watch_frees(std::uint64_t address) override;
    void unwatch_frees(std::uint64_t address) override;
    std::uint32_t watch_pages(const model::Region& memory, model::SiteId site, model::Watching what) override;
    void unwatch_pages(std::uint32_t watch) override;
    bool still_watches(std::uint32_t watch) override;
    model::Range heap_block_at(std::uint64_t address) override;
    model::SiteId site_at(std::uint64_t address) override;
    bool is_mapped(model::Range memory) override;
    void watch_reads(bool watches) override { watches_reads_.store(watches, std::memory_order_relaxed); }

    /// Needs no lock.
    bool watches_reads() const { return watches_reads_.load(std::memory_order_relaxed); }

private:
    WatchBudget budget_;
    std::atomic<bool> watches_reads_ = false;
};

std::uint64_t hash_bytes(const void* bytes, std::size_t size, std::uint64_t seed = 0);

}  // namespace cleat::intercept
