#include "check/model/command.hpp"

namespace cleat::model {
namespace {

/// `unit_bytes` is the size of one step along a row. A pitch of 0 means tightly packed.
Region box_at(std::uint64_t base, const Touch& touch, std::uint64_t unit_bytes, std::uint64_t row_pitch,
              std::uint64_t slice_pitch) {
    const std::uint64_t row_bytes = touch.size[0] * unit_bytes;
    if (row_pitch == 0) row_pitch = row_bytes;
    if (slice_pitch == 0) slice_pitch = row_pitch * touch.size[1];
    const std::uint64_t begin = base + (touch.origin[0] * unit_bytes) + (touch.origin[1] * row_pitch) +
                                (touch.origin[2] * slice_pitch);
    return Region{begin, row_bytes, touch.size[1], row_pitch, touch.size[2], slice_pitch}.compact();
}

}  // namespace

bool Command::shows_on_host() const {
    return kernel->prints || std::ranges::any_of(accesses, [](const Access& access) {
               return access.object->type == Type::allocation || !access.storage ||
                      !access.storage->host_memory.empty();
           });
}

Position Command::preview() const {
    Position ahead = queue->order.preview(prerequisites);
    // Other threads' blocking enqueues are in the driver, and not yet in the order.
    for (const auto& [caller, other] : queue->blocked_enqueues) {
        if (other != this && queue->order.in_order())
            ahead.follow(queue->order.preview(other->prerequisites));
    }
    return ahead;
}

bool is_gated(const Queue& queue) {
    return queue.order.tail().blocked() ||
           std::ranges::any_of(queue.blocked_enqueues, [&](const auto& entry) {
               return queue.order.preview(entry.second->prerequisites).blocked();
           });
}

bool Command::is_opaque() const {
    const auto is_foreign = [](const Access& access) { return access.mode == Mode::may_write; };
    const auto is_shared_with_host = [](const Access& access) {
        return access.is_open_to_host() || (access.storage && access.storage->mappings.open_count() > 0);
    };
    // An event of another API is neither a command nor a user event.
    if (reach != Reach::nothing ||
        request.wait_list.size() > prerequisites.commands.size() + prerequisites.user_events.size())
        return true;
    // Semaphores have no accesses, and the objects of other APIs only guessed ones.
    if (request.kind == Request::Kind::housekeeping)
        return accesses.empty() || std::ranges::any_of(accesses, is_foreign);
    return kernel && std::ranges::any_of(accesses, is_shared_with_host);
}

Region region_of(const Touch& touch, const Memory* object, const ImageLayout& image) {
    std::uint64_t base = touch.base;
    if (object) base += object->type == Type::allocation ? -address_of(object->handle) : object->offset;

    switch (touch.unit) {
        case Touch::Unit::bytes: return box_at(base, touch, 1, touch.row_pitch, touch.slice_pitch);
        case Touch::Unit::pixels:
            if (!object) break;
            return box_at(base, touch, object->image.pixel_bytes, object->image.row_pitch,
                          object->image.slice_pitch);
        case Touch::Unit::pixels_of_other:
            // The layers of a 1D array count as rows, but lie a slice pitch apart.
            if (image.array_1d && touch.slice_pitch != 0) {
                return box_at(base, touch, image.pixel_bytes, touch.slice_pitch, 0);
            }
            return box_at(base, touch, image.pixel_bytes, touch.row_pitch, touch.slice_pitch);
        case Touch::Unit::whole:
            if (!object) break;
            return Region::of(object->extent());
        case Touch::Unit::nothing: break;
    }
    return {};
}

Mode mode_of(const Parameter& parameter, const Memory& object) {
    if (object.kernels_only_read || parameter.access == Parameter::Access::read_only) return Mode::may_read;
    // With no qualifier to go by, the memory's flags can show a write, or that nothing else has filled it.
    const bool writable = parameter.access == Parameter::Access::writable || object.kernels_only_write;
    return writable || (object.storage && !object.storage->has_input) ? Mode::may_write : Mode::may_touch;
}

}  // namespace cleat::model
