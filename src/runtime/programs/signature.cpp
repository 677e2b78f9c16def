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
    data_type type;
};

void list_members(const expected_member& whole, std::vector<expected_member>& all) {
    if (!whole.type.members) return;
    for (const member& one : whole.type.members()) {
        const std::string& outer = whole.question.member;
        expected_member part{{whole.question.type, (outer.empty() ? "" : outer + ".") + one.name},
                             whole.offset + one.offset,
                             one.type};
        if (one.rank > 0) all.push_back({part.question, part.offset, {data_type::other, one.size}});
        for (std::size_t level = 0; level < one.rank; ++level) part.question.member += "[0]";
        all.push_back(part);
        list_members(part, all);
    }
}

std::string spell(const source_type& type) {
    return type.builtin.empty() ? spell(type.layout) : type.builtin;
}

std::optional<std::string> members_disagree(const data_type& declared, const std::string& name,
                                            type_probe& probe) {
    std::vector<expected_member> members;
    list_members({{name}, 0, declared}, members);
    std::vector<type_question> questions;
    questions.reserve(members.size());
    for (const expected_member& one : members) questions.push_back(one.question);
    probe.prepare(std::move(questions));

    for (const auto& [question, offset, type] : members) {
        const auto found = probe.ask(question);
        if (!found) return "; " + name + " has no member '" + question.member + "'";
        if (found->offset != offset || !types_agree(type, found->type, false)) {
            return "; member '" + question.member + "' is " + spell(found->type) + " at byte " +
                   std::to_string(found->offset) + " in the kernel, and " + spell(type) + " at byte " +
                   std::to_string(offset) + " on the host";
        }
    }
    return std::nullopt;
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
