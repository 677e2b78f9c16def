#include "check/api/extensions.hpp"

#include <fnmatch.h>

#include "check/api/allocations.hpp"
#include "check/api/callbacks.hpp"
#include "check/api/enqueues.hpp"
#include "check/api/kernels.hpp"

namespace cleat::intercept {
namespace {

template <class T>
T from_word(Word word) {
    if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<T>(word);
    } else {
        return static_cast<T>(word);
    }
}

/// Calls `action` with the first words as these types.
template <class... A, class Action>
auto with_types(const Word* words, Action action) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return action(from_word<A>(words[I])...);
    }(std::index_sequence_for<A...>{});
}

/// For a function that does what one with this handler does.
template <class Signature, Handler<Signature>* handler>
struct Like;
template <class R, class... A, Handler<R(A...)>* handler>
struct Like<R(A...), handler> {
    static Word run(Call& call, void* function, const Words& words) {
        return with_types<A...>(words.data(), [&](A... arguments) {
            const auto next = reinterpret_cast<R (*)(A...)>(function);
            if constexpr (std::is_void_v<R>) {
                return handler(call, next, arguments...), Word{};
            } else if constexpr (std::is_pointer_v<R>) {
                return reinterpret_cast<Word>(handler(call, next, arguments...));
            } else {
                return static_cast<Word>(handler(call, next, arguments...));
            }
        });
    }
};
template <class Signature, Handler<Signature>* handler>
constexpr ExtensionHandler like = &Like<Signature, handler>::run;

Word forward_only(Call& call, void* function, const Words& words) {
    call.unlock();
    return call_with_words(function, words);
}

Word make_unseen_objects(Call& call, void* function, const Words& words) {
    call.tracker().progress.allow_unseen_objects(nullptr);
    return forward_only(call, function, words);
}

/// It may run callbacks of the program's, whose calls have to be seen.
Word forward_with_callbacks(Call& call, void* function, const Words& words) {
    Word result = 0;
    call.call_back(call.thread().callback, [&] { result = call_with_words(function, words); });
    return result;
}

Word change_any_command(Call& call, void* function, const Words& words) {
    call.tracker().progress.lose_sight(call.caller);
    return forward_with_callbacks(call, function, words);
}

Word import_memory(Call& call, void* function, const Words& words) {
    const model::Ref<model::Object> context = use(call, from_word<cl_context>(words[0]));
    const Word memory = call.unlocked([&] { return call_with_words(function, words); });
    if (memory != 0) add_object(call, from_word<cl_mem>(memory), context.get());
    return memory;
}

Word set_device_pointer(Call& call, void* function, const Words& words) {
    // The kernel may write a buffer through it.
    call.tracker().progress.allow_unseen_objects(nullptr);
    return like<decltype(clSetKernelArgSVMPointer), set_kernel_arg_pointer>(call, function, words);
}

// Semaphores.

using SemaphoreCommand = cl_int(cl_command_queue, cl_uint, const void* const*, const cl_ulong*, cl_uint,
                                const cl_event*, cl_event*);

/// The latest signal of each semaphore that no wait has taken yet.
using Signals = std::map<model::Handle, model::Position>;

constexpr auto only_in_order = [](model::Request& r, auto...) {
    r.kind = model::Request::Kind::housekeeping;
};

Word signal_semaphores(Call& call, void* function, const Words& words) {
    const Word code = like<SemaphoreCommand, enqueue<only_in_order>>(call, function, words);
    const auto* queue = call.known().objects.find_as<model::Queue>(from_word<cl_command_queue>(words[0]));
    if (!queue || static_cast<cl_int>(code) != CL_SUCCESS) return code;
    for (const model::Handle semaphore :
         list_of(from_word<cl_uint>(words[1]), from_word<const model::Handle*>(words[2])))
        call.process().notes.of<Signals>()[semaphore] = queue->order.tail();
    return code;
}

constinit thread_local const std::vector<model::Position>* awaited_signals = nullptr;

constexpr auto after_signals = [](model::Request& r, auto...) {
    r.kind = model::Request::Kind::housekeeping;
    r.signalled_by = *awaited_signals;
};

Word wait_for_semaphores(Call& call, void* function, const Words& words) {
    std::vector<model::Position> signals;
    for (const model::Handle semaphore :
         list_of(from_word<cl_uint>(words[1]), from_word<const model::Handle*>(words[2]))) {
        const auto signal = call.process().notes.of<Signals>().extract(semaphore);
        // It comes later, or from another API.
        if (!signal) call.tracker().progress.lose_sight(call.caller);
        if (signal) signals.push_back(signal.mapped());
    }
    awaited_signals = &signals;
    return like<SemaphoreCommand, enqueue<after_signals>>(call, function, words);
}

// The rest that enqueue.

using MipmapCommand = cl_int(cl_command_queue, cl_mem, cl_mem, cl_uint, const std::size_t*,
                             const std::size_t*, cl_uint, const cl_event*, cl_event*);
constexpr auto generate_mipmap = [](model::Request& r, cl_mem from, cl_mem to, auto...) {
    r.touches = {describe::whole(from, model::Mode::may_read), describe::whole(to, model::Mode::may_write)};
};

template <class Pointer>
using PipeCommand = cl_int(cl_command_queue, cl_program, const char*, cl_bool, Pointer, std::size_t, cl_uint,
                           const cl_event*, cl_event*);
constexpr auto pipe_transfer = []<class P>(model::Request& r, cl_program, const char*, cl_bool blocking,
                                           P pointer, std::size_t size, auto...) {
    r.blocking = blocking;
    r.touches = {describe::at_address(pointer, describe::host_mode<P>, size)};
};

// Command buffers.

/// `A` are the parameters that `describe` needs, which follow the queue. Since version 0.9.5 of the extension
/// a list of properties comes before them all, and before that only for a launch.
template <const auto& describe, class... A>
Word record_command(Call& call, void* function, const Words& words) {
    model::Request request{.command_buffer = from_word<model::Handle>(words[0])};
    const auto third = from_word<model::Handle>(words[2]);
    const bool lacks_properties =
        call.known().objects.find(third) || call.known().objects.allocation_at(words[2]);
    with_types<A...>(&words.at(lacks_properties ? 2 : 3),
                     [&](A... arguments) { describe(request, arguments...); });
    call.tracker().commands.record(call.caller, request);
    if (Executor{call}.stops()) return static_cast<Word>(Executor{call}.code());
    return static_cast<Word>(
        call.result(static_cast<cl_int>(call.unlocked([&] { return call_with_words(function, words); }))));
}

constexpr auto recorded_svm_copy = [](model::Request& r, void* to, const void* from, std::size_t size) {
    // Between two ordinary addresses, the versions cannot be told apart.
    if (to) describe::copy_addresses(r, CL_FALSE, to, from, size);
};

Word update_commands(Call& call, void* function, const Words& words) {
    if (auto* buffer = call.known().objects.find_as<model::CommandBuffer>(from_word<model::Handle>(words[0])))
        rules::CommandTracker::forget_recorded(*buffer);
    return forward_only(call, function, words);
}

struct KnownExtension {
    const char* pattern;
    ExtensionHandler handler;
};

using Size = std::size_t;
using Sizes = const std::size_t*;
constexpr ExtensionHandler hand_over =
    like<decltype(clEnqueueAcquireGLObjects), enqueue<describe::hand_over>>;

constexpr KnownExtension known_extensions[] = {
    {"clGetDeviceIDsFrom*", make_unseen_objects},
    {"clGet*", forward_only},
    {"clLogMessagesTo*APPLE", forward_only},
    {"cl[CR]*Semaphore*KHR", forward_only},
    {"cl[CR]*AcceleratorINTEL", forward_only},
    {"clSetPerfHintQCOM", forward_only},
    {"clSetContentSizeBufferPoCL", forward_only},
    {"clCreateFromD3D1[01]*KHR", import_memory},
    {"clCreateFrom*MediaSurface*", import_memory},
    {"clImportMemoryARM", import_memory},
    {"clSVMAllocWithPropertiesKHR", make_unseen_objects},
    {"clSVMFreeWithPropertiesKHR", change_any_command},
    {"clTerminateContextKHR", change_any_command},
    {"clCancelCommandsIMG", change_any_command},
    {"clRemapCommandBufferKHR", make_unseen_objects},
    {"clUpdateMutableCommandsKHR", update_commands},
    {"clSetKernelArgDevicePointerEXT", set_device_pointer},
    {"clSetMemObjectDestructorAPPLE",
     like<decltype(clSetMemObjectDestructorCallback), set_memory_destructor>},
    {"clSVMAllocARM", like<decltype(clSVMAlloc), svm_alloc>},
    {"clSVMFreeARM", like<decltype(clSVMFree), svm_free>},
    {"clSetKernelArgSVMPointerARM", like<decltype(clSetKernelArgSVMPointer), set_kernel_arg_pointer>},
    {"clSetKernelExecInfoARM", make_unseen_objects},
    {"clEnqueueSVMFreeARM", like<decltype(clEnqueueSVMFree), enqueue_svm_free>},
    {"clEnqueueSVMMemcpyARM", like<decltype(clEnqueueSVMMemcpy), enqueue<describe::copy_addresses>>},
    {"clEnqueueSVMMemFillARM", like<decltype(clEnqueueSVMMemFill), enqueue<describe::fill_addresses>>},
    {"clEnqueueSVMMapARM", like<decltype(clEnqueueSVMMap), enqueue<describe::map_svm>>},
    {"clEnqueueSVMUnmapARM", like<decltype(clEnqueueSVMUnmap), enqueue<describe::unmap_svm>>},
    {"clEnqueueMigrateMemObjectEXT", like<decltype(clEnqueueMigrateMemObjects), enqueue<describe::migrate>>},
    {"clEnqueueAcquire*Objects*", hand_over},
    {"clEnqueueRelease*Objects*", hand_over},
    {"clEnqueueAcquire*MediaSurfaces*", hand_over},
    {"clEnqueueRelease*MediaSurfaces*", hand_over},
    {"clEnqueueSignalSemaphoresKHR", signal_semaphores},
    {"clEnqueueWaitSemaphoresKHR", wait_for_semaphores},
    {"clEnqueueGenerateMipmapIMG", like<MipmapCommand, enqueue<generate_mipmap>>},
    {"clEnqueueReadHostPipeINTEL", like<PipeCommand<void*>, enqueue<pipe_transfer>>},
    {"clEnqueueWriteHostPipeINTEL", like<PipeCommand<const void*>, enqueue<pipe_transfer>>},
    {"clCommandBarrierWithWaitListKHR", record_command<only_in_order>},
    {"clCommandNDRangeKernelKHR", record_command<describe::task, cl_kernel>},
    {"clCommandCopyBufferKHR", record_command<describe::copy_buffer, cl_mem, cl_mem, Size, Size, Size>},
    {"clCommandCopyBufferRectKHR",
     record_command<describe::copy_rect, cl_mem, cl_mem, Sizes, Sizes, Sizes, Size, Size, Size, Size>},
    {"clCommandCopyBufferToImageKHR",
     record_command<describe::buffer_to_image, cl_mem, cl_mem, Size, Sizes, Sizes>},
    {"clCommandCopyImageKHR", record_command<describe::copy_image, cl_mem, cl_mem, Sizes, Sizes, Sizes>},
    {"clCommandCopyImageToBufferKHR",
     record_command<describe::image_to_buffer, cl_mem, cl_mem, Sizes, Sizes, Size>},
    {"clCommandFillBufferKHR", record_command<describe::fill_buffer, cl_mem, const void*, Size, Size, Size>},
    {"clCommandFillImageKHR", record_command<describe::fill_image, cl_mem, const void*, Sizes, Sizes>},
    {"clCommandSVMMemcpyKHR", record_command<recorded_svm_copy, void*, const void*, Size>},
    {"clCommandSVMMemFillKHR", record_command<describe::fill_addresses, void*, const void*, Size, Size>},
};

bool could_touch_queue(const model::Model& known, std::string_view name, const Words& words) {
    const auto orders = [&](std::string_view verb) { return name.find(verb) != name.npos; };
    const auto has_commands = [&](Word word) {
        const model::Object* object = known.objects.find(from_word<model::Handle>(word));
        return object && (object->type == model::Type::queue || object->type == model::Type::event ||
                          object->type == model::Type::command_buffer);
    };
    const std::initializer_list<std::string_view> verbs{"Enqueue",  "Wait", "Finish", "Flush",
                                                        "Blocking", "Sync", "Event"};
    return std::ranges::any_of(verbs, orders) || has_commands(words[0]) || has_commands(words[1]);
}

}  // namespace

Word call_with_words(void* function, const Words& words) {
    return std::apply(
        [&](auto... each) { return reinterpret_cast<Word (*)(decltype(each)...)>(function)(each...); },
        words);
}

ExtensionHandler handler_of_extension(std::string_view name) {
    const auto* found =
        std::ranges::find_if(known_extensions, [text = std::string{name}](const KnownExtension& known) {
            return fnmatch(known.pattern, text.c_str(), 0) == 0;
        });
    return found == std::end(known_extensions) ? nullptr : found->handler;
}

Word call_unknown_extension(Call& call, std::string_view name, void* function, const Words& words) {
    const auto first = from_word<model::Handle>(words[0]);
    call.tracker().progress.allow_unseen_objects(first);
    if (auto* buffer = call.known().objects.find_as<model::CommandBuffer>(first))
        rules::CommandTracker::forget_recorded(*buffer);
    if (could_touch_queue(call.known(), name, words)) call.tracker().progress.lose_sight(call.caller);
    return forward_with_callbacks(call, function, words);
}

}  // namespace cleat::intercept
