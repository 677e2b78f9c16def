#include "sub_buffer_store.hpp"

namespace cleat::detail {

owned<cl_mem> create_sub_buffer(cl_mem parent, const cl_buffer_region& region, site where) {
    return create("clCreateSubBuffer", where, clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                  &region);
}

sub_buffer_store::~sub_buffer_store() {
    while (!oldest_first_.empty()) oldest_first_.pop_back();
}

owned<cl_mem> sub_buffer_store::get(cl_mem parent, const cl_buffer_region& region, site where) {
    const std::lock_guard lock{mutex_};
    if (!parent_) parent_ = retain(parent);
    cl_mem& known = by_region_[{region.origin, region.size}];
    if (!known) known = oldest_first_.emplace_back(create_sub_buffer(parent, region, where)).get();
    size_ = oldest_first_.size();
    return retain(known);
}

}  // namespace cleat::detail
