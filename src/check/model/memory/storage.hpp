#pragma once

#include <atomic>
#include <string_view>

#include "check/model/borrower.hpp"
#include "check/model/memory/access_history.hpp"
#include "check/model/memory/mapping_table.hpp"

namespace cleat::model {

/// How an image's pixels are laid out in its storage.
struct ImageLayout {
    std::uint64_t pixel_bytes = 0;  ///< 0 if the object is no image.
    std::uint64_t row_pitch = 0;
    std::uint64_t slice_pitch = 0;
    bool array_1d = false;
};

/// The bytes behind a buffer, with its sub-buffers and images; or behind an image or an allocation.
struct Storage : Counted<Storage>, Lendable {
    /// Whether nothing but the in-order queue with this chain has the memory.
    bool is_private_to(const Chain& chain) const {
        return mappings.empty() && host_memory.empty() && history.belongs_to(chain);
    }
    bool is_deleted() const { return live_objects == 0 && !history.pending(); }
    std::string_view noun;
    SiteId created = 0;
    std::uint64_t serial = 0;
    ImageLayout image;
    /// The host or a transfer may have filled it, so a kernel may only be reading it.
    bool has_input = true;
    bool kernels_may_share = false;  ///< As kernels do with SVM.
    /// A new buffer, of which it is still known which bytes were written. A launch loop reads it without the
    /// lock.
    std::atomic<bool> may_be_unwritten = false;
    /// The size that a pool has lent the buffer out with, or 0. The same loop reads it.
    std::atomic<std::uint64_t> lent_bytes = 0;
    SiteId lent_at = 0;
    std::uint32_t live_objects = 0;
    AccessHistory history;
    MappingTable mappings;

    Range host_memory;  ///< For CL_MEM_USE_HOST_PTR.
    /// If that memory is SVM: the allocation's storage, and where in it this one starts.
    Ref<Storage> allocation;
    std::uint64_t start_in_allocation = 0;
    Notes notes;
};

}  // namespace cleat::model
