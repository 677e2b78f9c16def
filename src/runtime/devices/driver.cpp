#include "driver.hpp"

#include <functional>
#include <mutex>

namespace cleat::detail {
namespace {

struct postponed_releases {
    std::mutex mutex;
    int postponements = 0;
    std::vector<std::function<void()>> releases;
};

postponed_releases& postponed() {
    // Never destroyed: handles in the user's globals release during exit.
    static auto* const instance = new postponed_releases;
    return *instance;
}

template <class Native>
struct counting;

#define CLEAT_COUNTING(NATIVE, NAME)                                             \
    template <>                                                                  \
    struct counting<NATIVE> {                                                    \
        static cl_int retain(NATIVE native) { return clRetain##NAME(native); }   \
        static cl_int release(NATIVE native) { return clRelease##NAME(native); } \
        static constexpr const char* retain_call = "clRetain" #NAME;             \
    }
CLEAT_COUNTING(cl_device_id, Device);
CLEAT_COUNTING(cl_context, Context);
CLEAT_COUNTING(cl_command_queue, CommandQueue);
CLEAT_COUNTING(cl_program, Program);
CLEAT_COUNTING(cl_kernel, Kernel);
CLEAT_COUNTING(cl_mem, MemObject);
CLEAT_COUNTING(cl_sampler, Sampler);
CLEAT_COUNTING(cl_event, Event);
#undef CLEAT_COUNTING

void CL_CALLBACK do_nothing(cl_mem /*gone*/, void* /*data*/) {}

}  // namespace

template <class Native>
void references<Native>::retain(Native native) {
    check(counting<Native>::retain(native), counting<Native>::retain_call);
}

template <class Native>
void references<Native>::release(Native native) noexcept {
    if (operating_system::other_threads_are_gone()) return;
    if constexpr (!std::is_same_v<Native, cl_event>) {
        const std::lock_guard lock{postponed().mutex};
        if (postponed().postponements > 0) {
            postponed().releases.emplace_back([native] { counting<Native>::release(native); });
            return;
        }
    }
    counting<Native>::release(native);
}

template struct references<cl_device_id>;
template struct references<cl_context>;
template struct references<cl_command_queue>;
template struct references<cl_program>;
template struct references<cl_kernel>;
template struct references<cl_mem>;
template struct references<cl_sampler>;
template struct references<cl_event>;

bool takes_destructor_callbacks(cl_mem memory) {
    return clSetMemObjectDestructorCallback(memory, do_nothing, nullptr) == CL_SUCCESS;
}

create_with_il il_creator_of(cl_platform_id platform) {
    if (const auto core = operating_system::loaders_create_with_il()) return core;
    return reinterpret_cast<create_with_il>(
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR"));
}

release_postponement::release_postponement() {
    const std::lock_guard lock{postponed().mutex};
    ++postponed().postponements;
}

release_postponement::~release_postponement() {
    std::vector<std::function<void()>> due;
    {
        const std::lock_guard lock{postponed().mutex};
        if (--postponed().postponements == 0) due.swap(postponed().releases);
    }
    for (const auto& release : due) release();
}

}  // namespace cleat::detail
