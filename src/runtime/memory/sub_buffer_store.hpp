#pragma once

#include "runtime/devices/driver.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace cleat::detail {

owned<cl_mem> create_sub_buffer(cl_mem parent, const cl_buffer_region& region, site where);

/// The sub-buffers of one allocation, for drivers that cannot release them one by one (see quirks.hpp).
/// Each region is made once, and all go together, newest first.
class sub_buffer_store {
public:
    sub_buffer_store() = default;
    ~sub_buffer_store();
    sub_buffer_store(const sub_buffer_store&) = delete;
    sub_buffer_store& operator=(const sub_buffer_store&) = delete;

    owned<cl_mem> get(cl_mem parent, const cl_buffer_region& region, site where);
    std::size_t size() const noexcept { return size_; }

private:
    std::mutex mutex_;
    std::atomic<std::size_t> size_ = 0;
    owned<cl_mem> parent_;
    std::vector<owned<cl_mem>> oldest_first_;
    std::map<std::pair<std::size_t, std::size_t>, cl_mem> by_region_;
};

}  // namespace cleat::detail
