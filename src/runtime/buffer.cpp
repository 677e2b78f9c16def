#include "states.hpp"

namespace cleat::detail {
namespace {

template <class T>
T memory_property(cl_mem memory, cl_mem_info name) {
    return query_value<T>("clGetMemObjectInfo", clGetMemObjectInfo, memory, name);
}

}  // namespace

void start_tracking(memory_state& memory, bool imported) {
    if (memory.core->traits.keep_sub_buffers && !memory.kept_sub_buffers) {
        memory.kept_sub_buffers = std::make_shared<sub_buffer_store>();
    }
    engine::guard lock{*memory.core};
    if (imported) memory.allocation = memory.core->share_usage(lock, memory.root(), nullptr);
    if (!memory.allocation) memory.allocation = std::make_shared<usage>();
    memory.own_track = memory.allocation->track_for(memory.offset, memory.offset + memory.bytes);
}

std::shared_ptr<memory_state> create_buffer(const std::shared_ptr<engine>& core, std::size_t count,
                                            std::size_t element_size, site where) {
    core->require_open(where);
    if (count > core->traits.largest_allocation / element_size) {
        refuse("a buffer of " + std::to_string(count) + " elements of " + std::to_string(element_size) +
                   " bytes is over the device's limit of " + std::to_string(core->traits.largest_allocation) +
                   " bytes",
               where);
    }
    auto memory = std::make_shared<memory_state>();
    memory->core = core;
    memory->bytes = count * element_size;
    memory->element_size = element_size;
    if (count > 0) {
        memory->native = create("clCreateBuffer", where, clCreateBuffer, core->native.get(),
                                CL_MEM_READ_WRITE, memory->bytes, nullptr);
    }
    start_tracking(*memory, false);
    return memory;
}

std::shared_ptr<memory_state> create_buffer(const context& owner, std::size_t count, std::size_t element_size,
                                            site where) {
    return create_buffer(require(owner, "context", where)->core, count, element_size, where);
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
    if (memory->bytes % element_size != 0) {
        refuse("the raw buffer's " + std::to_string(memory->bytes) +
                   " bytes are not a whole number of elements of " + std::to_string(element_size),
               where);
    }
    memory->offset = memory_property<std::size_t>(raw, CL_MEM_OFFSET);
    memory->parent = retain(memory_property<cl_mem>(raw, CL_MEM_ASSOCIATED_MEMOBJECT));
    memory->native = std::move(native);
    start_tracking(*memory, true);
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
    if (count == 0) return create_buffer(source.core, 0, source.element_size, where);
    source.core->require_open(where);

    const cl_buffer_region region{source.offset + offset * source.element_size, count * source.element_size};
    if (const std::size_t alignment = source.core->traits.sub_buffer_alignment;
        region.origin % alignment != 0) {
        refuse("on this device a slice must start at a multiple of " + std::to_string(alignment) +
                   " bytes, not at byte " + std::to_string(region.origin),
               where);
    }
    auto part = std::make_shared<memory_state>();
    part->core = source.core;
    part->parent = retain(source.root());
    part->kept_sub_buffers = source.kept_sub_buffers;
    part->native = source.kept_sub_buffers ? source.kept_sub_buffers->get(source.root(), region, where)
                                           : create_sub_buffer(source.root(), region, where);
    part->offset = region.origin;
    part->bytes = region.size;
    part->element_size = source.element_size;
    part->allocation = source.allocation;
    start_tracking(*part, false);
    return part;
}

std::size_t size_in_bytes(const memory_handle& object, site where) {
    return require(object, "buffer or image", where)->bytes;
}

cl_mem export_memory(const memory_handle& object, site where) {
    memory_state& state = *require(object, "buffer or image", where);
    if (state.native && !state.exported) {
        // The handle may come back through retain(), and must then share this one's order.
        engine::guard lock{*state.core};
        state.core->share_usage(lock, state.root(), state.allocation);
        state.exported = true;
    }
    return state.native.get();
}

}  // namespace cleat::detail
