#include "runtime/states.hpp"

namespace cleat::detail {
namespace {

template <class T>
T memory_property(cl_mem memory, cl_mem_info name) {
    return query_value<T>("clGetMemObjectInfo", clGetMemObjectInfo, memory, name);
}

owned<cl_mem> create_raw_buffer(const engine& core, std::size_t bytes, site where) {
    return create("clCreateBuffer", where, clCreateBuffer, core.native.get(), CL_MEM_READ_WRITE, bytes,
                  nullptr);
}

std::shared_ptr<memory_state> create_own_buffer(const std::shared_ptr<engine>& core, std::size_t count,
                                                std::size_t element_size, site where) {
    core->require_open(where);
    auto memory = std::make_shared<memory_state>();
    memory->core = core;
    memory->bytes = allocation_size(*core, "buffer", count, element_size, where);
    memory->element_size = element_size;
    if (count > 0) {
        memory->native = core->device_memory.with_enough_memory(
            [&] { return create_raw_buffer(*core, memory->bytes, where); });
    }
    start_tracking(*memory, false);
    return memory;
}

/// Others may retain an exported buffer, so only the driver knows when its host memory can go.
void let_driver_keep(const memory_state& memory, site where) {
    using storage = std::shared_ptr<void>;
    auto kept = std::make_unique<storage>(memory.host_storage);
    const auto let_go = [](cl_mem /*gone*/, void* data) { delete static_cast<storage*>(data); };
    check(clSetMemObjectDestructorCallback(memory.root(), let_go, kept.get()),
          "clSetMemObjectDestructorCallback", where);
    std::ignore = kept.release();
}

void require_whole_elements(std::size_t bytes, std::size_t element_size, const char* noun, site where) {
    if (bytes % element_size == 0) return;
    refuse(std::string("the ") + noun + "'s " + std::to_string(bytes) +
               " bytes are not a whole number of elements of " + std::to_string(element_size),
           where);
}

/// A second object in the same allocation, which has yet to be given its place.
std::shared_ptr<memory_state> share_allocation(const std::shared_ptr<memory_state>& source) {
    auto other = std::make_shared<memory_state>();
    other->core = source->core;
    other->heap_block = source->heap_block;
    if (source->heap_block) other->block_owner = source->block_owner ? source->block_owner : source;
    other->host_storage = source->host_storage;
    other->kept_sub_buffers = source->kept_sub_buffers;
    other->allocation = source->allocation;
    return other;
}

}  // namespace

void start_tracking(memory_state& memory, bool imported) {
    memory.identity = new_identity();
    if (memory.core->traits.keep_sub_buffers && !memory.kept_sub_buffers) {
        memory.kept_sub_buffers = std::make_shared<sub_buffer_store>();
    }
    engine_lock lock{*memory.core};
    if (imported) memory.allocation = memory.core->shared_trackers.tracker_of(memory.root(), nullptr);
    if (!memory.allocation) memory.allocation = std::make_shared<dependency_tracker>();
    if (imported && !memory.parent) memory.bytes = std::min(memory.bytes, memory.allocation->requested_bytes);
    memory.own_track = memory.allocation->track_for(memory.offset, memory.offset + memory.bytes);
}

std::shared_ptr<memory_state> track_program_variables(const std::shared_ptr<engine>& core,
                                                      cl_program program) {
    // It has no bytes for a failure to spoil, since nothing could ever overwrite them.
    auto variables = std::make_shared<memory_state>();
    variables->core = core;
    engine_lock lock{*core};
    variables->allocation = core->shared_trackers.tracker_of(program, nullptr);
    variables->own_track = variables->allocation->track_for(0, 1);
    return variables;
}

std::size_t allocation_size(const engine& core, const char* noun, std::size_t count, std::size_t element_size,
                            site where) {
    if (count <= core.traits.largest_allocation / element_size) return count * element_size;
    refuse(std::string("a ") + noun + " of " + std::to_string(count) + " elements of " +
               std::to_string(element_size) + " bytes is over the device's limit of " +
               std::to_string(core.traits.largest_allocation) + " bytes",
           where);
}

std::shared_ptr<memory_state> allocate_buffer(const std::shared_ptr<engine>& core, const queue_state& queue,
                                              std::size_t count, std::size_t element_size, site where) {
    if (count == 0) return create_own_buffer(core, 0, element_size, where);
    const std::size_t bytes = allocation_size(*core, "buffer", count, element_size, where);
    const block_shape shape{core->device_memory.pool().size_class(bytes)};
    const auto make = [&] { return create_raw_buffer(*core, shape.bytes, where); };

    auto memory = core->device_memory.allocate(queue, shape, where, std::cref(make));
    if (const auto note = core->traits.checker.note_lease) note(memory->native.get(), bytes);
    memory->bytes = bytes;
    memory->element_size = element_size;
    return memory;
}

std::shared_ptr<memory_state> create_buffer(const context& owner, std::size_t count, std::size_t element_size,
                                            site where) {
    return create_own_buffer(require(owner, "context", where)->core, count, element_size, where);
}

std::shared_ptr<memory_state> import_buffer(const context& owner, owned<cl_mem> native,
                                            std::size_t element_size, site where) {
    auto memory = std::make_shared<memory_state>();
    memory->core = require(owner, "context", where)->core;
    cl_mem raw = native.get();
    if (!raw) refuse("the raw buffer is null", where);
    require_same_context(*memory->core, memory_property<cl_context>(raw, CL_MEM_CONTEXT), "raw buffer",
                         where);
    if (memory_property<cl_mem_object_type>(raw, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
        refuse("the raw memory object is not a buffer", where);
    }

    memory->bytes = memory_property<std::size_t>(raw, CL_MEM_SIZE);
    memory->element_size = element_size;
    memory->offset = memory_property<std::size_t>(raw, CL_MEM_OFFSET);
    memory->parent = retain(memory_property<cl_mem>(raw, CL_MEM_ASSOCIATED_MEMOBJECT));
    memory->native = std::move(native);
    start_tracking(*memory, true);
    require_whole_elements(memory->bytes, element_size, "raw buffer", where);
    return memory;
}

void require_within(const memory_state& memory, std::size_t offset, std::size_t count, site where) {
    const std::size_t size = memory.bytes / memory.element_size;
    if (offset <= size && count <= size - offset) return;
    refuse(std::to_string(count) + " elements at offset " + std::to_string(offset) +
               " are out of range for a buffer of " + std::to_string(size),
           where);
}

std::shared_ptr<memory_state> slice_buffer(const memory_handle& whole, std::size_t offset, std::size_t count,
                                           site where) {
    const memory_state& source = *require(whole, "buffer", where);
    require_within(source, offset, count, where);
    if (count == 0) return create_own_buffer(source.core, 0, source.element_size, where);
    source.core->require_open(where);

    const cl_buffer_region region{source.offset + offset * source.element_size, count * source.element_size};
    if (const std::size_t alignment = source.core->traits.sub_buffer_alignment;
        region.origin % alignment != 0) {
        refuse("on this device a slice must start at a multiple of " + std::to_string(alignment) +
                   " bytes, not at byte " + std::to_string(region.origin),
               where);
    }
    auto part = share_allocation(state_of(whole));
    part->parent = retain(source.root());

    part->native = source.kept_sub_buffers ? source.kept_sub_buffers->get(source.root(), region, where)
                                           : create_sub_buffer(source.root(), region, where);
    part->offset = region.origin;
    part->bytes = region.size;
    part->element_size = source.element_size;

    start_tracking(*part, false);

    // Kept sub-buffers go only with their block, so reusing that for ever would pile them up.
    constexpr std::size_t most_kept = 64;
    if (part->heap_block && part->kept_sub_buffers && part->kept_sub_buffers->size() > most_kept) {
        part->heap_block->reusable = false;
    }
    return part;
}

std::shared_ptr<memory_state> view_buffer(const memory_handle& whole, std::size_t element_size, site where) {
    const memory_state& source = *require(whole, "buffer", where);
    require_whole_elements(source.bytes, element_size, "buffer", where);
    auto view = share_allocation(state_of(whole));
    view->parent = retain(source.parent.get());
    view->native = retain(source.native.get());
    view->offset = source.offset;
    view->bytes = source.bytes;
    view->element_size = element_size;
    start_tracking(*view, false);
    return view;
}

void require_within(const memory_handle& buffer, std::size_t offset, std::size_t count, site where) {
    require_within(*require(buffer, "buffer", where), offset, count, where);
}

std::size_t size_in_bytes(const memory_handle& object, site where) {
    return require(object, "buffer or image", where)->bytes;
}

cl_mem export_memory(const memory_handle& object, site where) {
    memory_state& state = *require(object, "buffer or image", where);
    if (!state.native || state.exported) return state.native.get();
    if (state.host_storage) let_driver_keep(state, where);

    // The handle may come back through retain(), and must then share this one's order.
    engine_lock lock{*state.core};
    state.core->shared_trackers.tracker_of(state.root(), state.allocation);
    if (device_block* const block = state.heap_block) {
        // Others may keep the handle, and only a foreign call is ordered after the block's earlier owners.
        block->reusable = false;
        state.allocation->requested_bytes = block->object.bytes;
        if (!in_foreign_call()) {
            for (const point& user : block->former_users)
                state.core->completions.wait_until_ended(lock, user);
        }
    }
    state.exported = true;
    return state.native.get();
}

}  // namespace cleat::detail
