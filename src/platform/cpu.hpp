// What differs between processors, and is too hot for a call.
#pragma once

#if defined(__x86_64__)
#include "platform/x86_64/cpu.hpp"
#elif defined(__aarch64__)
#include "platform/aarch64/cpu.hpp"
#else
#error "This processor needs a folder of its own in src/platform"
#endif
