#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "player.hpp"

namespace player {
namespace {

std::vector<cl_int> counting(std::size_t bytes) {
    std::vector<cl_int> numbers(bytes / sizeof(cl_int) + 1);
    for (cl_int next = 0; cl_int & number : numbers) number = next++;
    return numbers;
}

cl_mem_flags access_of(const Words& words) {
    return words.has("read-only") ? CL_MEM_READ_ONLY : words.has("write-only") ? CL_MEM_WRITE_ONLY : 0;
}

}  // namespace

const Memory::Object* Memory::find(const std::string& name) const {
    const auto found = objects_.find(name);
    return found == objects_.end() ? nullptr : &found->second;
}

void Memory::release() {
    for (const auto& [name, object] : objects_) {
        if (object.svm) clSVMFree(device_.context, object.svm);
        if (object.handle) require(clReleaseMemObject(object.handle));
    }
}

void Memory::buffer(const Words& words) {
    const std::size_t bytes = words.number(1);
    std::vector<cl_int> numbers = counting(bytes);
    void* start = words.has("blank") ? nullptr : numbers.data();
    const cl_mem_flags flags = access_of(words) | (start ? CL_MEM_COPY_HOST_PTR : 0);
    cl_int code = 0;
    cl_mem made = clCreateBuffer(device_.context, flags, bytes, start, &code);
    require(code);
    objects_[words[0]] = {made, nullptr, bytes};
}

void Memory::sub_buffer(const Words& words) {
    const cl_buffer_region region{words.number(2), words.number(3)};
    cl_mem parent = objects_.at(words[1]).handle;
    cl_int code = 0;
    cl_mem made = clCreateSubBuffer(parent, access_of(words), CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    require(code);
    objects_[words[0]] = {made, nullptr, region.size};
}

void Memory::svm(const Words& words) {
    const std::size_t bytes = words.number(1);
    const cl_mem_flags flags = access_of(words) ? access_of(words) : CL_MEM_READ_WRITE;
    cl_device_svm_capabilities offered = 0;
    require(clGetDeviceInfo(device_.id, CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, nullptr));
    if (offered == 0) std::_Exit(skipped);
    void* made = clSVMAlloc(device_.context, flags, bytes, 0);
    objects_[words[0]] = {nullptr, static_cast<char*>(made), bytes};
    if (words.has("blank")) return;
    require(
        clEnqueueSVMMemcpy(device_.queue, CL_TRUE, made, counting(bytes).data(), bytes, 0, nullptr, nullptr));
}

void Memory::image(const Words& words) {
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc shape{};
    const bool is_deep = words.size() > (access_of(words) ? 4 : 3);
    shape.image_type = is_deep ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = words.number(1);
    shape.image_height = words.number(2);
    shape.image_depth = is_deep ? words.number(3) : 1;
    auto pixels = counting(shape.image_width * shape.image_height * shape.image_depth * sizeof(cl_int4));
    cl_int code = 0;
    cl_mem made = clCreateImage(device_.context, access_of(words) | CL_MEM_COPY_HOST_PTR, &format, &shape,
                                pixels.data(), &code);
    require(code);
    objects_[words[0]] = {made};
}

void Memory::fill(const Words& words) {
    const Object& object = objects_.at(words.at(0));
    const char pattern = 1;
    require(object.svm ? clEnqueueSVMMemFill(device_.queue, object.svm + words.number(1), &pattern, 1,
                                             words.number(2), 0, nullptr, nullptr)
                       : clEnqueueFillBuffer(device_.queue, object.handle, &pattern, 1, words.number(1),
                                             words.number(2), 0, nullptr, nullptr));
}

void Memory::write(const Words& words) {
    require(clEnqueueWriteBuffer(device_.queue, objects_.at(words.at(0)).handle, CL_TRUE, words.number(1),
                                 words.number(2), counting(words.number(2)).data(), 0, nullptr, nullptr));
}

void Memory::map(const Words& words) {
    cl_mem handle = objects_.at(words.at(0)).handle;
    cl_int code = 0;
    void* mapped = clEnqueueMapBuffer(device_.queue, handle, CL_TRUE, CL_MAP_WRITE, words.number(1),
                                      words.number(2), 0, nullptr, nullptr, &code);
    require(code);
    std::memset(mapped, 2, words.number(2));
    require(clEnqueueUnmapMemObject(device_.queue, handle, mapped, 0, nullptr, nullptr));
}

void Memory::copy(const Words& words) {
    require(clEnqueueCopyBuffer(device_.queue, objects_.at(words.at(3)).handle, objects_.at(words[0]).handle,
                                0, words.number(1), words.number(2), 0, nullptr, nullptr));
}

void Memory::write_rect(const Words& words) {
    const std::array<std::size_t, 3> corner{words.number(1), words.number(2), 0};
    const std::array<std::size_t, 3> start{};
    const std::array<std::size_t, 3> size{words.number(3), words.number(4), 1};
    require(clEnqueueWriteBufferRect(device_.queue, objects_.at(words[0]).handle, CL_TRUE, corner.data(),
                                     start.data(), size.data(), words.number(5), 0, 0, 0,
                                     counting(size[0] * size[1]).data(), 0, nullptr, nullptr));
}

void Memory::print(const Words& words) {
    for (const std::string& name : words) {
        const Object& object = objects_.at(name);
        std::vector<cl_uint> values(object.bytes / sizeof(cl_uint));
        const std::size_t bytes = values.size() * sizeof(cl_uint);
        require(object.svm ? clEnqueueSVMMemcpy(device_.queue, CL_TRUE, values.data(), object.svm, bytes, 0,
                                                nullptr, nullptr)
                           : clEnqueueReadBuffer(device_.queue, object.handle, CL_TRUE, 0, bytes,
                                                 values.data(), 0, nullptr, nullptr));
        std::printf("%s:", name.c_str());
        for (const cl_uint value : values) std::printf(" %x", value);
        std::puts("");
    }
}

}  // namespace player
