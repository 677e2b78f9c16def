// What scenarios share: the first device, a context, a few kernels, and short forms of common calls.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>

#include <semaphore.h>

#include <array>
#include <functional>
#include <source_location>
#include <thread>
#include <vector>

inline constexpr std::size_t count = 1024;
inline constexpr std::size_t bytes = count * sizeof(int);
using Ints = std::array<int, count>;
using Events = std::vector<cl_event>;

/// Ends the program with status 3 unless the condition holds.
void require(bool condition, std::source_location where = std::source_location::current());
/// Likewise for an error code; a faulty scenario may end this way.
void ok(cl_int code, std::source_location where = std::source_location::current());
/// Ends the program as skipped unless the device has what the scenario needs.
void needs(bool feature);
void sleep_ms(int milliseconds);
/// Fails like `require` if the condition stays false for longer than any busy machine could need.
void await(const std::function<bool()>& condition,
           std::source_location where = std::source_location::current());
/// Starts a thread, and returns once that sleeps in the call.
std::jthread start_blocking(std::function<void()> call);

/// Objects from the functions without `new_` belong to the world. In the end it finishes its queues
/// and releases them.
class World {
public:
    World();
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    cl_command_queue new_queue(cl_command_queue_properties properties = 0) const;
    cl_mem new_buffer(cl_mem_flags flags = CL_MEM_READ_WRITE, void* host = nullptr,
                      std::size_t size = bytes) const;
    cl_program new_program(const char* source) const;
    /// "bump" adds 1 to its buffer, "twice" reads one and writes another, "stamp" stores a ulong.
    cl_kernel new_kernel(const char* name, const std::vector<cl_mem>& arguments = {}) const;
    cl_event new_gate() const;

    cl_command_queue queue(cl_command_queue_properties properties = 0);
    cl_command_queue unordered_queue();
    cl_mem buffer(cl_mem_flags flags = CL_MEM_READ_WRITE, void* host = nullptr, std::size_t size = bytes);
    cl_mem part(cl_mem parent, std::size_t offset, std::size_t size);
    /// 32 by 32 pixels of 4 bytes.
    cl_mem image();
    cl_kernel kernel(const char* name, const std::vector<cl_mem>& arguments = {});
    cl_event gate();
    void* svm(cl_svm_mem_flags flags = 0) const;
    /// A variable for an enqueue's event.
    cl_event* event();
    cl_mem own(cl_mem memory);
    void at_end(std::function<void()> action) { cleanups_.push_back(std::move(action)); }

    template <class Function>
    Function extension(const char* name) const {
        void* address = clGetExtensionFunctionAddressForPlatform(platform, name);
        needs(address != nullptr);
        return reinterpret_cast<Function>(address);
    }
    bool has_extension(const char* name) const;

    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_program program = nullptr;
    cl_command_queue q = nullptr;
    cl_mem data = nullptr;
    cl_kernel bump = nullptr;  ///< Set to work on `data`.
    Ints host{};

private:
    std::vector<cl_command_queue> queues_;
    std::vector<std::function<void()>> cleanups_;
};

// None of these blocks, except `fetch` and `map`.
void launch(cl_command_queue queue, cl_kernel kernel, const Events& after = {}, cl_event* event = nullptr);
void upload(cl_command_queue queue, cl_mem to, const void* from, const Events& after = {},
            cl_event* event = nullptr);
void download(cl_command_queue queue, cl_mem from, void* to, const Events& after = {},
              cl_event* event = nullptr);
void fill(cl_command_queue queue, cl_mem buffer, std::size_t offset = 0, std::size_t size = bytes,
          const Events& after = {}, cl_event* event = nullptr);
int fetch(cl_command_queue queue, cl_mem from, const Events& after = {});
int* map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, std::size_t offset = 0,
         std::size_t size = bytes);
void unmap(cl_command_queue queue, cl_mem buffer, void* view, cl_event* event = nullptr);
void wait(cl_event event);
void open(cl_event gate);
cl_int status_of(cl_event event);
void poll(cl_event event, int pause_ms = 1);
/// Waits in the driver itself, so that to the checker the commands are still pending.
void finish_unseen(cl_command_queue queue);

/// Runs `action` in the event's completion callback, for which `await` waits with no OpenCL call.
class Callback {
public:
    explicit Callback(cl_event event, std::function<void(cl_event)> action = {});
    void await();

private:
    std::function<void(cl_event)> action_;
    sem_t done_{};
};
