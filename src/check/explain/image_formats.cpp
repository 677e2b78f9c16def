#include "check/explain/image_formats.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace cleat::intercept {
namespace {

struct Constant {
    cl_uint value;
    const char* name;
    /// An order's channels, or a type's bytes.
    std::size_t size;
};

constexpr Constant orders[] = {{CL_R, "CL_R", 1},
                               {CL_A, "CL_A", 1},
                               {CL_RG, "CL_RG", 2},
                               {CL_RA, "CL_RA", 2},
                               {CL_RGB, "CL_RGB", 0},
                               {CL_RGBA, "CL_RGBA", 4},
                               {CL_BGRA, "CL_BGRA", 4},
                               {CL_ARGB, "CL_ARGB", 4},
                               {CL_INTENSITY, "CL_INTENSITY", 1},
                               {CL_LUMINANCE, "CL_LUMINANCE", 1},
                               {CL_Rx, "CL_Rx", 0},
                               {CL_RGx, "CL_RGx", 0},
                               {CL_RGBx, "CL_RGBx", 0},
                               {CL_DEPTH, "CL_DEPTH", 1},
                               {CL_sRGB, "CL_sRGB", 3},
                               {CL_sRGBx, "CL_sRGBx", 4},
                               {CL_sRGBA, "CL_sRGBA", 4},
                               {CL_sBGRA, "CL_sBGRA", 4},
                               {CL_ABGR, "CL_ABGR", 4}};
constexpr Constant channel_types[] = {
    {CL_SNORM_INT8, "CL_SNORM_INT8", 1},         {CL_SNORM_INT16, "CL_SNORM_INT16", 2},
    {CL_UNORM_INT8, "CL_UNORM_INT8", 1},         {CL_UNORM_INT16, "CL_UNORM_INT16", 2},
    {CL_SIGNED_INT8, "CL_SIGNED_INT8", 1},       {CL_SIGNED_INT16, "CL_SIGNED_INT16", 2},
    {CL_SIGNED_INT32, "CL_SIGNED_INT32", 4},     {CL_UNSIGNED_INT8, "CL_UNSIGNED_INT8", 1},
    {CL_UNSIGNED_INT16, "CL_UNSIGNED_INT16", 2}, {CL_UNSIGNED_INT32, "CL_UNSIGNED_INT32", 4},
    {CL_HALF_FLOAT, "CL_HALF_FLOAT", 2},         {CL_FLOAT, "CL_FLOAT", 4}};
/// These hold a whole pixel.
constexpr Constant packed_types[] = {{CL_UNORM_SHORT_565, "CL_UNORM_SHORT_565", 2},
                                     {CL_UNORM_SHORT_555, "CL_UNORM_SHORT_555", 2},
                                     {CL_UNORM_INT_101010, "CL_UNORM_INT_101010", 4},
                                     {CL_UNORM_INT_101010_2, "CL_UNORM_INT_101010_2", 4}};

std::optional<Constant> find_constant(std::span<const Constant> constants, cl_uint value) {
    const auto found = std::ranges::find(constants, value, &Constant::value);
    return found == constants.end() ? std::nullopt : std::optional{*found};
}

}  // namespace

std::string format_name(cl_image_format format) {
    const auto order = find_constant(orders, format.image_channel_order);
    auto type = find_constant(channel_types, format.image_channel_data_type);
    if (!type) type = find_constant(packed_types, format.image_channel_data_type);
    return (order ? order->name : "order " + std::to_string(format.image_channel_order)) + " with " +
           (type ? type->name : "type " + std::to_string(format.image_channel_data_type));
}

std::size_t pixel_bytes_of(cl_image_format format) {
    const auto order = find_constant(orders, format.image_channel_order);
    if (!order) return 0;
    if (const auto type = find_constant(channel_types, format.image_channel_data_type))
        return order->size * type->size;
    const auto packed = find_constant(packed_types, format.image_channel_data_type);
    if (!packed) return 0;
    const bool has_alpha = packed->value == CL_UNORM_INT_101010_2;
    return (has_alpha ? order->value == CL_RGBA : order->value == CL_RGB || order->value == CL_RGBx)
               ? packed->size
               : 0;
}

}  // namespace cleat::intercept
