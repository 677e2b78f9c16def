// Images' formats and shapes, as the calls that make an image give them.
#pragma once

#include <string>
#include <tuple>

#include "check/process/opencl.hpp"

namespace cleat::intercept {

/// As "CL_RGBA with CL_FLOAT".
std::string format_name(cl_image_format format);
/// 0 for a format of an extension's, or one that the specification does not allow.
std::size_t pixel_bytes_of(cl_image_format format);

/// From the arguments of any of those calls. The oldest two give the sizes one by one.
template <class... A>
cl_image_desc shape_of_image(A... arguments) {
    const std::tuple all{arguments...};
    if constexpr ((std::is_same_v<A, const cl_image_desc*> || ...)) {
        const auto* given = std::get<const cl_image_desc*>(all);
        return given ? *given : cl_image_desc{};
    } else if constexpr (sizeof...(A) == 8) {
        return {CL_MEM_OBJECT_IMAGE2D, std::get<3>(all), std::get<4>(all), 0, 0, std::get<5>(all)};
    } else {
        return {CL_MEM_OBJECT_IMAGE3D, std::get<3>(all), std::get<4>(all), std::get<5>(all), 0,
                std::get<6>(all),      std::get<7>(all)};
    }
}

}  // namespace cleat::intercept
