// A loader layer that counts the bytes of transfers, and makes one context fail while the others work.
// With CLEAT_TEST_SEPARATE_MEMORY set, it makes any device claim to have memory of its own, as a GPU has.
#pragma once

#include <CL/cl.h>

#include <cstddef>

namespace traffic_layer {

struct faults {
    /// Its commands do nothing, its reads give rubbish, and its events end in an error.
    cl_context lost = nullptr;
    /// Whether that context also refuses new commands, as a dead server's does.
    bool refuses_commands = false;
    /// So many of the next calls fail: reads and writes with a plain error, and allocations for lack of
    /// memory.
    int failing_reads = 0, failing_writes = 0, failing_allocations = 0;
};

struct traffic {
    std::size_t read = 0, written = 0, copied = 0;

    friend bool operator==(const traffic&, const traffic&) = default;
};

bool is_loaded();
void inject(const faults& wanted);
/// Since the last call.
traffic take_traffic();

}  // namespace traffic_layer
