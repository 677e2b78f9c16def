#include "signature.hpp"

#include "runtime/devices/driver.hpp"
#include "runtime/devices/quirks.hpp"

#include <charconv>
#include <optional>

namespace cleat::detail {
namespace {

struct scalar_name {
    std::string_view name;
    data_type::family kind;
    std::size_t size;
};

// The first of each kind and size is the one that messages use. The host's half is a ushort.
constexpr scalar_name scalar_names[] = {
    {"char", data_type::signed_integer, 1},
    {"uchar", data_type::unsigned_integer, 1},
    {"short", data_type::signed_integer, 2},
    {"ushort", data_type::unsigned_integer, 2},
    {"int", data_type::signed_integer, 4},
    {"uint", data_type::unsigned_integer, 4},
    {"long", data_type::signed_integer, 8},
    {"ulong", data_type::unsigned_integer, 8},
    {"float", data_type::floating, 4},
    {"double", data_type::floating, 8},
    {"half", data_type::unsigned_integer, 2},
    {"unsigned char", data_type::unsigned_integer, 1},
    {"unsigned short", data_type::unsigned_integer, 2},
    {"unsigned int", data_type::unsigned_integer, 4},
    {"unsigned long", data_type::unsigned_integer, 8},
};

/// Nothing for a structure, a typedef or void, whose layout the name does not tell.
std::optional<data_type> parse_type(std::string_view name) {
    name = name.substr(0, name.find_last_not_of("* ") + 1);
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    std::size_t lanes = 1;
    std::from_chars(name.data() + digits, name.data() + name.size(), lanes);
    if (lanes > 16) return std::nullopt;
    if (lanes == 3) lanes = 4;
    for (const scalar_name& scalar : scalar_names) {
        if (scalar.name == name.substr(0, digits)) return data_type{scalar.kind, scalar.size * lanes, lanes};
    }
    return std::nullopt;
}

std::string spell(const data_type& type) {
    for (const scalar_name& scalar : scalar_names) {
        if (scalar.kind == type.kind && scalar.size * type.lanes == type.size) {
            return std::string(scalar.name) + (type.lanes > 1 ? std::to_string(type.lanes) : "");
        }
    }
    return "a type of " + std::to_string(type.size) + " bytes";
}

std::string spell(const parameter& declared) {
    constexpr const char* wrappers[] = {"in<", "out<", "inout<"};
    const std::string wrapper = wrappers[static_cast<int>(declared.use)];
    switch (declared.kind) {
        case parameter::buffer: return wrapper + spell(declared.type) + ">";
        case parameter::image: return wrapper + "image>";
        case parameter::local: return "local<" + spell(declared.type) + ">";
        case parameter::sampler: return "sampler";
        default: return spell(declared.type);
    }
}

parameter::category category_of(const source_parameter& actual) {
    if (actual.type.starts_with("image") && actual.type.ends_with("_t")) return parameter::image;
    if (actual.type == "sampler_t") return parameter::sampler;
    if (actual.address == CL_KERNEL_ARG_ADDRESS_LOCAL) return parameter::local;
    return actual.address == CL_KERNEL_ARG_ADDRESS_PRIVATE ? parameter::value : parameter::buffer;
}

mode image_mode(const source_parameter& actual) {
    if (actual.image_access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY) return mode::write;
    return actual.image_access == CL_KERNEL_ARG_ACCESS_READ_WRITE ? mode::update : mode::read;
}

std::string spell(const source_parameter& actual) {
    constexpr const char* image_qualifiers[] = {"read_only ", "write_only ", "read_write "};
    switch (category_of(actual)) {
        case parameter::image: return image_qualifiers[static_cast<int>(image_mode(actual))] + actual.type;
        case parameter::local: return "local " + actual.type;
        case parameter::buffer:
            if (actual.address == CL_KERNEL_ARG_ADDRESS_CONSTANT) return "constant " + actual.type;
            return (actual.is_const ? "global const " : "global ") + actual.type;
        default: return actual.type;
    }
}

bool types_agree(const data_type& declared, const source_parameter& actual, bool is_pointer) {
    const std::optional<data_type> type = parse_type(actual.type);
    if (!type) return true;
    // Such as std::complex<float> for float2.
    if (declared.kind == data_type::other) return declared.size == type->size;
    // An array of floats may be read four at a time, and the other way round.
    if (is_pointer)
        return declared.kind == type->kind && declared.size / declared.lanes == type->size / type->lanes;
    return declared.kind == type->kind && declared.size == type->size && declared.lanes == type->lanes;
}

/// Nothing if they agree, or else advice, which may be empty.
std::optional<const char*> disagreement(const parameter& declared, const source_parameter& actual) {
    if (declared.kind != category_of(actual)) return "";
    if (declared.kind == parameter::sampler) return std::nullopt;
    if (declared.kind == parameter::image) {
        return declared.use == image_mode(actual) ? std::nullopt : std::optional{""};
    }
    if (!types_agree(declared.type, actual, declared.kind != parameter::value)) return "";
    if (declared.kind != parameter::buffer) return std::nullopt;

    const bool only_reads = actual.is_const || actual.address == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    if (only_reads == (declared.use == mode::read)) return std::nullopt;
    return only_reads ? "; a const pointer takes in<>" : "; in<> needs a const or constant pointer";
}

}  // namespace

signature query_signature(cl_kernel kernel, const device& target) {
    const auto count = query_value<cl_uint>("clGetKernelInfo", clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    if (count == 0 || quirks::gives_incomplete_signatures(target)) return {};
    std::size_t length = 0;
    if (clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, 0, nullptr, &length) ==
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
        return {};
    }

    constexpr const char* call = "clGetKernelArgInfo";
    signature result;
    for (cl_uint index = 0; index < count; ++index) {
        const auto qualifiers = query_value<cl_kernel_arg_type_qualifier>(
            call, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
        result.push_back(
            {query_text(call, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME),
             query_text(call, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME),
             query_value<cl_uint>(call, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
             query_value<cl_uint>(call, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER),
             (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0});
    }
    return result;
}

std::string describe_argument(std::string_view kernel, const signature& actual, std::size_t index) {
    const std::string name = index < actual.size() ? " (" + actual[index].name + ")" : "";
    return "argument " + std::to_string(index) + name + " of kernel '" + std::string(kernel) + "'";
}

void check_signature(std::string_view kernel, const signature& actual, std::span<const parameter> declared,
                     site where) {
    for (std::size_t index = 0; index < std::min(actual.size(), declared.size()); ++index) {
        if (const auto advice = disagreement(declared[index], actual[index])) {
            refuse(describe_argument(kernel, actual, index) + " is " + spell(actual[index]) + ", not " +
                       spell(declared[index]) + *advice,
                   where);
        }
    }
}

}  // namespace cleat::detail
