#pragma once

#include "protocol/writer.hpp"

namespace cleat::intercept {

/// For a checker loaded through OPENCL_LAYERS alone: runs the cleat command that was installed with
/// it, which prints the journal's report to stderr.
void render_without_launcher(const protocol::Writer& journal);

}  // namespace cleat::intercept
