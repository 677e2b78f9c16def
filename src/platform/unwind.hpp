#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>

namespace cleat::platform {

struct UnwoundFrame {
    std::uintptr_t address = 0;            ///< As the unwinder gives it: after the call.
    const std::uintptr_t* slot = nullptr;  ///< Where the stack holds that address, if it does.
    bool interrupted = false;              ///< By a signal, so the address is exact.
};
using Stack = boost::container::static_vector<UnwoundFrame, 32>;

/// The current stack outwards from `frame`. Takes no lock and allocates nothing.
Stack unwind(const void* frame);

}  // namespace cleat::platform
