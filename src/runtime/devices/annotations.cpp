#include "annotations.hpp"

namespace cleat::detail {

annotations::annotations(const device& target) {
    auto* const platform = target.info<cl_platform_id>(CL_DEVICE_PLATFORM);
    note_lease = reinterpret_cast<decltype(note_lease)>(
        clGetExtensionFunctionAddressForPlatform(platform, "clNoteLeaseCLEAT"));
    note_source = reinterpret_cast<decltype(note_source)>(
        clGetExtensionFunctionAddressForPlatform(platform, "clNoteSourceCLEAT"));
}

}  // namespace cleat::detail
