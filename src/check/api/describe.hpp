// What each kind of enqueue touches. Each takes the request to fill in and the call's arguments, less
// the queue, the wait list and the event, which all enqueues have alike.
#pragma once

#include "check/api/arguments.hpp"

namespace cleat::intercept::describe {

using model::Handle;
using model::Mode;
using model::Request;
using model::Touch;
using Kind = Request::Kind;
using Unit = Touch::Unit;
using std::size_t;

inline Touch bytes(Handle memory, Mode mode, std::uint64_t base, size_t size) {
    // The offset into a null buffer is no address.
    return {.memory = memory, .mode = mode, .base = memory ? base : 0, .size = {size, 1, 1}};
}

inline Touch at_address(const void* pointer, Mode mode, size_t size) {
    return {.mode = mode, .base = model::address_of(pointer), .size = {size, 1, 1}};
}

inline Touch shared(const void* pointer, Mode mode, size_t size, Unit unit = Unit::bytes) {
    Touch touch = at_address(pointer, mode, size);
    touch.shared_only = true;
    touch.unit = unit;
    return touch;
}

inline Touch whole(Handle memory, Mode mode, Unit unit = Unit::whole) {
    return {.memory = memory, .mode = mode, .unit = unit};
}

/// The driver refuses null coordinates, so they may count as anything.
inline std::array<std::uint64_t, 3> triple(const size_t* values) {
    return values ? std::array<std::uint64_t, 3>{values[0], values[1], values[2]}
                  : std::array<std::uint64_t, 3>{};
}

inline Touch box(Handle memory, Mode mode, Unit unit, std::uint64_t base, const size_t* origin,
                 const size_t* size, size_t row_pitch = 0, size_t slice_pitch = 0) {
    return {memory, mode, unit, false, base, triple(origin), triple(size), row_pitch, slice_pitch};
}

/// A transfer between a memory object and the host writes to the host unless the pointer is const.
template <class Pointer>
inline constexpr Mode host_mode = std::is_same_v<Pointer, void*> ? Mode::write : Mode::read;
template <class Pointer>
inline constexpr Mode object_mode = std::is_same_v<Pointer, void*> ? Mode::read : Mode::write;

inline Mode map_mode(cl_map_flags flags) {
    return (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0 ? Mode::write : Mode::read;
}

inline bool discards(cl_mem_migration_flags flags) {
    return (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0;
}

inline constexpr auto buffer_transfer = []<class P>(Request& r, cl_mem buffer, cl_bool blocking,
                                                    size_t offset, size_t size, P pointer, auto...) {
    r.blocking = blocking;
    r.touches = {bytes(buffer, object_mode<P>, offset, size), at_address(pointer, host_mode<P>, size)};
};

inline constexpr auto copy_buffer = [](Request& r, cl_mem from, cl_mem to, size_t from_offset,
                                       size_t to_offset, size_t size, auto...) {
    r.touches = {bytes(from, Mode::read, from_offset, size), bytes(to, Mode::write, to_offset, size)};
};

inline constexpr auto fill_buffer = [](Request& r, cl_mem buffer, const void*, size_t, size_t offset,
                                       size_t size,
                                       auto...) { r.touches = {bytes(buffer, Mode::write, offset, size)}; };

inline constexpr auto rect_transfer = []<class P>(Request& r, cl_mem buffer, cl_bool blocking,
                                                  const size_t* origin, const size_t* host_origin,
                                                  const size_t* size, size_t row, size_t slice,
                                                  size_t host_row, size_t host_slice, P pointer, auto...) {
    r.blocking = blocking;
    r.touches = {box(buffer, object_mode<P>, Unit::bytes, 0, origin, size, row, slice),
                 box(nullptr, host_mode<P>, Unit::bytes, model::address_of(pointer), host_origin, size,
                     host_row, host_slice)};
};

inline constexpr auto copy_rect = [](Request& r, cl_mem from, cl_mem to, const size_t* from_origin,
                                     const size_t* to_origin, const size_t* size, size_t from_row,
                                     size_t from_slice, size_t to_row, size_t to_slice, auto...) {
    r.touches = {box(from, Mode::read, Unit::bytes, 0, from_origin, size, from_row, from_slice),
                 box(to, Mode::write, Unit::bytes, 0, to_origin, size, to_row, to_slice)};
};

inline constexpr auto image_transfer = []<class P>(Request& r, cl_mem image, cl_bool blocking,
                                                   const size_t* origin, const size_t* size, size_t row,
                                                   size_t slice, P pointer, auto...) {
    r.blocking = blocking;
    r.touches = {box(image, object_mode<P>, Unit::pixels, 0, origin, size),
                 box(nullptr, host_mode<P>, Unit::pixels_of_other, model::address_of(pointer), nullptr, size,
                     row, slice)};
};

inline constexpr auto copy_image = [](Request& r, cl_mem from, cl_mem to, const size_t* from_origin,
                                      const size_t* to_origin, const size_t* size, auto...) {
    r.touches = {box(from, Mode::read, Unit::pixels, 0, from_origin, size),
                 box(to, Mode::write, Unit::pixels, 0, to_origin, size)};
};

inline constexpr auto fill_image = [](Request& r, cl_mem image, const void*, const size_t* origin,
                                      const size_t* size, auto...) {
    r.touches = {box(image, Mode::write, Unit::pixels, 0, origin, size)};
};

inline constexpr auto image_to_buffer = [](Request& r, cl_mem image, cl_mem buffer, const size_t* origin,
                                           const size_t* size, size_t offset, auto...) {
    r.touches = {box(image, Mode::read, Unit::pixels, 0, origin, size),
                 box(buffer, Mode::write, Unit::pixels_of_other, buffer ? offset : 0, nullptr, size)};
};

inline constexpr auto buffer_to_image = [](Request& r, cl_mem buffer, cl_mem image, size_t offset,
                                           const size_t* origin, const size_t* size, auto...) {
    r.touches = {box(buffer, Mode::read, Unit::pixels_of_other, buffer ? offset : 0, nullptr, size),
                 box(image, Mode::write, Unit::pixels, 0, origin, size)};
};

inline constexpr auto map_buffer = [](Request& r, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                                      size_t offset, size_t size, auto...) {
    r.kind = Kind::map;
    r.blocking = blocking;
    r.touches = {bytes(buffer, map_mode(flags), offset, size)};
};

inline constexpr auto map_image = [](Request& r, cl_mem image, cl_bool blocking, cl_map_flags flags,
                                     const size_t* origin, const size_t* size, auto...) {
    r.kind = Kind::map;
    r.blocking = blocking;
    r.touches = {box(image, map_mode(flags), Unit::pixels, 0, origin, size)};
};

inline constexpr auto unmap = [](Request& r, cl_mem memory, void* pointer, auto...) {
    r.kind = Kind::unmap;
    r.view = model::address_of(pointer);
    r.touches = {whole(memory, Mode::read, Unit::nothing)};
};

// A migration reads all that it moves.
inline constexpr auto migrate = [](Request& r, cl_uint count, const cl_mem* objects,
                                   cl_mem_migration_flags flags, auto...) {
    r.kind = Kind::housekeeping;
    for (const cl_mem object : list_of(count, objects)) {
        r.touches.push_back(whole(object, discards(flags) ? Mode::write : Mode::read));
    }
};

inline constexpr auto hand_over = [](Request& r, cl_uint count, const cl_mem* objects, auto...) {
    r.kind = Kind::housekeeping;
    for (const cl_mem object : list_of(count, objects)) r.touches.push_back(whole(object, Mode::may_write));
};

inline constexpr auto launch = [](Request& r, cl_kernel kernel, cl_uint dimensions, const size_t*,
                                  const size_t* global, const size_t* local, auto...) {
    r.kind = Kind::launch;
    r.kernel = kernel;
    r.runs_nothing = !global;
    for (const size_t size : list_of(dimensions <= 3 ? dimensions : 0, global)) {
        r.runs_nothing = r.runs_nothing || size == 0;
        r.range_hash = model::mix({r.range_hash, size});
    }
    for (const size_t size : list_of(dimensions <= 3 ? dimensions : 0, local))
        r.group_hash = model::mix({r.group_hash, size});
};

inline constexpr auto task = [](Request& r, cl_kernel kernel, auto...) {
    r.kind = Kind::launch;
    r.kernel = kernel;
};

inline constexpr auto native_kernel = [](Request& r, auto, void*, size_t, cl_uint count,
                                         const cl_mem* objects, auto...) {
    r.kind = Kind::native;
    for (const cl_mem object : list_of(count, objects)) r.touches.push_back(whole(object, Mode::may_read));
};

inline constexpr auto marker = [](Request& r, auto...) { r.kind = Kind::marker; };
inline constexpr auto barrier = [](Request& r, auto...) { r.kind = Kind::barrier; };

inline constexpr auto wait_for_events = [](Request& r, auto...) {
    r.kind = Kind::barrier;
    r.list_is_argument = true;
};

inline constexpr auto copy_addresses = [](Request& r, cl_bool blocking, void* to, const void* from,
                                          size_t size, auto...) {
    r.blocking = blocking;
    r.touches = {at_address(from, Mode::read, size), at_address(to, Mode::write, size)};
    r.may_name_allocations = true;
};

inline constexpr auto fill_addresses = [](Request& r, void* to, const void*, size_t, size_t size, auto...) {
    r.touches = {shared(to, Mode::write, size)};
    r.may_name_allocations = true;
};

inline constexpr auto set_addresses = [](Request& r, void* to, cl_int, size_t size, auto...) {
    fill_addresses(r, to, nullptr, 0, size);
};

inline constexpr auto map_svm = [](Request& r, cl_bool blocking, cl_map_flags flags, void* pointer,
                                   size_t size, auto...) {
    r.kind = Kind::map;
    r.blocking = blocking;
    r.view = model::address_of(pointer);
    r.touches = {shared(pointer, map_mode(flags), size)};
    r.may_name_allocations = true;
};

inline constexpr auto unmap_svm = [](Request& r, void* pointer, auto...) {
    r.kind = Kind::unmap;
    r.view = model::address_of(pointer);
    r.touches = {shared(pointer, Mode::read, 0, Unit::nothing)};
    r.may_name_allocations = true;
};

// For USM it is only a hint.
inline constexpr auto migrate_usm = [](Request& r, const void* pointer, size_t size,
                                       cl_mem_migration_flags flags, auto...) {
    r.kind = Kind::housekeeping;
    const Unit unit = size == 0 ? Unit::whole : Unit::bytes;
    r.touches.push_back(shared(pointer, Mode::write, size, discards(flags) ? unit : Unit::nothing));
    r.may_name_allocations = true;
};

inline constexpr auto advise_usm = [](Request& r, const void* pointer, size_t size, auto...) {
    migrate_usm(r, pointer, size, 0);
};

inline constexpr auto migrate_svm = [](Request& r, cl_uint count, const void** pointers, const size_t* sizes,
                                       cl_mem_migration_flags flags, auto...) {
    r.kind = Kind::housekeeping;
    r.may_name_allocations = true;
    for (cl_uint i = 0; pointers && i < count; ++i) {
        const size_t size = sizes ? sizes[i] : 0;
        r.touches.push_back(shared(pointers[i], discards(flags) ? Mode::write : Mode::read, size,
                                   size == 0 ? Unit::whole : Unit::bytes));
    }
};

inline constexpr auto free_svm = [](Request& r, cl_uint count, void** pointers, auto callback, auto...) {
    r.kind = Kind::free;
    r.frees_by_callback = callback != nullptr;
    for (const void* pointer : list_of(count, pointers))
        r.touches.push_back(shared(pointer, Mode::write, 0, Unit::whole));
    r.may_name_allocations = true;
};

/// This call's first argument is the number of its queues.
inline constexpr auto command_buffer = [](Request& r, cl_command_queue* queues, cl_command_buffer_khr buffer,
                                          auto...) {
    r.kind = Kind::recorded;
    r.queue = queues ? queues[0] : nullptr;
    r.command_buffer = buffer;
};

}  // namespace cleat::intercept::describe
