#include "scenarios/world.hpp"

#include <CL/cl_icd.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <string>

namespace {

constexpr const char* world_source = R"(
kernel void bump(global int* data) { data[get_global_id(0)] += 1; }
kernel void twice(global const int* in, global int* out) { out[get_global_id(0)] = 2 * in[get_global_id(0)]; }
kernel void stamp(global ulong* out, ulong tag) { out[0] = tag; }
kernel void look(read_only image2d_t image, sampler_t sampler, global int* out) {
    out[0] = read_imagei(image, sampler, (int2)(0, 0)).x;
}
)";

cl_uint size_of(const Events& events) { return static_cast<cl_uint>(events.size()); }
const cl_event* list_of(const Events& events) { return events.empty() ? nullptr : events.data(); }

}  // namespace

void require(bool condition, std::source_location where) {
    if (condition) return;
    std::fprintf(stderr, "%s:%u: requirement failed\n", where.file_name(), where.line());
    std::exit(3);
}

void ok(cl_int code, std::source_location where) {
    if (code == CL_SUCCESS) return;
    std::fprintf(stderr, "%s:%u: error %d\n", where.file_name(), where.line(), code);
    std::exit(3);
}

void needs(bool feature) {
    if (!feature) std::_Exit(77);
}

void sleep_ms(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds{milliseconds}); }

void await(const std::function<bool()>& condition, std::source_location where) {
    constexpr int most_pauses = 30'000;
    for (int pauses = 0; !condition(); ++pauses, sleep_ms(1)) require(pauses < most_pauses, where);
}

std::jthread start_blocking(std::function<void()> call) {
    const auto id = std::make_shared<std::atomic<pid_t>>(0);
    std::jthread thread{[id, call = std::move(call)] {
        *id = gettid();
        call();
    }};
    await([&] { return *id != 0; });
    // On its way the thread may sleep for a moment on a lock.
    constexpr int enough_looks = 20;
    int looks_asleep = 0;
    await([&] {
        std::string stat;
        std::getline(std::ifstream{"/proc/self/task/" + std::to_string(*id) + "/stat"}, stat);
        looks_asleep = stat.find(") S ") == std::string::npos ? 0 : looks_asleep + 1;
        return looks_asleep == enough_looks;
    });
    return thread;
}

World::World() {
    ok(clGetPlatformIDs(1, &platform, nullptr));
    ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    program = new_program(world_source);
    ok(clBuildProgram(program, 0, nullptr, "-DANY_OPTION", nullptr, nullptr));
    q = queue();
    data = buffer(CL_MEM_COPY_HOST_PTR, host.data());
    bump = kernel("bump", {data});
}

World::~World() {
    for (const cl_command_queue queue : queues_) clFlush(queue);
    for (const cl_command_queue queue : queues_) clFinish(queue);
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
    for (const cl_command_queue queue : queues_) clReleaseCommandQueue(queue);
    clReleaseProgram(program);
    clReleaseContext(context);
}

cl_command_queue World::new_queue(cl_command_queue_properties properties) const {
    cl_command_queue queue = clCreateCommandQueue(context, device, properties, nullptr);
    needs(queue != nullptr);
    return queue;
}

cl_mem World::new_buffer(cl_mem_flags flags, void* host_memory, std::size_t size) const {
    // Filled, so that a kernel may read it.
    std::vector<char> zeros(host_memory ? 0 : size);
    cl_mem buffer = clCreateBuffer(context, host_memory ? flags : flags | CL_MEM_COPY_HOST_PTR, size,
                                   host_memory ? host_memory : zeros.data(), nullptr);
    require(buffer != nullptr);
    return buffer;
}

cl_program World::new_program(const char* source) const {
    return clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
}

cl_kernel World::new_kernel(const char* name, const std::vector<cl_mem>& arguments) const {
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    for (cl_uint i = 0; i < arguments.size(); ++i)
        ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]));
    return kernel;
}

cl_event World::new_gate() const { return clCreateUserEvent(context, nullptr); }

cl_command_queue World::queue(cl_command_queue_properties properties) {
    return queues_.emplace_back(new_queue(properties));
}

cl_command_queue World::unordered_queue() { return queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }

cl_mem World::own(cl_mem memory) {
    require(memory != nullptr);
    at_end([memory] { clReleaseMemObject(memory); });
    return memory;
}

cl_mem World::buffer(cl_mem_flags flags, void* host_memory, std::size_t size) {
    return own(new_buffer(flags, host_memory, size));
}

cl_mem World::part(cl_mem parent, std::size_t offset, std::size_t size) {
    const cl_buffer_region region{offset, size};
    return own(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
}

cl_mem World::image() {
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT8};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 32, 32};
    return own(clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, nullptr, nullptr));
}

cl_kernel World::kernel(const char* name, const std::vector<cl_mem>& arguments) {
    cl_kernel kernel = new_kernel(name, arguments);
    at_end([kernel] { clReleaseKernel(kernel); });
    return kernel;
}

cl_event World::gate() { return *event() = new_gate(); }

void* World::svm(cl_svm_mem_flags flags) const {
    cl_device_svm_capabilities offered = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, nullptr);
    needs((offered & (flags != 0 ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)) !=
          0);
    return clSVMAlloc(context, CL_MEM_READ_WRITE | flags, bytes, 0);
}

cl_event* World::event() {
    auto* variable = new cl_event{};
    at_end([variable] {
        if (*variable) clReleaseEvent(*variable);
        delete variable;
    });
    return variable;
}

bool World::has_extension(const char* name) const {
    std::string names(1 << 14, '\0');
    ok(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, names.size(), names.data(), nullptr));
    return names.find(name) != std::string::npos;
}

void launch(cl_command_queue queue, cl_kernel kernel, const Events& after, cl_event* event) {
    const std::size_t size = 64;
    ok(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, nullptr, size_of(after), list_of(after),
                              event));
}

void upload(cl_command_queue queue, cl_mem to, const void* from, const Events& after, cl_event* event) {
    ok(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, bytes, from, size_of(after), list_of(after), event));
}

void download(cl_command_queue queue, cl_mem from, void* to, const Events& after, cl_event* event) {
    ok(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, bytes, to, size_of(after), list_of(after), event));
}

void fill(cl_command_queue queue, cl_mem buffer, std::size_t offset, std::size_t size, const Events& after,
          cl_event* event) {
    const int pattern = 7;
    ok(clEnqueueFillBuffer(queue, buffer, &pattern, sizeof pattern, offset, size, size_of(after),
                           list_of(after), event));
}

int fetch(cl_command_queue queue, cl_mem from, const Events& after) {
    int first = 0;
    ok(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, sizeof first, &first, size_of(after), list_of(after),
                           nullptr));
    return first;
}

int* map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, std::size_t offset, std::size_t size) {
    void* view =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr, nullptr);
    require(view != nullptr);
    return static_cast<int*>(view);
}

void unmap(cl_command_queue queue, cl_mem buffer, void* view, cl_event* event) {
    ok(clEnqueueUnmapMemObject(queue, buffer, view, 0, nullptr, event));
}

void wait(cl_event event) { ok(clWaitForEvents(1, &event)); }

void open(cl_event gate) { ok(clSetUserEventStatus(gate, CL_COMPLETE)); }

cl_int status_of(cl_event event) {
    cl_int status = 0;
    ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
    return status;
}

void poll(cl_event event, int pause_ms) {
    while (status_of(event) > CL_COMPLETE) {
        if (pause_ms > 0) sleep_ms(pause_ms);
    }
}

void finish_unseen(cl_command_queue queue) {
    ok((*reinterpret_cast<cl_icd_dispatch**>(queue))->clFinish(queue));
}

Callback::Callback(cl_event event, std::function<void(cl_event)> action) : action_{std::move(action)} {
    sem_init(&done_, 0, 0);
    const auto run = [](cl_event completed, cl_int, void* data) {
        auto& self = *static_cast<Callback*>(data);
        if (self.action_) self.action_(completed);
        sem_post(&self.done_);
    };
    ok(clSetEventCallback(event, CL_COMPLETE, run, this));
}

void Callback::await() {
    while (sem_wait(&done_) != 0) {
    }
}
