#pragma once

#include <string_view>
#include <vector>

#include "check/model/borrower.hpp"
#include "check/model/memory/access_history.hpp"

namespace cleat::model {

/// How an image's pixels are laid out in its storage.
struct ImageLayout {
    std::uint64_t pixel_bytes = 0;  ///< 0 if the object is no image.
    std::uint64_t row_pitch = 0;
    std::uint64_t slice_pitch = 0;
    bool array_1d = false;
};

struct Mapping : Counted<Mapping> {
    std::uint64_t object = 0;  ///< Its serial number.
    Range object_extent;       ///< A map of any part makes the whole object mapped.
    Region region;
    Region view;  ///< The same bytes in the host's memory.
    bool writable = false;
    std::uint64_t times = 1;  ///< Equal maps from one site share the record.
    Position map;
    Position unmap;  ///< Empty while the mapping is open.
};

/// The bytes behind a buffer, with its sub-buffers and images; or behind an image or an allocation.
struct Storage : Counted<Storage>, Lendable {
    std::string_view noun;
    SiteId created = 0;
    std::uint64_t serial = 0;
    ImageLayout image;
    bool kernels_may_share = false;  ///< As kernels do with SVM.
    std::uint32_t live_objects = 0;
    AccessHistory history;
    std::vector<Ref<Mapping>> mappings;

    // For CL_MEM_USE_HOST_PTR.
    Range host_memory;
    bool host_memory_freed = false;
    SiteId freed_at = 0;
    Point first_use;
};

}  // namespace cleat::model
