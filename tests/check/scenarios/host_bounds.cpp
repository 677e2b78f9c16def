// Host memory that is too small for its transfer, or that the device has a newer copy of.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "scenarios/scenario.hpp"

namespace {

void send(World& w, const void* from, std::size_t size) {
    ok(clEnqueueWriteBuffer(w.q, w.data, CL_TRUE, 0, size, from, 0, nullptr, nullptr));
}

int first_of(const int* values) { return *static_cast<const volatile int*>(values); }

struct Table {
    std::array<int, 16> first;
    std::array<int, 16> second;
};
Table static_table;

}  // namespace

REPORTS(host_out_of_bounds, one_byte_past_a_block, "error[host-out-of-bounds]") {
    const std::vector<char> block(100);
    send(w, block.data(), 101);  // here
}

REPORTS(host_out_of_bounds, last_chunk_of_a_large_block, "error[host-out-of-bounds]") {
    const std::vector<char> block((40 << 20) + 100);
    for (std::size_t at = block.size() - 4196; at < block.size(); at += 1024)
        send(w, &block[at], 1024);  // here
}

REPORTS(host_out_of_bounds, local_array, "error[host-out-of-bounds]") {
    const std::array<int, 16> values{};
    send(w, &values[8], 36);  // here
}

REPORTS(host_out_of_bounds, static_array, "error[host-out-of-bounds]") {
    send(w, static_table.second.data(), 68);  // here
}

REPORTS(host_out_of_bounds, rows_with_a_pitch, "error[host-out-of-bounds]") {
    const std::vector<char> block((3 * 64) + 15);
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> size{16, 4, 1};
    const auto write_rows = clEnqueueWriteBufferRect;
    ok(write_rows(w.q, w.data, CL_TRUE, origin.data(), origin.data(), size.data(), 0, 0, 64, 0,  // here
                  block.data(), 0, nullptr, nullptr));
}

REPORTS(host_out_of_bounds, buffer_over_a_block, "error[host-out-of-bounds]") {
    std::vector<int> values(30);
    w.buffer(CL_MEM_COPY_HOST_PTR, values.data(), 128);  // here
}

REPORTS(host_out_of_bounds, image_of_floats_over_bytes, "error[host-out-of-bounds]") {
    std::vector<char> pixels(4UL * 4 * 4);
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 4, 4};
    w.own(clCreateImage(w.context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), nullptr));  // here
}

SCENARIO(host_out_of_bounds, past_the_end_of_a_mapping, "error[host-out-of-bounds]", "dies") {
    const std::size_t page = getpagesize();
    auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    require(munmap(pages + page, page) == 0);
    send(w, pages + page - bytes + 64, bytes);  // here
}

SILENT(host_out_of_bounds, all_of_each_kind_of_block) {
    std::vector<char> block(100);
    send(w, block.data(), 100);
    send(w, &block[60], 40);
    block.resize(3000);
    send(w, block.data(), 3000);
    const Table local{};
    send(w, local.first.data(), sizeof local);
    send(w, static_table.first.data(), sizeof static_table);
    send(w, alloca(256), 256);
    const std::unique_ptr<void, decltype(&std::free)> roomy{std::malloc(1), std::free};
    send(w, roomy.get(), malloc_usable_size(roomy.get()));
}

SCENARIO(host_ptr_stale, read_after_a_finish, "warning[host-ptr-stale]", "watched") {
    launch(w.q, w.kernel("bump", {w.buffer(CL_MEM_USE_HOST_PTR, w.host.data())}));
    ok(clFinish(w.q));
    first_of(w.host.data());  // here
}

SCENARIO(host_ptr_stale, read_while_mapped_or_after_a_read, "", "watched") {
    cl_mem buffer = w.buffer(CL_MEM_USE_HOST_PTR, w.host.data());
    cl_kernel bump = w.kernel("bump", {buffer});
    launch(w.q, bump);
    int* view = map(w.q, buffer, CL_MAP_READ);
    require(first_of(w.host.data()) == 1);
    unmap(w.q, buffer, view);
    launch(w.q, bump);
    download(w.q, buffer, w.host.data());
    ok(clFinish(w.q));
    require(first_of(w.host.data()) == 2);
}

SCENARIO(host_ptr_stale, an_input_is_read, "", "watched") {
    launch(w.q, w.kernel("twice", {w.buffer(CL_MEM_USE_HOST_PTR, w.host.data()), w.data}));
    ok(clFinish(w.q));
    require(first_of(w.host.data()) == 0);
}
