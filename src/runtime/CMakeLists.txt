add_library(cleat
    block_pool.cpp
    buffer.cpp
    buffer_commands.cpp
    combinators.cpp
    completion.cpp
    context.cpp
    continuation.cpp
    device.cpp
    device_choice.cpp
    device_heap.cpp
    dispatcher.cpp
    driver.cpp
    error.cpp
    event.cpp
    event_state.cpp
    holding.cpp
    host_heap.cpp
    image.cpp
    image_commands.cpp
    includes.cpp
    kernel.cpp
    mapping.cpp
    outside_events.cpp
    program.cpp
    program_cache.cpp
    queue.cpp
    quirks.cpp
    signature.cpp
    sub_buffer_store.cpp
    submission.cpp
    transfer.cpp
    usage.cpp
    worker_pool.cpp)
add_library(cleat::cleat ALIAS cleat)

target_include_directories(cleat PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(cleat PUBLIC cxx_std_20)
target_compile_definitions(cleat PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(cleat PUBLIC OpenCL::OpenCL Threads::Threads)
# Otherwise position-independent code keeps GCC from inlining the library's functions into each other.
target_compile_options(cleat PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
set_target_properties(cleat PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

target_sources(cleat PRIVATE
    scheduler/batch_state.cpp
    scheduler/cpu_policy.cpp
    scheduler/fleet.cpp
    scheduler/ledger.cpp
    scheduler/opening.cpp
    scheduler/pace.cpp
    scheduler/policy.cpp
    scheduler/scheduler.cpp)
