#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "player.hpp"

namespace player {
namespace {

/// The bytes that a clGet...Info function gives, or its error.
template <class Function, class... Subject>
std::string answer(Function function, Subject... subject) {
    std::size_t size = 0;
    if (const cl_int code = function(subject..., 0, nullptr, &size)) return "error " + std::to_string(code);
    std::string bytes(size, '\0');
    require(function(subject..., size, bytes.data(), nullptr));
    return bytes;
}

void show(const char* what, cl_uint query, const std::string& bytes) {
    std::printf("%s %x: ", what, query);
    for (const unsigned char byte : bytes) std::printf(byte < ' ' || byte > '~' ? "\\%o" : "%c", byte);
    std::puts("");
}

}  // namespace

cl_kernel Programs::kernel(const std::string& name) {
    cl_kernel& kernel = kernels_[name];
    cl_int code = 0;
    if (!kernel) kernel = clCreateKernel(program_, name.c_str(), &code);
    require(code);
    return kernel;
}

void Programs::release() {
    adopt(nullptr);
    for (const auto& [name, header] : headers_) require(clReleaseProgram(header));
}

void Programs::release_kernels() {
    for (const auto& [name, kernel] : kernels_) require(clReleaseKernel(kernel));
    kernels_.clear();
}

void Programs::adopt(cl_program program) {
    release_kernels();
    if (program_) require(clReleaseProgram(program_));
    program_ = program;
}

cl_program Programs::from_text(const std::string& text) const {
    const char* start = text.c_str();
    return clCreateProgramWithSource(device_.context, 1, &start, nullptr, nullptr);
}

std::string Programs::binary() const {
    std::size_t size = 0;
    require(clGetProgramInfo(program_, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    std::string bytes(size, '\0');
    char* start = bytes.data();
    require(clGetProgramInfo(program_, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
    return bytes;
}

void Programs::build(const Words& words) {
    adopt(from_text(source_));
    rebuild(words);
}

void Programs::build_or_skip(const Words& words) {
    adopt(from_text(source_));
    if (clBuildProgram(program_, 0, nullptr, words.joined_from(0).c_str(), nullptr, nullptr) != CL_SUCCESS)
        std::_Exit(skipped);
}

void Programs::rebuild(const Words& words) {
    release_kernels();
    const cl_int code = clBuildProgram(program_, 0, nullptr, words.joined_from(0).c_str(), nullptr, nullptr);
    if (code != CL_SUCCESS) std::printf("the build gave %d\n", code);
}

void Programs::build_in_pieces(const Words& words) {
    std::vector<const char*> starts;
    std::vector<std::size_t> lengths;
    for (std::size_t done = 0; done < source_.size(); done += lengths.back()) {
        starts.push_back(&source_[done]);
        lengths.push_back(std::min(words.number(0), source_.size() - done));
    }
    adopt(clCreateProgramWithSource(device_.context, starts.size(), starts.data(), lengths.data(), nullptr));
    require(clBuildProgram(program_, 0, nullptr, words.joined_from(1).c_str(), nullptr, nullptr));
}

void Programs::build_cached(const Words& words) {
    const std::string kept = contents_of(words.at(0));
    const auto* start = reinterpret_cast<const unsigned char*>(kept.data());
    const std::size_t size = kept.size();
    adopt(kept.empty()
              ? from_text(source_)
              : clCreateProgramWithBinary(device_.context, 1, &device_.id, &size, &start, nullptr, nullptr));
    require(clBuildProgram(program_, 0, nullptr, words.joined_from(1).c_str(), nullptr, nullptr));
    if (kept.empty()) std::ofstream{words[0], std::ios::binary} << binary();
    std::puts(kept.empty() ? "from source" : "from a binary");
}

void Programs::header(const Words& words) { headers_[words.at(0)] = from_text(contents_of(words.at(1))); }

void Programs::compile(const Words& words) {
    std::vector<const char*> names;
    std::vector<cl_program> headers;
    for (const auto& [name, header] : headers_) {
        names.push_back(name.c_str());
        headers.push_back(header);
    }
    compiled_.push_back(from_text(contents_of(words.at(0))));
    require(clCompileProgram(compiled_.back(), 0, nullptr, words.joined_from(1).c_str(), headers.size(),
                             headers.data(), names.data(), nullptr, nullptr));
}

void Programs::link(const Words& words) {
    cl_int code = 0;
    adopt(clLinkProgram(device_.context, 0, nullptr, words.joined_from(0).c_str(), compiled_.size(),
                        compiled_.data(), nullptr, nullptr, &code));
    require(code);
    for (cl_program part : compiled_) require(clReleaseProgram(part));
    compiled_.clear();
}

void Programs::clone(const Words& words) {
    cl_int code = 0;
    cl_kernel copy = clCloneKernel(kernel(words.at(0)), &code);
    require(code);
    kernels_[words.at(1)] = copy;
}

void Programs::describe(const Words& words) {
    for (const cl_uint query :
         {CL_PROGRAM_SOURCE, CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_REFERENCE_COUNT})
        show("program", query, answer(clGetProgramInfo, program_, query));
    for (const cl_uint query : {CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_LOG})
        show("build", query, answer(clGetProgramBuildInfo, program_, device_.id, query));
    std::printf("binary: %zx\n", std::hash<std::string>{}(binary()));

    cl_kernel described = kernel(words.at(0));
    for (const cl_uint query :
         {CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS, CL_KERNEL_REFERENCE_COUNT, CL_KERNEL_ATTRIBUTES})
        show("kernel", query, answer(clGetKernelInfo, described, query));
    for (const cl_uint query : {CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_PRIVATE_MEM_SIZE})
        show("group", query, answer(clGetKernelWorkGroupInfo, described, device_.id, query));
    cl_uint count = 0;
    require(clGetKernelInfo(described, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr));
    for (cl_uint index = 0; index < count; ++index) {
        for (const cl_uint query : {CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME})
            show("argument", query, answer(clGetKernelArgInfo, described, index, query));
    }
}

}  // namespace player
