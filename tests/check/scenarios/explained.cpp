// Calls that break one of the specification's conditions each. A line that starts with `//:` has a part of
// the explanation that the call after it must get; explanation_test.cpp compares them.
#include "scenarios/refusal.hpp"
#include "scenarios/scenario.hpp"

namespace {

using Sizes = std::array<std::size_t, 3>;

cl_kernel own_kernel(World& w, const char* source) {
    cl_program program = w.new_program(source);
    ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "k", nullptr);
    ok(clReleaseProgram(program));
    w.at_end([kernel] { clReleaseKernel(kernel); });
    return kernel;
}

void run(World& w, cl_kernel kernel, cl_uint dimensions, Sizes global, Sizes local) {
    clEnqueueNDRangeKernel(w.q, kernel, dimensions, nullptr, global.data(), local.data(), 0, nullptr,
                           nullptr);
}

void read(World& w, cl_mem buffer, std::size_t offset, std::size_t size, const Events& after = {}) {
    clEnqueueReadBuffer(w.q, buffer, CL_TRUE, offset, size, w.host.data(), after.size(),
                        after.empty() ? nullptr : after.data(), nullptr);
}

void part(cl_mem parent, cl_mem_flags flags, cl_buffer_region region) {
    clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
}

void image(World& w, cl_image_format format, cl_image_desc shape) {
    clCreateImage(w.context, 0, &format, &shape, nullptr, nullptr);
}

}  // namespace

// A later success could excuse a failure, so each scenario makes its objects first.

REPORTS(explained, launches, "*[failed-call]") {
    cl_kernel unset = w.kernel("twice", {w.data});
    cl_kernel stamp = w.kernel("stamp", {w.data});
    cl_kernel fixed = own_kernel(w, "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k() {}");
    //: argument 1, 'out', was never set
    run(w, unset, 1, {4}, {4});
    //: argument 1, 'tag', is a ulong of 8 bytes, but 4 were passed
    clSetKernelArg(stamp, 1, 4, w.host.data());
    //: argument 1, 'tag', has no value, because setting it failed
    run(w, stamp, 1, {4}, {4});
    //: the range has 4 dimensions
    run(w, w.bump, 4, {4}, {4});
    //: the local size 1024 x 1024 (1048576 work-items) is more than the
    run(w, w.bump, 2, {1024, 1024}, {1024, 1024});
    //: the global size 1000 in dimension 0 is no multiple of the local size 64
    run(w, w.bump, 1, {1000}, {64});
    //: kernel 'k' requires a local size of 8 x 1 x 1, and was given 4
    run(w, fixed, 1, {8}, {4});
    //: the queue is NULL
    clEnqueueTask(nullptr, w.bump, 0, nullptr, nullptr);
}

REPORTS(explained, arguments, "*[failed-call]") {
    cl_kernel kernel = own_kernel(
        w, "kernel void k(global int* p, local int* tile, int pitch, read_only image2d_t picture) {}");
    //: there is no argument 4: kernel 'k' has 4
    clSetKernelArg(kernel, 4, sizeof(cl_mem), &w.data);
    //: argument 0, 'p', of type int* takes a cl_mem of 8 bytes, but 4096 were passed
    clSetKernelArg(kernel, 0, bytes, w.host.data());
    //: argument 1, 'tile', is local memory, and was given a value
    clSetKernelArg(kernel, 1, 64, w.host.data());
    //: argument 1, 'tile', is local memory, and was given 0 bytes
    clSetKernelArg(kernel, 1, 0, nullptr);
    //: argument 2, 'pitch', is an int of 4 bytes, but 8 were passed
    clSetKernelArg(kernel, 2, 8, w.host.data());
    //: argument 2, 'pitch', is an int, and was given NULL
    clSetKernelArg(kernel, 2, 4, nullptr);
    //: argument 3, 'picture', of type image2d_t was given NULL
    clSetKernelArg(kernel, 3, sizeof(cl_mem), nullptr);
}

REPORTS(explained, transfers, "*[failed-call]") {
    cl_mem hidden = w.buffer(CL_MEM_HOST_NO_ACCESS);
    cl_mem picture = w.image();
    cl_context other = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    cl_mem foreign = w.own(clCreateBuffer(other, 0, bytes, nullptr, nullptr));
    cl_event foreign_event = clCreateUserEvent(other, nullptr);
    const Sizes zero{};
    const Sizes flat{16, 4, 0};
    const Sizes rows{16, 4, 1};
    const Sizes wide{33, 1, 1};
    //: the read ends at byte 4100 of a buffer of 4096
    read(w, w.data, 4, bytes);
    //: the buffer was made with CL_MEM_HOST_NO_ACCESS, which forbids this read
    read(w, hidden, 0, 4);
    //: the buffer belongs to another context than the
    read(w, foreign, 0, 4);
    //: event 0 of the wait list is NULL
    read(w, w.data, 0, 4, {nullptr});
    //: event 0 of the wait list belongs to another context
    read(w, w.data, 0, 4, {foreign_event});
    //: the wait list is NULL, and its length is given as 1
    clEnqueueReadBuffer(w.q, w.data, CL_TRUE, 0, 4, w.host.data(), 1, nullptr, nullptr);
    //: the host's pointer is NULL
    clEnqueueWriteBuffer(w.q, w.data, CL_TRUE, 0, 4, nullptr, 0, nullptr, nullptr);
    //: the source, from byte 0, and the destination, from byte 4, overlap
    clEnqueueCopyBuffer(w.q, w.data, w.data, 0, 4, 8, 0, nullptr, nullptr);
    //: the pattern has 3 bytes
    clEnqueueFillBuffer(w.q, w.data, w.host.data(), 3, 0, 12, 0, nullptr, nullptr);
    //: the offset 2 and the size 8 must be multiples of the pattern's 4 bytes
    clEnqueueFillBuffer(w.q, w.data, w.host.data(), 4, 2, 8, 0, nullptr, nullptr);
    //: the region is 16 x 4 x 0
    clEnqueueReadImage(w.q, picture, CL_TRUE, zero.data(), flat.data(), 0, 0, w.host.data(), 0, nullptr,
                       nullptr);
    //: the region 33 x 1 x 1 at (0, 0, 0) leaves an image of 32 x 32 x 1 in dimension 0
    clEnqueueReadImage(w.q, picture, CL_TRUE, zero.data(), wide.data(), 0, 0, w.host.data(), 0, nullptr,
                       nullptr);
    //: it takes an image, and was given a buffer
    clEnqueueReadImage(w.q, w.data, CL_TRUE, zero.data(), rows.data(), 0, 0, w.host.data(), 0, nullptr,
                       nullptr);
    //: the row pitch 8 is less than a row's 16 bytes
    clEnqueueReadBufferRect(w.q, w.data, CL_TRUE, zero.data(), zero.data(), rows.data(), 8, 0, 0, 0,
                            w.host.data(), 0, nullptr, nullptr);
    //: the map ends at byte 8192 of a buffer of 4096
    clEnqueueMapBuffer(w.q, w.data, CL_TRUE, CL_MAP_READ, 0, 2 * bytes, 0, nullptr, nullptr, nullptr);
    //: the buffer is not mapped
    clEnqueueUnmapMemObject(w.q, w.data, w.host.data(), 0, nullptr, nullptr);
    //: the memory object is NULL
    clEnqueueFillBuffer(w.q, nullptr, w.host.data(), 4, 64, 8, 0, nullptr, nullptr);
    //: argument 4, an origin or a region, is NULL
    clEnqueueFillImage(w.q, picture, w.host.data(), nullptr, rows.data(), 0, nullptr, nullptr);
    //: memory object 0 of the list belongs to another context
    clEnqueueMigrateMemObjects(w.q, 1, &foreign, 0, 0, nullptr, nullptr);
    //: the flags 64 are not a migration's
    clEnqueueMigrateMemObjects(w.q, 1, &w.data, 64, 0, nullptr, nullptr);
    //: the list of events is empty
    clWaitForEvents(0, nullptr);
    //: the status is 1
    clSetUserEventStatus(foreign_event, 1);
    open(foreign_event);
    //: the user event was set before
    clSetUserEventStatus(foreign_event, CL_COMPLETE);
    ok(clReleaseEvent(foreign_event));
    ok(clReleaseContext(other));
}

REPORTS(explained, memory_objects, "*[failed-call]") {
    cl_mem piece = w.part(w.data, 0, 128);
    cl_mem input = w.buffer(CL_MEM_READ_ONLY);
    //: the size is 0
    clCreateBuffer(w.context, 0, 0, nullptr, nullptr);
    //: the size of 18446744073709551615 bytes is more than the
    clCreateBuffer(w.context, 0, -1, nullptr, nullptr);
    //: a host pointer was passed, and no flag says what to do with it
    clCreateBuffer(w.context, 0, 4, w.host.data(), nullptr);
    //: the flags have CL_MEM_COPY_HOST_PTR, and the host pointer is NULL
    clCreateBuffer(w.context, CL_MEM_COPY_HOST_PTR, 4, nullptr, nullptr);
    //: the flags have more than one of CL_MEM_READ_WRITE
    clCreateBuffer(w.context, CL_MEM_READ_WRITE | CL_MEM_READ_ONLY, 4, nullptr, nullptr);
    //: the origin 4 is no multiple of the
    part(w.data, 0, {4, 64});
    //: the region ends at byte 5120 of a buffer of 4096
    part(w.data, 0, {1024, bytes});
    //: the parent is a sub-buffer
    part(piece, 0, {0, 4});
    //: the flags allow an access that the parent's forbid
    part(input, CL_MEM_READ_WRITE, {0, 4});
    //: the size is 0
    clSVMAlloc(w.context, 0, 0, 0);
}

REPORTS(explained, programs_and_queries, "*[failed-call]") {
    cl_program broken = w.new_program("kernel void k() { undeclared_name; }");
    cl_uint number = 0;
    //: the program has no kernel 'bumb'; it has 'bump', 'twice'
    clCreateKernel(w.program, "bumb", nullptr);
    //: the program still has 1 kernel
    clBuildProgram(w.program, 0, nullptr, nullptr, nullptr, nullptr);
    //: the driver does not take the options '-cl-made-up'
    clBuildProgram(broken, 0, nullptr, "-cl-made-up", nullptr, nullptr);
    //: use of undeclared identifier 'undeclared_name'
    clBuildProgram(broken, 0, nullptr, nullptr, nullptr, nullptr);
    //: the program has not been built, or its build failed
    clCreateKernel(broken, "k", nullptr);
    //: string 0 of the source is NULL
    w.new_program(nullptr);
    //: the answer to CL_DEVICE_MAX_WORK_GROUP_SIZE takes 8 bytes, and there is room for 4
    clGetDeviceInfo(w.device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof number, &number, nullptr);
    //: the callback is NULL, and its user_data is not
    clCreateContext(nullptr, 1, &w.device, nullptr, &number, nullptr);
    //: the number of programs is 0, and their list is NULL
    clLinkProgram(w.context, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr);
    //: the list of devices is empty
    clCreateContext(nullptr, 0, nullptr, nullptr, nullptr, nullptr);
    ok(clReleaseProgram(broken));
}

SCENARIO(explained, last_words_on_an_image, "*[failed-call]", "dies") {
    //: the device has no images of CL_RGB with CL_UNORM_SHORT_555
    image(w, {CL_RGB, CL_UNORM_SHORT_555}, {CL_MEM_OBJECT_IMAGE2D, 4, 4});
    std::abort();
}

SCENARIO(explained, last_words_on_profiling, "*[failed-call]", "dies") {
    cl_event* done = w.event();
    fill(w.q, w.data, 0, bytes, {}, done);
    wait(*done);
    cl_ulong time = 0;
    //: the queue was made without CL_QUEUE_PROFILING_ENABLE
    clGetEventProfilingInfo(*done, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
    std::abort();
}

SCENARIO(explained, last_words_on_a_device, "*[failed-call]", "dies") {
    //: ' has no GPU
    clGetDeviceIDs(w.platform, CL_DEVICE_TYPE_GPU, 1, &w.device, nullptr);
    std::abort();
}

REPORTS(explained, lack_of_memory, "*[failed-call]") {
    for (int made = 0; made < 3; ++made) w.buffer(0, nullptr, 8 << 20);
    REFUSE_NEXT(clCreateBuffer, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    //: objects were live, with 24 MiB of memory
    clCreateBuffer(w.context, 0, bytes, nullptr, nullptr);
}

SCENARIO(explained, refused_launches, "*[failed-call]", "no-twins") {
    cl_kernel hungry = own_kernel(w, "kernel void k(local int* tile) { tile[0] = 1; }");
    cl_kernel table = own_kernel(w, "kernel void k(constant int* table, read_only image2d_t picture) {}");
    cl_mem large = w.buffer(0, nullptr, 64 << 20);
    cl_mem picture = w.image();
    const Sizes one{1, 1, 1};
    const Sizes negative{SIZE_MAX};
    ok(clSetKernelArg(hungry, 0, 1 << 30, nullptr));
    ok(clSetKernelArg(table, 0, sizeof(cl_mem), &large));
    REFUSE_NEXT(clSetKernelArg, CL_INVALID_MEM_OBJECT);
    //: argument 1, 'picture', is of type image2d_t, and was given a buffer
    clSetKernelArg(table, 1, sizeof(cl_mem), &w.data);
    REFUSE_NEXT(clSetKernelArg, CL_INVALID_ARG_VALUE);
    //: of type image2d_t was given an image of another type
    clSetKernelArg(table, 1, sizeof(cl_mem), &picture);
    REFUSE_NEXT(clEnqueueNDRangeKernel, CL_INVALID_GLOBAL_WORK_SIZE);
    //: the global size is 0 in dimension 1
    run(w, w.bump, 2, {4, 0}, {1, 1});
    REFUSE_NEXT(clEnqueueNDRangeKernel, CL_INVALID_GLOBAL_WORK_SIZE);
    //: the global size is NULL
    clEnqueueNDRangeKernel(w.q, w.bump, 1, one.data(), nullptr, nullptr, 0, nullptr, nullptr);
    REFUSE_NEXT(clEnqueueNDRangeKernel, CL_INVALID_GLOBAL_WORK_SIZE);
    //: the global size 8589934596 in dimension 0 is more than the device can count
    run(w, w.bump, 1, {(2UL << 32) + 4}, {1});
    REFUSE_NEXT(clEnqueueNDRangeKernel, CL_INVALID_GLOBAL_OFFSET);
    //: the global offset 18446744073709551615 in dimension 0 overflows
    clEnqueueNDRangeKernel(w.q, w.bump, 1, negative.data(), one.data(), nullptr, 0, nullptr, nullptr);
    REFUSE_NEXT(clEnqueueNDRangeKernel, CL_INVALID_WORK_GROUP_SIZE);
    //: the local size is 0 in dimension 1
    run(w, w.bump, 2, {4, 4}, {4});
    REFUSE_NEXT(clEnqueueNDRangeKernel, CL_INVALID_PROGRAM_EXECUTABLE);
    //: its program was not built for the queue's device
    run(w, w.bump, 1, {4}, {4});
    REFUSE_NEXT(clEnqueueNDRangeKernel, CL_OUT_OF_RESOURCES);
    //: bytes of local memory, and the device has
    run(w, hungry, 1, {4}, {4});
    REFUSE_NEXT(clEnqueueNDRangeKernel, CL_OUT_OF_RESOURCES);
    //: argument 0, 'table', has 67108864 bytes, and this device allows
    run(w, table, 1, {4}, {4});
}

REPORTS(explained, refused_transfers, "*[failed-call]") {
    cl_mem picture = w.image();
    const cl_image_format floats{CL_RGBA, CL_FLOAT};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 32, 32};
    cl_mem other = w.own(clCreateImage(w.context, 0, &floats, &shape, nullptr, nullptr));
    cl_mem piece = w.part(w.data, 1024, 128);
    int* view = map(w.q, w.data, CL_MAP_READ);
    const Sizes zero{};
    const Sizes rows{16, 4, 2};
    const Sizes pixel{1, 1, 1};
    const auto read_box = [&](std::size_t row_pitch, std::size_t slice_pitch) {
        clEnqueueReadBufferRect(w.q, w.data, CL_TRUE, zero.data(), zero.data(), rows.data(), row_pitch,
                                slice_pitch, 0, 0, w.host.data(), 0, nullptr, nullptr);
    };
    REFUSE_NEXT(clEnqueueReadBuffer, CL_INVALID_VALUE);
    //: the offset is -4 and the size 8
    read(w, w.data, -4, 8);
    //: the slice pitch 32 is less than 4 rows of 16 bytes
    read_box(16, 32);
    REFUSE_NEXT(clEnqueueReadBufferRect, CL_INVALID_VALUE);
    //: the slice pitch 70 is no multiple of the row pitch 16
    read_box(16, 70);
    REFUSE_NEXT(clEnqueueReadBuffer, CL_INVALID_VALUE);
    //: the size is 0
    read(w, w.data, 0, 0);
    REFUSE_NEXT(clEnqueueReadBuffer, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    //: the sub-buffer starts at byte 1024
    read(w, piece, 0, 4);
    REFUSE_NEXT(clEnqueueCopyImage, CL_IMAGE_FORMAT_MISMATCH);
    //: the source is CL_RGBA with CL_SIGNED_INT8, and the destination CL_RGBA with CL_FLOAT
    clEnqueueCopyImage(w.q, picture, other, zero.data(), zero.data(), pixel.data(), 0, nullptr, nullptr);
    REFUSE_NEXT(clEnqueueMapBuffer, CL_INVALID_VALUE);
    //: the flags are neither CL_MAP_READ and CL_MAP_WRITE
    clEnqueueMapBuffer(w.q, w.data, CL_TRUE, 7, 0, 4, 0, nullptr, nullptr, nullptr);
    //: no map of this buffer returned that pointer
    clEnqueueUnmapMemObject(w.q, w.data, view + 1, 0, nullptr, nullptr);
    unmap(w.q, w.data, view);
}

REPORTS(explained, refused_objects, "*[failed-call]") {
    cl_image_desc of_buffer{CL_MEM_OBJECT_IMAGE1D_BUFFER, 1024};
    of_buffer.buffer = w.data;
    const cl_image_format floats{CL_RGBA, CL_FLOAT};
    const cl_image_desc narrow{CL_MEM_OBJECT_IMAGE2D, 4, 4, 0, 0, 4};
    const std::array<cl_queue_properties, 2> bare_flags{CL_QUEUE_PROFILING_ENABLE, 0};
    const std::array<unsigned char, 64> garbage{};
    const unsigned char* binary = garbage.data();
    const std::size_t length = garbage.size();
    REFUSE_NEXT(clCreateImage, CL_INVALID_IMAGE_SIZE);
    //: the image's width of 1000000000 is more than the
    image(w, floats, {CL_MEM_OBJECT_IMAGE2D, 1'000'000'000, 4});
    REFUSE_NEXT(clCreateImage, CL_INVALID_IMAGE_DESCRIPTOR);
    //: the image's height is 0
    image(w, floats, {CL_MEM_OBJECT_IMAGE2D, 4});
    REFUSE_NEXT(clCreateImage, CL_INVALID_IMAGE_DESCRIPTOR);
    //: the description's image_type is 0
    image(w, floats, {});
    REFUSE_NEXT(clCreateImage, CL_INVALID_IMAGE_DESCRIPTOR);
    //: a pitch is given, and there is no host pointer
    image(w, floats, narrow);
    REFUSE_NEXT(clCreateImage, CL_INVALID_IMAGE_DESCRIPTOR);
    //: the row pitch 4 does not fit rows of 4 pixels of 16 bytes
    clCreateImage(w.context, CL_MEM_COPY_HOST_PTR, &floats, &narrow, w.host.data(), nullptr);
    REFUSE_NEXT(clCreateImage, CL_INVALID_IMAGE_DESCRIPTOR);
    //: the image takes 16384 bytes, and its buffer has 4096
    image(w, floats, of_buffer);
    REFUSE_NEXT(clCreateImage, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    //: CL_RGB with CL_FLOAT is no valid format
    image(w, {CL_RGB, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE2D, 4, 4});
    REFUSE_NEXT(clSVMAlloc, CL_SUCCESS);
    //: the alignment 3 is no power of two
    clSVMAlloc(w.context, 0, 64, 3);
    REFUSE_NEXT(clCreateSampler, CL_INVALID_VALUE);
    //: the addressing mode is 0x1140, and the filter 0x1130
    clCreateSampler(w.context, CL_FALSE, CL_FILTER_NEAREST, CL_ADDRESS_NONE, nullptr);
    REFUSE_NEXT(clCreateSampler, CL_INVALID_VALUE);
    //: a repeating mode needs normalized coordinates
    clCreateSampler(w.context, CL_FALSE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, nullptr);
    REFUSE_NEXT(clCreateCommandQueueWithProperties, CL_INVALID_VALUE);
    //: the list of properties starts with the flags 0x2
    clCreateCommandQueueWithProperties(w.context, w.device, bare_flags.data(), nullptr);
    REFUSE_NEXT(clCreateCommandQueue, CL_INVALID_VALUE);
    //: has no queue property 0x100
    clCreateCommandQueue(w.context, w.device, 0x100, nullptr);
    REFUSE_NEXT(clCreateProgramWithBinary, CL_INVALID_BINARY);
    //: the driver does not take this binary of 64 bytes
    clCreateProgramWithBinary(w.context, 1, &w.device, &length, &binary, nullptr, nullptr);
}

SCENARIO(explained, last_words_on_pipes, "*[failed-call]", "dies") {
    REFUSE_NEXT(clCreatePipe, CL_INVALID_OPERATION);
    //: the device has no pipes
    clCreatePipe(w.context, 0, 4, 16, nullptr, nullptr);
    std::abort();
}
