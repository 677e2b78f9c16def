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
/// *series*. When a command has ended its event is freed, and the series' *proxy* answers for it: a complete
/// user event, which unlike a command's holds no buffer or kernel. One bit is left of each event, and its
/// times if the queue has profiling.
///
/// The model knows only the driver's events.
class StandIns {
public:
    /// The event is not freed while a copy of this lives.
    using Real = std::shared_ptr<const model::Ref<model::Event>>;
    /// What a proxy would answer wrongly.
    struct Saved {
        cl_command_type type = 0;
        cl_command_queue queue = nullptr;
        std::optional<std::array<cl_ulong, 5>> times;  ///< From CL_PROFILING_COMMAND_QUEUED on.
    };

    static StandIns& of(const Session& session) { return session.process().notes.of<StandIns>(); }
    static bool is_stand_in(model::Handle handle) { return model::address_of(handle) >> tag_bit == 1; }

    /// Takes over the program's reference.
    cl_event issue(Session& session, const model::Caller& caller, model::Event& event);
    /// Null for a handle that is no stand-in, or was released long ago.
    Real real(model::Handle handle) const;
    /// 0 for one that is released.
    cl_uint references(model::Handle handle) const;
    /// None unless a proxy answers for the handle.
    std::optional<Saved> saved(model::Handle handle) const;

    /// Frees events whose commands have ended.
    void retire_due(Session& session, const model::Caller& caller);

    void retain(model::Handle handle);
    void release(Session& session, const model::Caller& caller, model::Handle handle);

private:
    // Above all addresses, and exact as a double, which is how some languages keep a handle.
    static constexpr unsigned tag_bit = 51;
    static constexpr unsigned alignment_bits = 4;
    static constexpr unsigned index_bits = 24;
    static constexpr unsigned series_bits = tag_bit - index_bits - alignment_bits;
    static constexpr std::uint32_t block_size = 256;

    using Times = decltype(Saved::times)::value_type;
    /// It goes when the program has released all of its handles.
    struct Block {
        std::bitset<block_size> held;
        std::vector<Times> times;
    };
    struct Series {
        /// By call site and queue.
        using Key = std::pair<model::SiteId, std::uint64_t>;

        Key key;
        std::uint32_t issued = 0;
        std::uint32_t examined =
            0;  ///< Events before this one stay for good: they have failed, or were passed.
        std::map<std::uint32_t, Real> events;
        std::map<std::uint32_t, Block> blocks;
        std::map<std::uint32_t, cl_uint> retains;
        Real proxy;
        Saved saved;
        bool is_due = false;
    };
    struct Candidate {
        std::uint32_t index = 0;
        Real real;
        cl_event handle = nullptr;
        bool is_passed = false;
        cl_int status = CL_QUEUED;
        Times times{};
    };
    struct Unused {
        Real real;
        bool is_released = false;  ///< By the program, which may yet use it once too often.
    };

    static std::uint32_t number_of(model::Handle handle);
    static std::uint32_t index_of(model::Handle handle);
    /// Null unless the program holds the handle.
    Series* holder_of(model::Handle handle) const;

    std::uint32_t series_for(const model::Event& event);

    static std::vector<Candidate> find_ended(Session& session, const Series& series);
    void make_proxy(Session& session, Series& series, const model::Event& first);
    /// Tells whether there may be more.
    bool retire_some(Session& session, const model::Caller& caller, Series& series);
    void free_unused(Session& session, const model::Caller& caller);

    std::map<std::uint32_t, std::shared_ptr<Series>> series_;
    std::map<Series::Key, std::uint32_t> growing_;
    std::uint32_t next_number_ = 0;
    std::uint64_t issued_ = 0;
    std::deque<std::shared_ptr<Series>> due_;  ///< Those with events to examine, in turn.
    std::vector<Unused> unused_;
    std::deque<std::pair<model::Handle, Real>> released_;  ///< The latest.
};

}  // namespace cleat::intercept
