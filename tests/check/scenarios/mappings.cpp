// never-unmapped, mapped-use and overlapping-write-map.
#include "scenarios/scenario.hpp"

SCENARIO(never_unmapped, two_maps_and_one_unmap, "warning[never-unmapped]", "strict") {
    int* view = map(w.q, w.data, CL_MAP_READ);  // here
    map(w.q, w.data, CL_MAP_READ);              // here
    unmap(w.q, w.data, view);
}

REPORTS(never_unmapped, leaked_buffer_is_only_a_leak, "error[leak]") {
    map(w.q, w.new_buffer(), CL_MAP_READ);  // here
}

SILENT(never_unmapped, both_unmapped_on_another_queue) {
    int* first = map(w.q, w.data, CL_MAP_READ);
    int* second = map(w.q, w.data, CL_MAP_READ);
    cl_command_queue other = w.queue();
    unmap(other, w.data, first);
    unmap(other, w.data, second);
}

SILENT(never_unmapped, parent_of_a_mapped_sub_buffer_released) {
    cl_mem parent = w.new_buffer();
    cl_mem half = w.part(parent, 0, bytes / 2);
    int* view = map(w.q, half, CL_MAP_READ, 0, bytes / 2);
    ok(clReleaseMemObject(parent));
    unmap(w.q, half, view);
}

REPORTS(mapped_use, read_of_other_bytes_while_mapped_for_writing, "error[mapped-use]") {
    int* view = map(w.q, w.data, CL_MAP_WRITE, 2048, 64);
    fetch(w.q, w.data);  // here
    unmap(w.q, w.data, view);
}

REPORTS(mapped_use, kernel_may_write_while_mapped_for_reading, "warning[mapped-use]") {
    int* view = map(w.q, w.data, CL_MAP_READ);
    launch(w.q, w.bump);  // here
    unmap(w.q, w.data, view);
}

REPORTS(mapped_use, other_queue_does_not_wait_for_the_unmap, "error[mapped-use]") {
    unmap(w.q, w.data, map(w.q, w.data, CL_MAP_WRITE));
    fetch(w.queue(), w.data);  // here
}

SCENARIO(mapped_use, pointer_used_after_the_unmap, "error[mapped-use]", "watched") {
    volatile int* view = map(w.q, w.data, CL_MAP_WRITE);
    unmap(w.q, w.data, const_cast<int*>(view));
    *view = 1;  // here
}

SCENARIO(mapped_use, mapped_again_and_again, "", "watched") {
    for (int i = 0; i < 10; ++i) {
        int* view = map(w.q, w.data, CL_MAP_READ | CL_MAP_WRITE);
        require(view[0]++ == 2 * i);
        unmap(w.q, w.data, view);
        launch(w.q, w.bump);
    }
}

SILENT(mapped_use, reader_while_mapped_for_reading) {
    int* view = map(w.q, w.data, CL_MAP_READ);
    launch(w.q, w.kernel("twice", {w.data, w.buffer()}));
    unmap(w.q, w.data, view);
}

SILENT(mapped_use, command_can_start_only_after_the_unmap) {
    int* view = map(w.q, w.data, CL_MAP_WRITE);
    cl_event gate = w.gate();
    launch(w.queue(), w.bump, {gate});
    unmap(w.q, w.data, view);
    ok(clFinish(w.q));
    open(gate);
}

SCENARIO(mapped_use, pinned_staging, "", "watched") {
    cl_mem staging = w.buffer(CL_MEM_ALLOC_HOST_PTR);
    int* view = map(w.q, staging, CL_MAP_READ | CL_MAP_WRITE);
    view[0] = 5;
    upload(w.q, w.data, view);
    launch(w.q, w.bump);
    download(w.q, w.data, view);
    ok(clFinish(w.q));
    require(view[0] == 6);
    upload(w.q, w.data, view);
    unmap(w.q, staging, view);
}

SILENT(mapped_use, sibling_sub_buffer) {
    cl_mem lower = w.part(w.data, 0, bytes / 2);
    int* view = map(w.q, lower, CL_MAP_WRITE, 0, bytes / 2);
    fill(w.q, w.part(w.data, bytes / 2, bytes / 2), 0, bytes / 2);
    unmap(w.q, lower, view);
}

REPORTS(overlapping_write_map, buffer_and_its_sub_buffer, "error[overlapping-write-map]") {
    cl_mem upper = w.part(w.data, bytes / 2, bytes / 2);
    int* first = map(w.q, w.data, CL_MAP_WRITE, 0, (bytes / 2) + 4);
    int* second = map(w.q, upper, CL_MAP_WRITE, 0, 64);  // here
    unmap(w.q, w.data, first);
    unmap(w.q, upper, second);
}

SILENT(overlapping_write_map, disjoint_or_after_the_unmap) {
    int* first = map(w.q, w.data, CL_MAP_WRITE, 0, 1024);
    int* second = map(w.q, w.data, CL_MAP_WRITE, 1024, 1024);
    unmap(w.q, w.data, first);
    unmap(w.q, w.data, second);
    unmap(w.q, w.data, map(w.q, w.data, CL_MAP_WRITE));
}
