// host-race, host-use-after-free and host-ptr-alias.
#include <sys/mman.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <memory>
#include <thread>

#include <sys/uio.h>
#include <cstring>
#include "scenarios/scenario.hpp"

namespace {

int touch(const int& value) { return *static_cast<const volatile int*>(&value); }

/// Keeps the frame that ends well below those of later calls, which the driver would overwrite.
void download_into_local(World& w) {
    std::array<Ints, 16> local;
    download(w.q, w.data, local.front().data());
}

void* pages() { return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

}  // namespace

SCENARIO(host_race, source_changed, "error[host-race]", "strict") {
    upload(w.q, w.data, w.host.data());  // here
    w.host[500] = 1;
}

REPORTS(host_race, large_source_refilled, "error[host-race]") {
    std::vector<char> source(8 << 20);
    cl_mem large = w.buffer(0, nullptr, source.size());
    clEnqueueWriteBuffer(w.q, large, CL_FALSE, 0, source.size(), source.data(), 0, {}, {});  // here
    std::fill_n(source.begin() + (5 << 20), 64 << 10, 1);
    ok(clFinish(w.q));
}

REPORTS(host_race, frame_ended, "error[host-race]") {
    download_into_local(w);  // here
    ok(clFinish(w.q));
}

REPORTS(host_race, source_filled_behind_a_user_event, "warning[host-race]") {
    cl_event gate = w.gate();
    upload(w.q, w.data, w.host.data(), {gate});  // here
    w.host[0] = 1;
    open(gate);
}

SILENT(host_race, read_into_memory_and_then_written_from_it) {
    cl_event gate = w.gate();
    fill(w.q, w.data, 0, bytes, {gate});
    upload(w.q, w.buffer(), w.host.data());
    download(w.q, w.data, w.host.data());
    upload(w.q, w.buffer(), w.host.data());
    open(gate);
    ok(clFinish(w.q));
    require(w.host[0] == 7);
}

SILENT(host_race, source_changed_in_the_completion_callback) {
    cl_event* sent = w.event();
    upload(w.q, w.data, w.host.data(), {}, sent);
    ok(clFlush(w.q));
    Callback{*sent, [&](cl_event) { w.host[0] = 1; }}.await();
}

SCENARIO(host_race, gaps_between_rows, "", "watched") {
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> size{16, 4, 1};
    ok(clEnqueueWriteBufferRect(w.q, w.data, CL_FALSE, origin.data(), origin.data(), size.data(), 0, 0, 64, 0,
                                w.host.data(), 0, nullptr, nullptr));
    ok(clEnqueueReadBufferRect(w.q, w.data, CL_FALSE, origin.data(), origin.data(), size.data(), 0, 0, 64, 0,
                               &w.host[8], 0, nullptr, nullptr));
    for (const int gap : {4, 7, 12, 20, 31}) w.host[gap] = 1;
}

SCENARIO(host_race, destination_read_early, "error[host-race]", "watched strict") {
    const auto result = std::make_unique<Ints>();
    download(w.q, w.data, result->data());
    ok(clFlush(w.q));
    touch(result->back());  // here
    ok(clFinish(w.q));
}

SCENARIO(host_race, local_variable_read_after_a_sleep, "error[host-race]", "watched") {
    int result = 0;
    ok(clEnqueueReadBuffer(w.q, w.data, CL_FALSE, 0, sizeof result, &result, 0, nullptr, nullptr));
    sleep_ms(20);
    touch(result);  // here
    ok(clFinish(w.q));
}

SCENARIO(host_race, destination_written_early, "error[host-race]", "watched") {
    download(w.q, w.data, w.host.data());
    w.host[3] = 1;  // here
}

SCENARIO(host_race, pointer_of_a_pending_map, "error[host-race]", "watched") {
    void* view =
        clEnqueueMapBuffer(w.q, w.data, CL_FALSE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr);
    touch(*static_cast<int*>(view));  // here
    unmap(w.q, w.data, view);
}

SCENARIO(host_race, system_calls_and_threads_use_a_guarded_page, "", "watched") {
    auto* page = static_cast<int*>(pages());
    ok(clEnqueueReadBuffer(w.q, w.data, CL_FALSE, 0, 64, page, 0, nullptr, nullptr));
    std::array<int, 2> ends{};
    require(pipe(ends.data()) == 0);
    page[100] = 42;
    require(write(ends[1], &page[100], sizeof(int)) == sizeof(int));
    require(read(ends[0], &page[101], sizeof(int)) == sizeof(int));
    std::thread{[&] { ++page[101]; }}.join();
    require(page[101] == 43);
}

SCENARIO(host_race, programs_own_fault_handler_still_runs, "error[host-race]", "watched") {
    static sigjmp_buf recovery;
    std::signal(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
    void* forbidden = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    auto* result = static_cast<int*>(pages());
    download(w.q, w.data, result);
    if (sigsetjmp(recovery, 1) == 0) {
        touch(*static_cast<int*>(forbidden));
        require(false);
    }
    ok(clFlush(w.q));
    touch(*result);  // here
}

SCENARIO(host_race, signals_arrive_while_the_stack_is_guarded, "", "watched") {
    static volatile std::sig_atomic_t ticks = 0;
    struct sigaction action{};
    action.sa_handler = [](int) { ticks = ticks + (getppid() > 0 ? 1 : 0); };
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, nullptr);
    const std::jthread sender{[target = pthread_self()] {
        while (ticks < 5) {
            pthread_kill(target, SIGUSR1);
            sleep_ms(20);
        }
    }};
    int result = 0;
    ok(clEnqueueReadBuffer(w.q, w.data, CL_FALSE, 0, sizeof result, &result, 0, nullptr, nullptr));
    while (ticks < 5) {
    }
    ok(clFinish(w.q));
}

SCENARIO(host_race, destination_written_to_a_file, "error[host-race]", "watched") {
    download(w.q, w.data, w.host.data());
    require(write(STDOUT_FILENO, w.host.data(), 4) == 4);  // here
}

REPORTS(host_race, destination_passed_as_a_kernel_argument, "error[host-race]") {
    cl_kernel stamp = w.kernel("stamp");
    download(w.q, w.data, w.host.data());
    ok(clSetKernelArg(stamp, 1, sizeof(cl_ulong), w.host.data()));  // here
}

REPORTS(host_race, mapped_staging_over_the_programs_memory_refilled, "error[host-race]") {
    cl_mem staging = w.buffer(CL_MEM_USE_HOST_PTR, pages());
    int* view = map(w.q, staging, CL_MAP_WRITE);
    upload(w.q, w.data, view);  // here
    view[0] = 1;
    ok(clFinish(w.q));
    unmap(w.q, staging, view);
}

SCENARIO(host_use_after_free, after_an_early_read, "error[host-race] error[host-use-after-free]", "watched") {
    std::vector<int> result(count);
    download(w.q, w.data, result.data());
    ok(clFlush(w.q));
    finish_unseen(w.q);
    result.reserve(2 * count);  // here
}

SCENARIO(unsynchronized_poll, result_read, "warning[unsynchronized-poll]", "watched") {
    auto* result = static_cast<int*>(pages());
    cl_event* read = w.event();
    download(w.q, w.data, result, {}, read);
    ok(clFlush(w.q));
    poll(*read);
    touch(*result);  // here
}

REPORTS(unsynchronized_poll, source_reused, "warning[unsynchronized-poll]") {
    cl_event* sent = w.event();
    upload(w.q, w.data, w.host.data(), {}, sent);  // here
    ok(clFlush(w.q));
    poll(*sent);
    w.host[0] = 1;
}

SCENARIO(host_use_after_free, by_delete, "error[host-use-after-free]", "strict") {
    auto* source = new Ints{};
    upload(w.q, w.data, source->data());
    delete source;  // here
}

REPORTS(host_use_after_free, by_realloc_of_the_enclosing_block, "error[host-use-after-free]") {
    auto* block = static_cast<char*>(std::calloc(4, bytes));
    upload(w.q, w.data, block + bytes);
    std::free(std::realloc(block, 8 * bytes));  // here
}

REPORTS(host_use_after_free, by_munmap, "error[host-use-after-free]") {
    void* result = pages();
    download(w.q, w.data, result);
    ok(clFlush(w.q));
    finish_unseen(w.q);
    munmap(result, bytes);  // here
}

REPORTS(host_use_after_free, behind_a_released_buffer_with_a_pending_command, "error[host-use-after-free]") {
    void* memory = std::aligned_alloc(4096, bytes);
    cl_mem buffer = w.new_buffer(CL_MEM_USE_HOST_PTR, memory);
    ok(clEnqueueCopyBuffer(w.q, buffer, w.data, 0, 0, bytes, 0, nullptr, nullptr));
    ok(clReleaseMemObject(buffer));
    std::free(memory);  // here
}

SILENT(host_use_after_free, just_before_releasing_an_idle_buffer) {
    void* memory = std::aligned_alloc(4096, bytes);
    cl_mem buffer = w.new_buffer(CL_MEM_USE_HOST_PTR, memory);
    fetch(w.q, buffer);
    std::free(memory);
    ok(clReleaseMemObject(buffer));
}

SCENARIO(host_use_after_free, in_the_destructor_callback, "", "strict") {
    void* memory = std::aligned_alloc(4096, bytes);
    cl_mem buffer = w.new_buffer(CL_MEM_USE_HOST_PTR, memory);
    ok(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void* block) { std::free(block); }, memory));
    fill(w.q, buffer);
    ok(clReleaseMemObject(buffer));
    ok(clFlush(w.q));
    sleep_ms(100);
}

SILENT(host_use_after_free, in_the_completion_callback_and_after_a_copying_creation) {
    auto* source = new Ints{};
    cl_event* sent = w.event();
    upload(w.q, w.buffer(CL_MEM_COPY_HOST_PTR, source), source, {}, sent);
    ok(clFlush(w.q));
    Callback{*sent, [&](cl_event) { delete source; }}.await();
}

REPORTS(host_ptr_alias, two_buffers_overlap, "error[host-ptr-alias]") {
    auto* memory = static_cast<char*>(pages());
    fetch(w.q, w.buffer(CL_MEM_USE_HOST_PTR, memory));
    fetch(w.q, w.buffer(CL_MEM_USE_HOST_PTR, memory + (bytes / 2), bytes / 2));  // here
}

SILENT(host_ptr_alias, sub_buffers_and_reuse_after_release) {
    void* memory = pages();
    cl_mem first = w.new_buffer(CL_MEM_USE_HOST_PTR, memory);
    fetch(w.q, first);
    ok(clReleaseMemObject(first));
    cl_mem second = w.buffer(CL_MEM_USE_HOST_PTR, memory);
    fetch(w.q, second);
    fetch(w.q, w.part(second, 0, bytes / 2));
}

SCENARIO(host_race, destination_read_in_a_later_round, "error[host-race]", "watched") {
    for (int round = 1; round <= 64; ++round) {
        launch(w.q, w.bump);
        download(w.q, w.data, w.host.data());
        if (round == 64) touch(w.host[0]);  // here
        ok(clFinish(w.q));
    }
}

SCENARIO(host_race, destination_beside_busy_data_read_in_a_later_round, "error[host-race]", "watched") {
    auto* page = static_cast<int*>(pages());
    volatile int* neighbour = &page[100];
    for (int round = 1; round <= 1024; ++round) {
        ok(clEnqueueReadBuffer(w.q, w.data, CL_FALSE, 0, 64, page, 0, nullptr, nullptr));
        for (int i = 0; i < 36; ++i) *neighbour = i;
        if (round == 1024) touch(page[0]);  // here
        ok(clFinish(w.q));
    }
}

SILENT(host_race, variable_awaited_by_another_thread) {
    const int value = 7;
    ok(clEnqueueWriteBuffer(w.q, w.data, CL_FALSE, 0, sizeof value, &value, 0, nullptr, nullptr));
    const std::jthread waiter{[&] { ok(clFinish(w.q)); }};
}

SCENARIO(host_race, another_thread_makes_system_calls_on_neighbours, "", "watched") {
    auto* page = static_cast<int*>(pages());
    std::array<int, 2> ends{};
    require(pipe(ends.data()) == 0);
    const std::jthread reader{[&] { require(read(ends[0], &page[100], sizeof(int)) == sizeof(int)); }};
    ok(clEnqueueReadBuffer(w.q, w.data, CL_FALSE, 0, 64, page, 0, nullptr, nullptr));
    require(write(ends[1], &page[101], sizeof(int)) == sizeof(int));
    sleep_ms(20);
}

SCENARIO(host_race, the_program_keeps_its_view_of_its_signals, "", "watched") {
    static volatile std::sig_atomic_t traps = 0;
    const auto count_trap = +[](int) { traps = traps + 1; };
    std::signal(SIGTRAP, count_trap);
    stack_t before{};
    sigaltstack(nullptr, &before);
    download(w.q, w.data, w.host.data());
    require(std::signal(SIGTRAP, count_trap) == count_trap);
    std::raise(SIGTRAP);
    ok(clFinish(w.q));
    stack_t stack{};
    require(traps == 1 && sigaltstack(nullptr, &stack) == 0 && stack.ss_sp == before.ss_sp);
}

SCENARIO(host_race, a_string_ends_just_before_the_destination, "", "watched") {
    auto* page = static_cast<char*>(pages());
    std::memset(page, 'x', 270);
    ok(clEnqueueReadBuffer(w.q, w.data, CL_FALSE, 0, 256, page + 272, 0, nullptr, nullptr));
    require(std::strlen(page) == 270);
}

SCENARIO(host_race, large_destination_read_after_long_work, "error[host-race]", "keys") {
    auto* result = static_cast<int*>(pages());
    download(w.q, w.data, result);
    for (int round = 0; round < 1'000'000; ++round) touch(round);
    touch(*result);  // here
}

SCENARIO(host_race, a_handler_that_blocks_all_makes_a_system_call, "", "watched") {
    static volatile std::sig_atomic_t is_done = 0;
    struct sigaction action{};
    action.sa_handler = [](int) { is_done = getppid() > 0 ? 1 : 0; };
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, nullptr);
    const std::jthread sender{[target = pthread_self()] {
        sleep_ms(400);
        pthread_kill(target, SIGUSR1);
    }};
    download(w.q, w.data, pages());
    while (is_done == 0) {
    }
}

SCENARIO(host_race, destination_compared_by_a_thread_that_blocks_signals, "error[host-race]", "watched") {
    static const Ints expected{};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    download(w.q, w.data, w.host.data());
    touch(std::memcmp(w.host.data(), expected.data(), bytes));  // here
    ok(clFinish(w.q));
    pthread_sigmask(SIG_BLOCK, nullptr, &all);
    require(sigismember(&all, SIGTRAP) == 1);
}

SCENARIO(host_race, destination_gathered_into_a_file, "error[host-race]", "watched") {
    const iovec piece{w.host.data(), 4};
    download(w.q, w.data, w.host.data());
    require(writev(STDOUT_FILENO, &piece, 1) == 4);  // here
}

SCENARIO(host_race, read_only_memory_stays_so, "", "watched") {
    void* constants = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cl_mem buffer = w.buffer(CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, constants);
    unmap(w.q, buffer,
          clEnqueueMapBuffer(w.q, buffer, CL_FALSE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr));
    ok(clFinish(w.q));
    require(getentropy(constants, 1) == -1);
}
