// Which bytes of new buffers may have been written, for uninitialized-read. Any doubt counts as written.
#pragma once

#include "check/kernels/launch.hpp"
#include "check/model/command.hpp"

namespace cleat::intercept {

/// For a buffer that starts with no contents.
void follow_writes(model::Storage& storage, std::uint64_t size);

/// Gives a launch that is to be traced the state of its buffers, and a place for what it will turn out to
/// write.
void attach_written(const model::Kernel& kernel, const twin::Plan& plan, kernels::Launch& launch);

/// For every command that the driver has taken. `traced` is the launch, if it is one that was traced.
void note_writes(const model::Command& command, const kernels::Launch* traced);

}  // namespace cleat::intercept
