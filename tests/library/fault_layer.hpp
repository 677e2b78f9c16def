// A loader layer that counts driver calls and references, and injects faults. The tests link to it
// for these controls, and OPENCL_LAYERS puts the same library between them and the driver.
// With CLEAT_TEST_SEPARATE_MEMORY set, it makes any device claim to have memory of its own, as a GPU has.
#pragma once

#include <set>
#include <string>

namespace fault_layer {

enum class callbacks { delivered, dropped, delayed };

struct faults {
    /// Fails one call of this function: the one with that number, counting from 1. Its code is not one
    /// of those for a lack of memory, which cleat would answer by trying again.
    std::string failing_function;
    long failing_call = 0;
    callbacks event_callbacks = callbacks::delivered;
    /// If negative, the status of every command that has ended. Waits still succeed, as some drivers' do.
    int command_status = 0;
    bool device_unavailable = false;
    /// As CLEAT_TEST_SEPARATE_MEMORY does.
    bool separate_memory = false;
    /// Those of events and of memory objects' ends, as Wine does.
    bool refuses_callbacks = false;
    /// If set, every platform claims this name, and so has that driver's quirks.
    const char* platform_name = nullptr;
    /// If above 0, no more than this many bytes of buffers may exist.
    std::size_t memory_limit = 0;
    /// Whether the limit fails the fills that follow, rather than the creation.
    bool allocates_lazily = false;
    /// Fills only the last element of each range, which keeps a huge fill quick.
    bool fills_only_the_end = false;
};

bool is_loaded();

/// Also sets the counts of calls to 0.
void inject(const faults& wanted);

// Since inject():
std::set<std::string> functions_called();
long calls_to(const std::string& function);
long events_made();
long most_live_references();
std::size_t most_buffer_bytes();

/// References that have been taken and not released.
long live_references();

/// Waits until delayed callbacks have been delivered.
void deliver_callbacks();

}  // namespace fault_layer
