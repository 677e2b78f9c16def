#pragma once

#include "check/model/objects/objects.hpp"
#include "check/model/records.hpp"

namespace cleat::model {

struct Access {
    Ref<Memory> object;    ///< Null for ordinary host memory.
    Ref<Storage> storage;  ///< Null if the contents are not followed.
    Region region;
    Mode mode = Mode::read;
    std::uint64_t pointer = 0;  ///< The offset at which a kernel's argument points into an allocation.

    /// Whether the host can use the bytes at any time, with no map.
    bool is_open_to_host() const {
        return !object ||
               (object->type == Type::allocation && static_cast<const Allocation&>(*object).host_readable);
    }

    /// The same bytes in the SVM that its buffer was made over.
    Access in_allocation() const {
        Access same{object, storage->allocation, region, mode};
        same.region.begin += storage->start_in_allocation;
        return same;
    }
};

/// What a command may write besides its accesses.
enum class Reach : std::uint8_t { nothing, shared_memory, any_memory };

/// An enqueue with its handles looked up. It lives only as long as the call.
struct Command {
    explicit Command(const Request& its_request) : request{its_request} {}

    /// Whether it computes or moves data, so that someone should want to see it end.
    bool is_work() const {
        using enum Request::Kind;
        return !request.runs_nothing && (request.kind == transfer || request.kind == launch ||
                                         request.kind == native || request.kind == recorded);
    }

    /// Whether the host could see a launch's effects without a further command.
    bool shows_on_host() const;

    /// Before the driver has it: what it would follow.
    Position preview() const;
    /// Whether it may wait for something that cleat does not see, or write any of the host's memory.
    bool is_opaque() const;

    struct Awaited {
        std::uint64_t event = 0;
        std::uint64_t command = 0;
    };

    const Request& request;
    Ref<Queue> queue;
    Ref<Kernel> kernel;
    Prerequisites prerequisites;
    SmallVector<Access, 6> accesses;
    SmallVector<Ref<Resource>, 2> other_objects;  ///< Samplers, device queues, a command buffer.
    Position position;                            ///< Set once the driver has taken it.

    SmallVector<Awaited, 2> awaited;
    Reach reach = Reach::nothing;
    bool is_private = false;  ///< A launch on memory that only its own in-order queue has.
    Notes notes;
};

/// Whether a marker that is enqueued now would wait for a user event.
bool is_gated(const Queue& queue);

/// The bytes that a touch covers, from the start of its object's storage or from address 0.
/// `image` is the layout of the command's image, if it has one.
Region region_of(const Touch& touch, const Memory* object, const ImageLayout& image);

/// How a kernel may use a memory argument.
Mode mode_of(const Parameter& parameter, const Memory& object);

}  // namespace cleat::model
