// Calls as plain data: what the entry points hand to the model and the rules.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "check/model/memory/access_history.hpp"
#include "check/model/plan.hpp"

namespace cleat::model {

struct Event;

/// The application's callback that a thread is in.
struct CallbackScope {
    std::string_view description;  ///< As "an event callback"; empty outside any.
    bool must_not_block = false;   ///< The specification says so for this kind.
    SiteId registered = 0;
    Event* event = nullptr;
};

struct Thread {
    ThreadId id = 0;
    std::uint64_t calls = 0;
    /// Of those, the arguments set, and the launches on `finished_queue` whose effects the host cannot see.
    std::uint64_t launch_calls = 0;
    std::uint32_t finished_queue = 0;  ///< Of its latest clFinish.
    CallbackScope callback;
    Notes notes;

    void count_launch(std::uint32_t queue, bool shows_on_host) {
        if (queue == finished_queue && !shows_on_host) ++launch_calls;
    }
};

/// One call in progress.
struct Caller {
    Thread& thread;
    SiteId site = 0;
    Handle platform = nullptr;  ///< Of the first handle among its arguments.
    bool is_cleats = false;     ///< Made in the program's stead.
    mutable Plan plan;          ///< The one thing here that rules write.
};

/// What clSetKernelArg is given.
struct ArgumentValue {
    std::uint64_t bytes = 0;  ///< Or their hash, unless they may be a handle.
    bool may_be_handle = false;
};

/// A part of a memory object or of the address space, in the call's own terms.
struct Touch {
    enum class Unit : std::uint8_t {
        bytes,
        pixels,           ///< Of this image.
        pixels_of_other,  ///< Linear memory that takes or gives the pixels of the command's image.
        nothing,          ///< The command uses the object, but cannot conflict.
        whole,
    };

    Handle memory = nullptr;  ///< Null for the address space.
    Mode mode = Mode::read;
    Unit unit = Unit::bytes;
    bool shared_only = false;  ///< The address has to be in an SVM or USM allocation.
    std::uint64_t base = 0;    ///< An offset or an address, in bytes.
    std::array<std::uint64_t, 3> origin{};
    std::array<std::uint64_t, 3> size{};
    std::uint64_t row_pitch = 0;
    std::uint64_t slice_pitch = 0;
};

/// An enqueue.
struct Request {
    enum class Kind : std::uint8_t {
        transfer,
        launch,
        native,  ///< Runs host code that may touch any host memory.
        recorded,
        marker,
        barrier,
        housekeeping,
        map,
        unmap,
        free,
    };

    bool event_is_in_wait_list() const {
        const Range list{address_of(wait_list.data()), address_of(wait_list.data() + wait_list.size())};
        return list_had_event || list.contains(address_of(event_variable));
    }

    Kind kind = Kind::transfer;
    bool blocking = false;
    bool may_name_allocations = false;  ///< Its addresses may lie in SVM or USM.
    bool runs_nothing = false;          ///< A launch over an empty range.
    bool frees_by_callback = false;
    bool list_is_argument = false;  ///< As in clEnqueueWaitForEvents, whose error codes differ.
    bool list_had_event = false;    ///< The list is a copy of one that held the place for the event.
    Handle queue = nullptr;
    Handle kernel = nullptr;
    Handle command_buffer = nullptr;
    std::span<const Handle> wait_list;
    /// Commands that it follows through semaphores.
    std::span<const Position> signalled_by;
    const Handle* event_variable = nullptr;
    std::uint64_t range_hash = 0;  ///< Of a launch's global size.
    std::uint64_t group_hash = 0;  ///< Of its local size.
    std::uint64_t view = 0;        ///< The address that an unmap gives back.
    SmallVector<Touch, 2> touches;
};

/// What the driver answered to an enqueue that it took.
struct Outcome {
    Handle event = nullptr;
    Handle previous_in_variable = nullptr;
    std::uint64_t view = 0;
    std::uint64_t view_row_pitch = 0;
    std::uint64_t view_slice_pitch = 0;
};

}  // namespace cleat::model
