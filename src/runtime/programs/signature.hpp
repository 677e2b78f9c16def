#pragma once

#include <cleat/device.hpp>
#include <cleat/kernel.hpp>

#include "type_probe.hpp"

#include <map>
#include <span>

namespace cleat::detail {

/// A kernel's parameter as the driver describes it.
struct source_parameter {
    std::string name;
    std::string type;
    cl_kernel_arg_address_qualifier address = 0;
    cl_kernel_arg_access_qualifier image_access = 0;
    bool is_const = false;

    bool is_image() const {
        return (type.starts_with("image1d_") || type.starts_with("image2d_") ||
                type.starts_with("image3d_")) &&
               type.ends_with("_t");
    }
};

/// Empty if the driver does not tell.
using signature = std::vector<source_parameter>;
using signatures_by_name = std::map<std::string, signature, std::less<>>;

signature query_signature(cl_kernel kernel, const device& target);

/// "argument 2 (radius) of kernel 'blur'"
std::string describe_argument(std::string_view kernel, const signature& actual, std::size_t index);

/// Adds the types whose names do not tell what they are.
void list_opaque_types(const signature& actual, std::vector<type_question>& questions);

/// Refuses C++ parameters that are not the kernel's.
void check_signature(std::string_view kernel, const signature& actual, std::span<const parameter> declared,
                     type_probe& probe, site where);

}  // namespace cleat::detail
