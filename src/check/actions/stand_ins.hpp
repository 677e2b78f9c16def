#pragma once

#include <bitset>
#include <deque>
#include <map>

#include "check/process/opencl.hpp"
#include "check/process/session.hpp"

namespace cleat::intercept {

/// Handles that the program gets in place of events that it seems to leak, so that the driver's can be freed.
///
/// The driver would give a freed event's address to a new one, and a handle that the program did keep would
/// then mean both. So a stand-in is a number that is no address. Those of one call site and queue form a
/// *series*. When a command has ended, its event is freed, and the latest finished event of the series
/// answers for it: that has the same queue, type and status. One bit is left of each event, and its times if
/// the queue has profiling.
///
/// The model knows only the driver's events.
class StandIns {
public:
    /// The event is not freed while a copy of this lives.
    using Real = std::shared_ptr<const model::Ref<model::Event>>;

    static StandIns& of(const Session& session) { return session.process().notes.of<StandIns>(); }
    static bool is_stand_in(model::Handle handle) { return model::address_of(handle) >> tag_bit == 1; }

    /// Takes over the program's reference.
    cl_event issue(Session& session, const model::Caller& caller, model::Event& event);
    /// Null for a handle that is no stand-in, or whose whole series has been released.
    Real real(model::Handle handle) const;

    // These take a handle that has a real event.
    void retain(model::Handle handle);
    void release(Session& session, const model::Caller& caller, model::Handle handle);
    cl_uint references(model::Handle handle) const;
    /// None while the event itself is still there.
    std::optional<cl_ulong> saved_time(model::Handle handle, cl_profiling_info name) const;

private:
    // Above all addresses, and exact as a double, which is how some languages keep a handle.
    static constexpr unsigned tag_bit = 51;
    static constexpr unsigned alignment_bits = 4;
    static constexpr unsigned index_bits = 24;
    static constexpr unsigned series_bits = tag_bit - index_bits - alignment_bits;
    static constexpr std::uint32_t block_size = 256;

    using Times = std::array<cl_ulong, 5>;
    /// It goes when the program has released all of its handles.
    struct Block {
        std::bitset<block_size> held;
        std::vector<Times> times;
    };
    struct Series {
        /// By call site and queue.
        using Key = std::pair<model::SiteId, std::uint64_t>;

        bool is_held(std::uint32_t index) const;
        bool is_freed(std::uint32_t index) const { return index < retired && !set_aside.contains(index); }

        Key key;
        std::uint32_t retired = 0;  ///< The index of the first pending event.
        std::deque<Real> pending;
        Real finished;
        std::map<std::uint32_t, Real> set_aside;  ///< Those that failed, or that later ones may pass.
        std::map<std::uint32_t, Block> blocks;
        std::map<std::uint32_t, cl_uint> retains;
        bool is_retiring = false;
    };

    static std::uint32_t number_of(model::Handle handle);
    static std::uint32_t index_of(model::Handle handle);

    std::uint32_t series_for(const model::Event& event);
    /// Tells whether there may be more.
    bool retire_some(Session& session, const model::Caller& caller, Series& series);
    void close(std::uint32_t number);
    void free_unused(Session& session, const model::Caller& caller);

    std::map<std::uint32_t, std::shared_ptr<Series>> series_;
    std::map<Series::Key, std::uint32_t> growing_;
    std::uint32_t next_number_ = 0;
    std::vector<Real> unused_;
};

}  // namespace cleat::intercept
