// A loader layer that counts driver calls and references, and injects faults. The tests link to it
// for these controls, and OPENCL_LAYERS puts the same library between them and the driver.
#pragma once

#include <set>
#include <string>

namespace fault_layer {

enum class callbacks { delivered, dropped, delayed };

struct faults {
    /// Fails one call of this function: the one with that number, counting from 1.
    std::string failing_function;
    long failing_call = 0;
    callbacks event_callbacks = callbacks::delivered;
    /// If negative, the status of every command that has ended. Waits still succeed, as some drivers' do.
    int command_status = 0;
    bool device_unavailable = false;
    /// Claims to be OpenCL 1.2.
    bool old_platform = false;
    /// Claims to be the driver whose waits spin.
    bool spinning_platform = false;
};

bool is_loaded();

/// Also sets the counts of calls to 0.
void inject(const faults& wanted);

// Since inject():
std::set<std::string> functions_called();
long calls_to(const std::string& function);
long events_made();
long most_live_references();

/// References that have been taken and not released.
long live_references();

/// Waits until delayed callbacks have been delivered.
void deliver_callbacks();

}  // namespace fault_layer
