#include "check/explain/programs.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace cleat::intercept::explain {
namespace {

constexpr std::size_t longest_quotation = 300;

}  // namespace

Cause new_program(cl_uint count, const char** strings) {
    if (count == 0 || !strings)
        return {"no source is given", "pass the number of strings, and an array of them"};
    const std::size_t index = std::ranges::find(strings, strings + count, nullptr) - strings;
    return index == count ? Cause{}
                          : Cause{say("string ", index, " of the source is NULL"),
                                  "check that its file was found and read"};
}

Cause new_program(const Inquiry& inquiry, cl_uint count, const std::size_t* lengths,
                  const unsigned char** binaries) {
    if (count == 0 || !lengths || !binaries)
        return {"no binary is given", "pass a binary and its length for each device"};
    for (cl_uint index = 0; index < count; ++index) {
        if (lengths[index] == 0 || !binaries[index])
            return {say("binary ", index, " is empty"), "check that its file was found and read"};
    }
    if (inquiry.code != CL_INVALID_BINARY) return {};
    return {say("the driver does not take this binary of ", lengths[0],
                " bytes, which another driver or device may have made"),
            "build from source when a saved binary is refused"};
}

Cause build(const Inquiry& inquiry, cl_program program, cl_uint count, const cl_device_id* devices,
            const char* options) {
    if ((count == 0) != (devices == nullptr))
        return {
            say("the number of devices is ", count, ", and their list is ", devices ? "not NULL" : "NULL"),
            "pass 0 and NULL for all devices"};
    if (inquiry.code == CL_INVALID_BUILD_OPTIONS || inquiry.code == CL_INVALID_COMPILER_OPTIONS ||
        inquiry.code == CL_INVALID_LINKER_OPTIONS)
        return {say("the driver does not take the options '",
                    std::string{options ? options : ""}.substr(0, longest_quotation), "'"),
                "leave out other vendors' options, and a -cl-std that the device lacks"};
    const auto known = inquiry.held<model::Program>(program);
    if (!known) return {};
    if (inquiry.code == CL_INVALID_OPERATION && known->children > 0)
        return {say("the program still has ", known->children, known->children == 1 ? " kernel" : " kernels"),
                "release its kernels before it is built again, or make a new program"};
    const auto own = inquiry.ask_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    for (cl_uint index = 0; inquiry.code == CL_INVALID_DEVICE && index < count; ++index) {
        if (std::ranges::count(own, devices[index]) == 0)
            return {say("device ", index, " of the list is not one of the program's"),
                    "pass devices of the program's context"};
    }
    return {};
}

Cause inputs(const Inquiry& inquiry, cl_uint count, const cl_program* programs, bool is_link) {
    if ((count == 0) != (programs == nullptr) || (is_link && count == 0))
        return {say("the number of ", is_link ? "programs" : "headers", " is ", count, ", and their list is ",
                    programs ? "not NULL" : "NULL"),
                is_link ? "pass at least one compiled program" : "pass a program and a name for each header"};
    if (!is_link || inquiry.code != CL_INVALID_OPERATION) return {};
    return {"not every program is compiled, or a library, for all of the devices",
            "make each with clCompileProgram, and not with clBuildProgram"};
}

void by_build_log(Cause& cause) {
    const std::string& log = cause.detail;
    const std::size_t error = std::min(log.find("error"), log.find("Error"));
    if (error == std::string::npos) return;
    const std::size_t start = log.rfind('\n', error) + 1;
    cause.condition =
        "the compiler says: " + log.substr(start, std::min(log.find('\n', error) - start, longest_quotation));
    cause.fix = "correct the source or the options; clGetProgramBuildInfo gives the program this log";
}

Cause new_kernel(const Inquiry& inquiry, cl_program program, const char* name) {
    const auto known = inquiry.held<model::Program>(program);
    if (!known) return {};
    if (inquiry.code == CL_INVALID_PROGRAM_EXECUTABLE)
        return {"the program has not been built, or its build failed",
                "call clBuildProgram first, and check its result",
                {made(*known)}};
    const std::string names = boost::replace_all_copy(
        inquiry.ask_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), ";", "', '");
    const std::string has = names.empty() ? "none at all" : say("'", names.substr(0, longest_quotation), "'");
    if (inquiry.code == CL_INVALID_KERNEL_NAME && name)
        return {say("the program has no kernel '", name, "'; it has ", has),
                "check the spelling, the `kernel` keyword, and that the whole source was loaded",
                {made(*known)}};
    if (inquiry.code != CL_INVALID_VALUE) return {};
    return {say("the name is NULL, or the list has too little room; the program has ", has),
            "pass a name, or ask for the number of kernels first"};
}

}  // namespace cleat::intercept::explain
