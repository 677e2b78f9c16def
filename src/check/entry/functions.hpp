// The one table of OpenCL functions: name, number of parameters, handler. The exported symbols, the
// layer's dispatch table and the results of dlsym and clGetExtensionFunctionAddress all come from it.
#pragma once

#include <array>
#include <cstdint>

/// Those that loaders export and have in their dispatch tables.
#define CLEAT_LOADER_FUNCTIONS(X)                                                  \
    X(clGetPlatformIDs, 3, get_platform_ids)                                       \
    X(clGetDeviceIDs, 5, get_device_ids)                                           \
    X(clGetPlatformInfo, 5, query)                                                 \
    X(clGetDeviceInfo, 5, get_device_info)                                         \
    X(clGetContextInfo, 5, query)                                                  \
    X(clGetCommandQueueInfo, 5, get_queue_info)                                    \
    X(clGetMemObjectInfo, 5, query)                                                \
    X(clGetImageInfo, 5, query)                                                    \
    X(clGetPipeInfo, 5, query)                                                     \
    X(clGetSamplerInfo, 5, query)                                                  \
    X(clGetProgramInfo, 5, get_program_info)                                       \
    X(clGetKernelInfo, 5, query)                                                   \
    X(clGetKernelWorkGroupInfo, 6, query)                                          \
    X(clGetEventProfilingInfo, 5, query_event_time)                                \
    X(clGetProgramBuildInfo, 6, get_program_build_info)                            \
    X(clGetKernelArgInfo, 6, get_kernel_arg_info)                                  \
    X(clGetEventInfo, 5, query_event)                                              \
    X(clGetGLContextInfoKHR, 5, get_gl_context_info)                               \
    X(clGetSupportedImageFormats, 6, probe)                                        \
    X(clGetKernelSubGroupInfo, 8, probe)                                           \
    X(clGetKernelSubGroupInfoKHR, 8, probe)                                        \
    X(clGetDeviceAndHostTimer, 3, probe)                                           \
    X(clGetHostTimer, 2, probe)                                                    \
    X(clGetGLObjectInfo, 3, probe)                                                 \
    X(clGetGLTextureInfo, 5, probe)                                                \
    X(clGetExtensionFunctionAddress, 1, get_extension_address)                     \
    X(clGetExtensionFunctionAddressForPlatform, 2, get_platform_extension_address) \
    X(clCreateSubDevices, 5, create_sub_devices)                                   \
    X(clCreateSubDevicesEXT, 5, create_sub_devices)                                \
    X(clCreateContext, 6, create_context)                                          \
    X(clCreateContextFromType, 5, create_context_from_type)                        \
    X(clCreateCommandQueue, 4, create_queue)                                       \
    X(clCreateCommandQueueWithProperties, 4, create_queue_with_properties)         \
    X(clCreateBuffer, 5, create)                                                   \
    X(clCreateBufferWithProperties, 6, create)                                     \
    X(clCreateSubBuffer, 5, create)                                                \
    X(clCreateImage, 6, create)                                                    \
    X(clCreateImageWithProperties, 7, create)                                      \
    X(clCreateImage2D, 8, create)                                                  \
    X(clCreateImage3D, 10, create)                                                 \
    X(clCreatePipe, 6, create)                                                     \
    X(clCreateFromGLBuffer, 4, create)                                             \
    X(clCreateFromGLTexture, 6, create)                                            \
    X(clCreateFromGLTexture2D, 6, create)                                          \
    X(clCreateFromGLTexture3D, 6, create)                                          \
    X(clCreateFromGLRenderbuffer, 4, create)                                       \
    X(clCreateFromEGLImageKHR, 6, create)                                          \
    X(clCreateSampler, 5, create)                                                  \
    X(clCreateSamplerWithProperties, 3, create)                                    \
    X(clCreateKernel, 3, create)                                                   \
    X(clCreateEventFromGLsyncKHR, 3, create)                                       \
    X(clCreateEventFromEGLSyncKHR, 4, create)                                      \
    X(clCreateUserEvent, 2, create_user_event)                                     \
    X(clCreateProgramWithSource, 5, create_program_with_source)                    \
    X(clCreateProgramWithBinary, 7, create_program_with_binary)                    \
    X(clCreateProgramWithBuiltInKernels, 5, create_program_with_built_ins)         \
    X(clCreateProgramWithIL, 4, create_program_with_il)                            \
    X(clCreateKernelsInProgram, 4, create_kernels_in_program)                      \
    X(clCloneKernel, 2, clone_kernel)                                              \
    X(clRetainDevice, 1, retain)                                                   \
    X(clRetainDeviceEXT, 1, retain)                                                \
    X(clRetainContext, 1, retain)                                                  \
    X(clRetainCommandQueue, 1, retain)                                             \
    X(clRetainMemObject, 1, retain)                                                \
    X(clRetainSampler, 1, retain)                                                  \
    X(clRetainProgram, 1, retain)                                                  \
    X(clRetainKernel, 1, retain)                                                   \
    X(clRetainEvent, 1, retain_event)                                              \
    X(clReleaseDevice, 1, release)                                                 \
    X(clReleaseDeviceEXT, 1, release)                                              \
    X(clReleaseContext, 1, release)                                                \
    X(clReleaseCommandQueue, 1, release)                                           \
    X(clReleaseMemObject, 1, release)                                              \
    X(clReleaseSampler, 1, release)                                                \
    X(clReleaseProgram, 1, release)                                                \
    X(clReleaseKernel, 1, release)                                                 \
    X(clReleaseEvent, 1, release_event)                                            \
    X(clBuildProgram, 6, build_program)                                            \
    X(clCompileProgram, 9, compile_program)                                        \
    X(clLinkProgram, 9, link_program)                                              \
    X(clUnloadCompiler, 0, plain)                                                  \
    X(clUnloadPlatformCompiler, 1, plain)                                          \
    X(clSetProgramSpecializationConstant, 4, plain)                                \
    X(clSetDefaultDeviceCommandQueue, 3, plain)                                    \
    X(clSetCommandQueueProperty, 4, set_queue_property)                            \
    X(clSetKernelArg, 4, set_kernel_arg)                                           \
    X(clSetKernelArgSVMPointer, 3, set_kernel_arg_pointer)                         \
    X(clSetKernelExecInfo, 4, set_kernel_exec_info)                                \
    X(clSetEventCallback, 4, set_event_callback)                                   \
    X(clSetMemObjectDestructorCallback, 3, set_memory_destructor)                  \
    X(clSetContextDestructorCallback, 3, set_destructor)                           \
    X(clSetProgramReleaseCallback, 3, set_destructor)                              \
    X(clSetUserEventStatus, 2, set_event_status)                                   \
    X(clFlush, 1, flush)                                                           \
    X(clFinish, 1, finish)                                                         \
    X(clWaitForEvents, 2, await_events)                                            \
    X(clSVMAlloc, 4, svm_alloc)                                                    \
    X(clSVMFree, 2, svm_free)                                                      \
    X(clEnqueueReadBuffer, 9, enqueue<describe::buffer_transfer>)                  \
    X(clEnqueueWriteBuffer, 9, enqueue<describe::buffer_transfer>)                 \
    X(clEnqueueCopyBuffer, 9, enqueue<describe::copy_buffer>)                      \
    X(clEnqueueFillBuffer, 9, enqueue<describe::fill_buffer>)                      \
    X(clEnqueueReadBufferRect, 14, enqueue<describe::rect_transfer>)               \
    X(clEnqueueWriteBufferRect, 14, enqueue<describe::rect_transfer>)              \
    X(clEnqueueCopyBufferRect, 13, enqueue<describe::copy_rect>)                   \
    X(clEnqueueReadImage, 11, enqueue<describe::image_transfer>)                   \
    X(clEnqueueWriteImage, 11, enqueue<describe::image_transfer>)                  \
    X(clEnqueueCopyImage, 9, enqueue<describe::copy_image>)                        \
    X(clEnqueueFillImage, 8, enqueue<describe::fill_image>)                        \
    X(clEnqueueCopyImageToBuffer, 9, enqueue<describe::image_to_buffer>)           \
    X(clEnqueueCopyBufferToImage, 9, enqueue<describe::buffer_to_image>)           \
    X(clEnqueueMapBuffer, 10, enqueue<describe::map_buffer>)                       \
    X(clEnqueueMapImage, 12, enqueue<describe::map_image>)                         \
    X(clEnqueueUnmapMemObject, 6, enqueue<describe::unmap>)                        \
    X(clEnqueueMigrateMemObjects, 7, enqueue<describe::migrate>)                   \
    X(clEnqueueAcquireGLObjects, 6, enqueue<describe::hand_over>)                  \
    X(clEnqueueReleaseGLObjects, 6, enqueue<describe::hand_over>)                  \
    X(clEnqueueAcquireEGLObjectsKHR, 6, enqueue<describe::hand_over>)              \
    X(clEnqueueReleaseEGLObjectsKHR, 6, enqueue<describe::hand_over>)              \
    X(clEnqueueNDRangeKernel, 9, enqueue_kernel)                                   \
    X(clEnqueueTask, 5, enqueue_task)                                              \
    X(clEnqueueNativeKernel, 10, enqueue_native_kernel)                            \
    X(clEnqueueMarker, 2, enqueue<describe::marker>)                               \
    X(clEnqueueMarkerWithWaitList, 4, enqueue<describe::marker>)                   \
    X(clEnqueueBarrier, 1, enqueue<describe::barrier>)                             \
    X(clEnqueueBarrierWithWaitList, 4, enqueue<describe::barrier>)                 \
    X(clEnqueueWaitForEvents, 3, enqueue<describe::wait_for_events>)               \
    X(clEnqueueSVMMemcpy, 8, enqueue<describe::copy_addresses>)                    \
    X(clEnqueueSVMMemFill, 8, enqueue<describe::fill_addresses>)                   \
    X(clEnqueueSVMMap, 8, enqueue<describe::map_svm>)                              \
    X(clEnqueueSVMUnmap, 5, enqueue<describe::unmap_svm>)                          \
    X(clEnqueueSVMMigrateMem, 8, enqueue<describe::migrate_svm>)                   \
    X(clEnqueueSVMFree, 8, enqueue_svm_free)

/// Those that programs get only from a driver.
#define CLEAT_EXTENSION_FUNCTIONS(X)                                          \
    X(clCreateCommandQueueWithPropertiesKHR, 4, create_queue_with_properties) \
    X(clCreateBufferWithPropertiesINTEL, 6, create)                           \
    X(clCreateProgramWithILKHR, 4, create_program_with_il)                    \
    X(clGetKernelSuggestedLocalWorkSizeKHR, 6, probe)                         \
    X(clGetMemAllocInfoINTEL, 6, probe)                                       \
    X(clGetCommandBufferInfoKHR, 5, query)                                    \
    X(clHostMemAllocINTEL, 5, usm_alloc<true>)                                \
    X(clSharedMemAllocINTEL, 6, usm_alloc<true>)                              \
    X(clDeviceMemAllocINTEL, 6, usm_alloc<false>)                             \
    X(clMemFreeINTEL, 2, usm_free<false>)                                     \
    X(clMemBlockingFreeINTEL, 2, usm_free<true>)                              \
    X(clSetKernelArgMemPointerINTEL, 3, set_kernel_arg_pointer)               \
    X(clEnqueueMemcpyINTEL, 8, enqueue<describe::copy_addresses>)             \
    X(clEnqueueMemFillINTEL, 8, enqueue<describe::fill_addresses>)            \
    X(clEnqueueMemsetINTEL, 7, enqueue<describe::set_addresses>)              \
    X(clEnqueueMigrateMemINTEL, 7, enqueue<describe::migrate_usm>)            \
    X(clEnqueueMemAdviseINTEL, 7, enqueue<describe::advise_usm>)              \
    X(clCreateCommandBufferKHR, 4, create_command_buffer)                     \
    X(clFinalizeCommandBufferKHR, 1, plain)                                   \
    X(clRetainCommandBufferKHR, 1, retain)                                    \
    X(clReleaseCommandBufferKHR, 1, release)                                  \
    X(clEnqueueCommandBufferKHR, 6, enqueue<describe::command_buffer>)

#define CLEAT_FUNCTIONS(X) CLEAT_LOADER_FUNCTIONS(X) CLEAT_EXTENSION_FUNCTIONS(X)

namespace cleat::intercept {

#define CLEAT_ENUMERATOR(name, arity, handler) name,
enum class Function : std::uint16_t { CLEAT_FUNCTIONS(CLEAT_ENUMERATOR) };
#undef CLEAT_ENUMERATOR

#define CLEAT_NAME(name, arity, handler) #name,
inline constexpr std::array function_names{CLEAT_FUNCTIONS(CLEAT_NAME)};
#undef CLEAT_NAME

constexpr std::size_t index_of(Function function) { return static_cast<std::size_t>(function); }
constexpr const char* name_of(Function function) { return function_names[index_of(function)]; }

}  // namespace cleat::intercept
