#pragma once

#include <unordered_map>
#include <unordered_set>

#include "check/model/order/pending.hpp"
#include "check/rules/host_pointers.hpp"

namespace cleat::rules {

/// Host memory that is lent to pending commands: host-race, host-use-after-free, and the host's
/// part of unsynchronized-poll and mapped-use.
///
/// A source is hashed when it is lent, and again when the host learns that the command is over. What
/// the host must not even read is guarded, where the process offers that.
class HostMemory {
public:
    HostMemory(Model& model, Findings& findings, const HostPointers& host_pointers)
        : model_{model}, findings_{findings}, host_pointers_{host_pointers} {}

    /// Before the driver sees the command: what it may write can no longer be judged by its hash.
    void before_enqueue(const Caller& caller, const Command& command);
    void enqueued(const Command& command);
    void mapped(const Command& command, const Mapping& mapping);
    void unmapped(const Command& command, const Mapping& mapping);
    void released(const Memory& object);

    void synchronized(const Position& position, SiteId site);
    void seen_complete(const Position& position, SiteId site);
    /// Before a user event opens.
    void opening(const UserEventState& user_event, SiteId site);

    bool watches(Range memory) const { return !index_.overlapping(memory).empty(); }
    void freed(Range memory, SiteId site);
    /// The memory is gone or changed by no fault of the program's.
    void forget(Range memory);
    /// A call copies this memory, as clSetKernelArg does.
    void read_by(const Caller& caller, Range memory) {
        if (!loans_.empty()) check_read(caller, memory);
    }
    /// Whether any memory must not be read. Needs no lock.
    bool forbids_reads() const { return unreadable_.load(std::memory_order_relaxed) != 0; }
    void touched(std::uint32_t guard, SiteId site, bool written);

private:
    enum class Use : std::uint8_t { source, destination, pending_view, ended_view };
    struct Loan {
        Use use{};
        Region region;
        Position command;
        std::optional<std::uint64_t> digest;
        FrameMark frame;
        std::uint32_t guard = 0;
        std::uint64_t object = 0;  ///< For a view.
        bool polled = false;
        Pending<Loan>::Entry self;
    };

    Loan& lend(Use use, const Region& region, const Position& command);
    void lend(const Command& command, const Access& access);
    void lift_guard(Loan& loan);
    void end(Loan& loan);
    void check_read(const Caller& caller, Range memory);
    void report_touch(Loan& loan, SiteId site, bool written);
    void check(Loan& loan, Part noticed);

    bool can_hash(const Command& command, const Access& access, const Region& region) const;

    Model& model_;
    Findings& findings_;
    const HostPointers& host_pointers_;
    Pending<Loan> loans_;
    RangeIndex<Loan> index_;
    std::unordered_map<std::uint32_t, Loan*> by_guard_;
    std::unordered_set<Loan*> gated_;  ///< Hashed sources behind a user event.
    Position last_native_;
    std::atomic<std::uint64_t> unreadable_ = 0;
};

}  // namespace cleat::rules
