#include "runtime/states.hpp"

namespace cleat {
namespace detail {
namespace {

template <class T>
T image_property(cl_mem memory, cl_image_info name) {
    return query_value<T>("clGetImageInfo", clGetImageInfo, memory, name);
}

void require_images(const engine& core, site where) {
    if (!core.traits.has_images) refuse(core.target.name() + " has no images or samplers", where);
}

const std::shared_ptr<engine>& require_images(const context& owner, site where) {
    const auto& core = require(owner, "context", where)->core;
    require_images(*core, where);
    return core;
}

cl_mem_object_type image_type(const extent& size) {
    if (size.dimensions == 1) return CL_MEM_OBJECT_IMAGE1D;
    return size.dimensions == 2 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D;
}

cl_image_desc describe_image(const extent& size, site where) {
    if (size.empty()) refuse("an image needs at least one pixel", where);
    cl_image_desc description{};
    description.image_type = image_type(size);
    description.image_width = size.x;
    description.image_height = size.dimensions >= 2 ? size.y : 0;
    description.image_depth = size.dimensions == 3 ? size.z : 0;
    return description;
}

owned<cl_mem> create_raw_image(const engine& core, const cl_image_format& format,
                               const cl_image_desc& description, site where) {
    return create("clCreateImage", where, clCreateImage, core.native.get(), CL_MEM_READ_WRITE, &format,
                  &description, nullptr);
}

/// For the heap's accounts, which need it before the driver can be asked. Rare formats are overestimated.
std::size_t estimate_pixel_size(const cl_image_format& format) {
    const auto is_among = [](cl_uint value, std::initializer_list<cl_uint> values) {
        return std::find(values.begin(), values.end(), value) != values.end();
    };
    std::size_t channels = 4;
    if (is_among(format.image_channel_order, {CL_RG, CL_RA})) channels = 2;
    if (is_among(format.image_channel_order, {CL_R, CL_A, CL_INTENSITY, CL_LUMINANCE, CL_DEPTH}))
        channels = 1;

    const cl_channel_type type = format.image_channel_data_type;
    if (is_among(type, {CL_SNORM_INT8, CL_UNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8})) return channels;
    return channels * (is_among(type, {CL_SIGNED_INT32, CL_UNSIGNED_INT32, CL_FLOAT}) ? 4 : 2);
}

void note_layout(memory_state& memory, const extent& size) {
    memory.format = image_property<cl_image_format>(memory.native.get(), CL_IMAGE_FORMAT);
    memory.element_size = image_property<std::size_t>(memory.native.get(), CL_IMAGE_ELEMENT_SIZE);
    memory.image_size = size;
    memory.bytes = size.count() * memory.element_size;
}

std::shared_ptr<memory_state> track_image(std::shared_ptr<engine> core, owned<cl_mem> native,
                                          const extent& size, bool imported) {
    auto memory = std::make_shared<memory_state>();
    memory->core = std::move(core);
    memory->native = std::move(native);
    note_layout(*memory, size);
    start_tracking(*memory, imported);
    return memory;
}

}  // namespace
}  // namespace detail

image::image(const context& owner, cl_image_format format, extent size, detail::site where) {
    const auto& core = detail::require_images(owner, where);
    const cl_image_desc description = detail::describe_image(size, where);
    auto raw = core->device_memory.with_enough_memory(
        [&] { return detail::create_raw_image(*core, format, description, where); });
    state_of(*this) = detail::track_image(core, std::move(raw), size, false);
}

image queue::alloc_image(cl_image_format format, extent size, site where) const {
    using namespace detail;
    const queue_lease& lease = *require(*this, "queue", where)->lease;
    const auto& core = lease.core;
    require_images(*core, where);
    const cl_image_desc description = describe_image(size, where);
    const block_shape shape{size.count() * estimate_pixel_size(format),
                            format.image_channel_order,
                            format.image_channel_data_type,
                            {description.image_width, description.image_height, description.image_depth}};
    const auto make = [&] { return create_raw_image(*core, format, description, where); };

    auto memory = core->device_memory.allocate(*lease.queue, shape, where, make);
    note_layout(*memory, size);
    return wrap<image>(std::move(memory));
}

image::image(const context& owner, owned<cl_mem> native, detail::site where) {
    using namespace detail;
    const auto& core = require_images(owner, where);
    cl_mem raw = native.get();
    if (!raw) refuse("the raw image is null", where);
    const auto property = [&]<class T>(cl_mem_info name, T /*type*/) {
        return query_value<T>("clGetMemObjectInfo", clGetMemObjectInfo, raw, name);
    };
    require_same_context(*core, property(CL_MEM_CONTEXT, cl_context{}), "raw image", where);
    const auto type = property(CL_MEM_TYPE, cl_mem_object_type{});
    const bool is_plain =
        type == CL_MEM_OBJECT_IMAGE1D || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE3D;
    if (!is_plain || property(CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem{})) {
        refuse("the raw memory object is not a plain 1-D, 2-D or 3-D image", where);
    }

    extent pixels{image_property<std::size_t>(raw, CL_IMAGE_WIDTH)};
    if (type != CL_MEM_OBJECT_IMAGE1D) pixels = {pixels.x, image_property<std::size_t>(raw, CL_IMAGE_HEIGHT)};
    if (type == CL_MEM_OBJECT_IMAGE3D)
        pixels = {pixels.x, pixels.y, image_property<std::size_t>(raw, CL_IMAGE_DEPTH)};
    state_of(*this) = track_image(core, std::move(native), pixels, true);
}

extent image::size(detail::site where) const { return detail::require(*this, "image", where)->image_size; }
cl_image_format image::format() const { return detail::require(*this, "image")->format; }
std::size_t image::bytes_per_pixel() const { return detail::require(*this, "image")->element_size; }
cl_mem image::native(detail::site where) const { return detail::export_memory(*this, where); }

sampler::sampler(const context& owner, sampler_options options, detail::site where) {
    const auto& core = detail::require_images(owner, where);
    auto raw = detail::create("clCreateSampler", where, clCreateSampler, core->native.get(),
                              options.normalized_coordinates, options.addressing, options.filter);
    state_of(*this) = std::make_shared<detail::sampler_state>(detail::sampler_state{core, std::move(raw)});
}

sampler::sampler(const context& owner, owned<cl_sampler> native, detail::site where) {
    const auto& core = detail::require_images(owner, where);
    if (!native) detail::refuse("the raw sampler is null", where);
    auto* const its_context = detail::query_value<cl_context>("clGetSamplerInfo", clGetSamplerInfo,
                                                              native.get(), CL_SAMPLER_CONTEXT);
    detail::require_same_context(*core, its_context, "raw sampler", where);
    state_of(*this) = std::make_shared<detail::sampler_state>(detail::sampler_state{core, std::move(native)});
}

cl_sampler sampler::native() const { return detail::require(*this, "sampler")->native.get(); }

}  // namespace cleat
