// Races that hide behind a second handle for the same memory, or behind a kernel without a signature.
#include <CL/cl_icd.h>

#include "scenarios/scenario.hpp"

namespace {

constexpr std::array<std::size_t, 3> corner{};
constexpr std::array<std::size_t, 3> first_row{32, 1, 1};

void fill_row(cl_command_queue queue, cl_mem image) {
    static const Ints pixels{};
    ok(clEnqueueWriteImage(queue, image, CL_FALSE, corner.data(), first_row.data(), 0, 0, pixels.data(), 0,
                           nullptr, nullptr));
}

cl_mem image_of(World& w, cl_mem source, cl_mem_object_type type) {
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT8};
    cl_image_desc shape{type, 32, type == CL_MEM_OBJECT_IMAGE2D ? 32U : 1U};
    shape.buffer = source;
    cl_mem image = clCreateImage(w.context, 0, &format, &shape, nullptr, nullptr);
    needs(image != nullptr);
    return w.own(image);
}

cl_mem buffer_over_svm(World& w, char* svm, std::size_t offset) {
    w.at_end([&w, svm] { clSVMFree(w.context, svm); });
    return w.buffer(CL_MEM_USE_HOST_PTR, svm + offset, 128);
}

void fill_svm(cl_command_queue queue, void* svm, std::size_t size) {
    const int value = 7;
    ok(clEnqueueSVMMemFill(queue, svm, &value, sizeof value, size, 0, nullptr, nullptr));
}

/// The checker does not see the binary being taken, and so knows neither its source nor its signatures.
cl_kernel bump_from_binary(World& w, cl_mem argument) {
    const char* source = "kernel void bump(global int* data) { data[get_global_id(0)] = 2; }";
    const cl_icd_dispatch& driver = **reinterpret_cast<cl_icd_dispatch**>(w.context);
    cl_program built = driver.clCreateProgramWithSource(w.context, 1, &source, nullptr, nullptr);
    ok(driver.clBuildProgram(built, 0, nullptr, "-w", nullptr, nullptr));
    std::size_t size = 0;
    ok(driver.clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    const std::vector<unsigned char> binary(size);
    const unsigned char* data = binary.data();
    ok(driver.clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof data, static_cast<void*>(&data), nullptr));
    ok(driver.clReleaseProgram(built));

    cl_program loaded = clCreateProgramWithBinary(w.context, 1, &w.device, &size, &data, nullptr, nullptr);
    ok(clBuildProgram(loaded, 0, nullptr, "-w", nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(loaded, "bump", nullptr);
    ok(clReleaseProgram(loaded));
    ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &argument));
    w.at_end([kernel] { clReleaseKernel(kernel); });
    return kernel;
}

cl_kernel copy_image(World& w, cl_mem from, cl_mem to) {
    cl_program program = w.new_program(
        "kernel void copy(read_only image2d_t from, write_only image2d_t to) {"
        "  write_imagei(to, (int2)(0), read_imagei(from, (int2)(0))); }");
    ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "copy", nullptr);
    ok(clReleaseProgram(program));
    ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &from));
    ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &to));
    w.at_end([kernel] { clReleaseKernel(kernel); });
    return kernel;
}

}  // namespace

REPORTS(race, buffer_over_svm, "error[race]") {
    auto* svm = static_cast<char*>(w.svm());
    fill(w.q, buffer_over_svm(w, svm, 0), 0, 128);
    fill_svm(w.queue(), svm + 124, 4);  // here
}

SILENT(race, beside_a_buffer_over_svm) {
    auto* svm = static_cast<char*>(w.svm());
    fill(w.q, buffer_over_svm(w, svm, 0), 0, 128);
    fill_svm(w.queue(), svm + 128, 4);
}

REPORTS(race, image_of_a_buffer, "error[race]") {
    fill_row(w.q, image_of(w, w.data, CL_MEM_OBJECT_IMAGE1D_BUFFER));
    fill(w.queue(), w.data, 128, 4);
    fill(w.queue(), w.data, 124, 4);  // here
}

SCENARIO(race, image_of_an_image, "error[race]", "strict") {
    cl_mem image = w.image();
    fill_row(w.q, image_of(w, image, CL_MEM_OBJECT_IMAGE2D));
    fill_row(w.queue(), image);  // here
}

REPORTS(race, migration_overtakes_a_fill, "error[race]") {
    fill(w.q, w.data);
    ok(clEnqueueMigrateMemObjects(w.queue(), 1, &w.data, 0, 0, nullptr, nullptr));  // here
}

SILENT(race, migration_beside_a_read) {
    download(w.q, w.data, w.host.data());
    ok(clEnqueueMigrateMemObjects(w.queue(), 1, &w.data, 0, 0, nullptr, nullptr));
}

REPORTS(race, read_overtakes_a_kernel_from_a_binary, "warning[race]") {
    launch(w.q, bump_from_binary(w, w.data));
    fetch(w.queue(), w.data);  // here
}

REPORTS(host_use_after_free, svm_under_a_kernel, "error[host-use-after-free]") {
    void* svm = w.svm();
    fill_svm(w.q, svm, bytes);
    ok(clFinish(w.q));
    ok(clSetKernelArgSVMPointer(w.bump, 0, svm));
    cl_event gate = w.gate();
    launch(w.q, w.bump, {gate});
    clSVMFree(w.context, svm);  // here
    std::_Exit(3);
}

REPORTS(image_alias, read_and_written, "error[image-alias]") {
    cl_mem image = w.image();
    launch(w.q, copy_image(w, image, image));  // here
}

SILENT(image_alias, two_images) { launch(w.q, copy_image(w, w.image(), w.image())); }
