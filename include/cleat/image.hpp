#pragma once

#include <cleat/buffer.hpp>
#include <cleat/geometry.hpp>

namespace cleat {

namespace detail {
struct sampler_state;
}

/// An image of one to three dimensions.
///
///     cleat::image photo{ctx, {CL_RGBA, CL_UNORM_INT8}, {width, height}};
class image : public detail::memory_handle {
public:
    image() = default;
    image(const context& owner, cl_image_format format, extent size,
          detail::site where = detail::site::current());
    /// Takes a plain 1-D, 2-D or 3-D image: not an array, nor a view of another object.
    image(const context& owner, owned<cl_mem> native, detail::site where = detail::site::current());

    extent size(detail::site where = detail::site::current()) const;
    cl_image_format format() const;
    std::size_t bytes_per_pixel() const;
    cl_mem native(detail::site where = detail::site::current()) const;
};

struct sampler_options {
    cl_addressing_mode addressing = CL_ADDRESS_CLAMP_TO_EDGE;
    cl_filter_mode filter = CL_FILTER_NEAREST;
    bool normalized_coordinates = false;
};

class sampler : public detail::handle<detail::sampler_state> {
public:
    sampler() = default;
    explicit sampler(const context& owner, sampler_options options = {},
                     detail::site where = detail::site::current());
    sampler(const context& owner, owned<cl_sampler> native, detail::site where = detail::site::current());

    cl_sampler native() const;
};

}  // namespace cleat
