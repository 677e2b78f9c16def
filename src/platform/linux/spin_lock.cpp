#include "platform/spin_lock.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>
#include "platform/cpu.hpp"

namespace cleat::platform {

void SpinLock::wait_and_take() {
    constexpr int spins = 256;
    constexpr int yields = 16;
    for (int tries = 0;
         taken_.load(std::memory_order_relaxed) || taken_.exchange(true, std::memory_order_acquire);) {
        if (tries < spins) {
            pause_in_spin();
        } else if (tries < spins + yields) {
            sched_yield();
        } else {
            // The holder has lost its core. Unlike nanosleep(), the raw call is no cancellation point.
            const timespec pause{0, 50'000};
            syscall(SYS_nanosleep, &pause, nullptr);
            continue;
        }
        ++tries;
    }
}

}  // namespace cleat::platform
