#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <optional>

namespace cleat::platform {

struct UnwoundFrame {
    std::uintptr_t address = 0;            ///< As the unwinder gives it: after the call.
    const std::uintptr_t* slot = nullptr;  ///< Where the stack holds that address, if it does.
    std::uintptr_t stack_pointer = 0;      ///< With which it made the call. Its callee's frame ends here.
    bool interrupted = false;              ///< By a signal, so the address is exact.
};
using Stack = boost::container::static_vector<UnwoundFrame, 32>;

/// The current stack outwards from `frame`. Takes no lock and allocates nothing.
Stack unwind(const void* frame);

/// Whether a function has returned from the current stack. `slot` held its return address, and `anchor` is
/// the stack pointer of a frame further out. None if no frame has that one, as on another thread.
std::optional<bool> has_returned(const std::uintptr_t* slot, std::uintptr_t anchor);

}  // namespace cleat::platform
