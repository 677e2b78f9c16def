#include "signature.hpp"

#include "runtime/devices/driver.hpp"
#include "runtime/devices/quirks.hpp"

#include <optional>

namespace cleat::detail {
namespace {

using detail::spell;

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
    if (actual.is_image()) return parameter::image;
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

std::string element_name(const source_parameter& actual) {
    return actual.type.substr(0, actual.type.find_last_not_of("* ") + 1);
}

bool needs_probing(const source_parameter& actual) {
    const parameter::category kind = category_of(actual);
    const std::string name = element_name(actual);
    return kind != parameter::image && kind != parameter::sampler && name != "void" && !parse_builtin(name);
}

bool types_agree(const data_type& declared, const source_type& actual, bool is_pointer) {
    const data_type& type = actual.layout;
    if (actual.is_enum && declared.kind == data_type::floating) return false;
    // Such as std::complex<float> for float2.
    if (declared.kind == data_type::other || type.kind == data_type::other) return declared.size == type.size;
    if (declared.kind != type.kind || declared.size / declared.components != type.size / type.components)
        return false;
    // An array of floats may be read four at a time, and the other way round. Three at a time would skip
    // some.
    return declared.components == type.components || (is_pointer && !actual.has_three_components());
}

/// What the host's struct says of a member, at any depth.
struct expected_member {
    type_question question;
    std::size_t offset;
    /// That of the elements, for an array.
    data_type type;
    std::size_t rank = 0;
    /// An array's size, or 0 for a row of one.
    std::size_t size = 0;
};

/// Adds an array's first element, or a struct's members.
void list_parts(const expected_member& whole, std::vector<expected_member>& parts) {
    const auto& [type, path] = whole.question;
    if (whole.rank > 0) {
        parts.push_back({{type, path + "[0]"}, whole.offset, whole.type, whole.rank - 1});
    } else if (whole.type.members) {
        for (const member& one : whole.type.members()) {
            parts.push_back({{type, (path.empty() ? "" : path + ".") + one.name},
                             whole.offset + one.offset,
                             one.type,
                             one.rank,
                             one.size});
        }
    }
}

std::string spell(const source_type& type) {
    if (type.is_enum) return "an enum of " + std::to_string(type.layout.size) + " bytes";
    return type.builtin.empty() ? spell(type.layout) : type.builtin;
}

bool member_agrees(const expected_member& expected, const source_type& actual) {
    if (expected.rank == 0) return types_agree(expected.type, actual, false);
    if (expected.size != 0 && expected.size != actual.layout.size) return false;
    // An array may stand for a vector.
    return actual.builtin.empty() || types_agree(expected.type, {actual.layout, ""}, true);
}

std::string spell(const expected_member& expected) {
    if (expected.rank == 0) return spell(expected.type);
    const std::string size = expected.size == 0 ? "" : std::to_string(expected.size) + " bytes of ";
    return "an array of " + size + spell(expected.type);
}

std::optional<std::string> members_disagree(const data_type& declared, const std::string& name,
                                            type_probe& probe) {
    // A level at a time, since a vector has no members to ask for.
    std::vector<expected_member> level;
    list_parts({{name}, 0, declared}, level);
    while (!level.empty()) {
        std::vector<type_question> questions;
        questions.reserve(level.size());
        for (const expected_member& one : level) questions.push_back(one.question);
        probe.prepare(std::move(questions));

        for (const expected_member& one : std::exchange(level, {})) {
            const auto found = probe.ask(one.question);
            if (!found) return "; " + name + " has no member '" + one.question.member + "'";
            if (found->offset != one.offset || !member_agrees(one, found->type)) {
                return "; member '" + one.question.member + "' is " + spell(found->type) + " at byte " +
                       std::to_string(found->offset) + " in the kernel, and " + spell(one) + " at byte " +
                       std::to_string(one.offset) + " on the host";
            }
            if (found->type.builtin.empty()) list_parts(one, level);
        }
    }
    return std::nullopt;
}

/// As for `global float (*rows)[4]`, whose buffer may be one of floats.
bool is_array_of(const data_type& declared, std::string name, type_probe& probe) {
    if (declared.kind == data_type::other) return false;
    for (auto found = probe.ask({name}); found && found->type.builtin.empty();) {
        name.insert(0, "__typeof__(**(__typeof__(").append(")*)0)");
        found = probe.ask({name});
        if (found && !found->type.builtin.empty()) return types_agree(declared, found->type, true);
    }
    return false;
}

/// Nothing if they agree, or else an explanation, which may be empty.
std::optional<std::string> types_disagree(const parameter& declared, const source_parameter& actual,
                                          type_probe& probe) {
    const std::string name = element_name(actual);
    const bool is_pointer = declared.kind != parameter::value;
    if (const auto builtin = parse_builtin(name)) {
        if (types_agree(declared.type, *builtin, is_pointer)) return std::nullopt;
        return builtin->has_three_components()
                   ? "; a " + name + " takes the room of four, as cl_" + name + " does"
                   : "";
    }
    const auto found = needs_probing(actual) ? probe.ask({name}) : std::nullopt;
    if (!found) return std::nullopt;
    if (found->type.builtin.empty()) {
        if (auto difference = members_disagree(declared.type, name, probe)) return difference;
    }
    if (types_agree(declared.type, found->type, is_pointer)) return std::nullopt;
    if (is_pointer && is_array_of(declared.type, name, probe)) return std::nullopt;
    return "; " + name + " is " + spell(found->type);
}

std::optional<std::string> disagreement(const parameter& declared, const source_parameter& actual,
                                        type_probe& probe) {
    if (declared.kind != category_of(actual)) return "";
    if (declared.kind == parameter::sampler) return std::nullopt;
    if (declared.kind == parameter::image) {
        if (declared.use == image_mode(actual)) return std::nullopt;
        return "";
    }
    if (auto difference = types_disagree(declared, actual, probe)) return difference;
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

void list_opaque_types(const signature& actual, std::vector<type_question>& questions) {
    for (const source_parameter& one : actual) {
        if (needs_probing(one)) questions.push_back({element_name(one)});
    }
}

void check_signature(std::string_view kernel, const signature& actual, std::span<const parameter> declared,
                     type_probe& probe, site where) {
    for (std::size_t index = 0; index < std::min(actual.size(), declared.size()); ++index) {
        if (const auto advice = disagreement(declared[index], actual[index], probe)) {
            refuse(describe_argument(kernel, actual, index) + " is " + spell(actual[index]) + ", not " +
                       spell(declared[index]) + *advice,
                   where);
        }
    }
}

}  // namespace cleat::detail
