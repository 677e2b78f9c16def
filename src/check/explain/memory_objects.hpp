// Explains failures to make memory.
#pragma once

#include "check/explain/inquiry.hpp"

namespace cleat::intercept::explain {

Cause new_buffer(const Inquiry& inquiry, cl_context context, cl_mem_flags flags, std::size_t size,
                 const void* host);
Cause new_sub_buffer(const Inquiry& inquiry, cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                     const void* region);
Cause new_image(const Inquiry& inquiry, cl_context context, cl_mem_flags flags, const cl_image_format* format,
                const cl_image_desc& shape, const void* host);
Cause new_svm(const Inquiry& inquiry, cl_context context, cl_svm_mem_flags flags, std::size_t size,
              cl_uint alignment);

}  // namespace cleat::intercept::explain
