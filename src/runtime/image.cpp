#include "states.hpp"

namespace cleat {
namespace detail {
namespace {

template <class T>
T image_property(cl_mem memory, cl_image_info name) {
    return query_value<T>("clGetImageInfo", clGetImageInfo, memory, name);
}

const std::shared_ptr<engine>& require_images(const context& owner, site where) {
    const auto& core = require(owner, "context", where)->core;
    if (!core->traits.has_images) refuse(core->target.name() + " has no images or samplers", where);
    return core;
}

cl_mem_object_type image_type(const extent& size) {
    if (size.dimensions == 1) return CL_MEM_OBJECT_IMAGE1D;
    return size.dimensions == 2 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D;
}

std::shared_ptr<memory_state> track_image(std::shared_ptr<engine> core, owned<cl_mem> native,
                                          const extent& size, bool imported) {
    auto memory = std::make_shared<memory_state>();
    memory->core = std::move(core);
    memory->format = image_property<cl_image_format>(native.get(), CL_IMAGE_FORMAT);
    memory->element_size = image_property<std::size_t>(native.get(), CL_IMAGE_ELEMENT_SIZE);
    memory->image_size = size;
    memory->bytes = size.count() * memory->element_size;
    memory->native = std::move(native);
    start_tracking(*memory, imported);
    return memory;
}

}  // namespace
}  // namespace detail

image::image(const context& owner, cl_image_format format, extent size, detail::site where) {
    const auto& core = detail::require_images(owner, where);
    if (size.empty()) detail::refuse("an image needs at least one pixel", where);

    cl_image_desc description{};
    description.image_type = detail::image_type(size);
    description.image_width = size.x;
    description.image_height = size.dimensions >= 2 ? size.y : 0;
    description.image_depth = size.dimensions == 3 ? size.z : 0;
    auto raw = detail::create("clCreateImage", where, clCreateImage, core->native.get(), CL_MEM_READ_WRITE,
                              &format, &description, nullptr);
    state_of(*this) = detail::track_image(core, std::move(raw), size, false);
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
