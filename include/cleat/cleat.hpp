// All of libcleat but the scheduler, which has its own header. Include these two, not their parts.
// Nothing in cleat::detail is supported; docs/library-reference.md lists what is.
#pragma once

#include <cleat/array.hpp>
#include <cleat/buffer.hpp>
#include <cleat/context.hpp>
#include <cleat/coroutine.hpp>
#include <cleat/device.hpp>
#include <cleat/error.hpp>
#include <cleat/future.hpp>
#include <cleat/gate.hpp>
#include <cleat/heap.hpp>
#include <cleat/host_array.hpp>
#include <cleat/image.hpp>
#include <cleat/kernel.hpp>
#include <cleat/program.hpp>
#include <cleat/promise.hpp>
#include <cleat/queue.hpp>
#include <cleat/scope.hpp>
