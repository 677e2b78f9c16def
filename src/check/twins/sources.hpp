// The source of each program, kept until its kernels are launched.
#pragma once

#include <span>

#include "check/model/objects/objects.hpp"
#include "protocol/options.hpp"
#include "protocol/twin.hpp"

namespace cleat::intercept {

/// In a program's notes.
struct ProgramSource {
    /// One, or one for each part of a linked program. None if any part has no source.
    std::vector<twin::Unit> units;
    /// Rises with each build.
    std::uint64_t builds = 0;
};

inline bool needs_sources(const protocol::Options& options) {
    return !options.no_kernels || options.read_kernels;
}

void note_build(const model::Program& program, const char* options, std::vector<twin::Header> headers);

/// For a program that was built from a binary of this source.
void adopt_source(const model::Program& program, const char* text, const char* options);

/// Programs cache their binaries, and load them in later runs. So the source of each binary that a program
/// asks for is kept in the user's cache directory, under the binary's hash.
void remember_source(std::uint64_t binary_hash, const std::vector<twin::Unit>& units);

/// Empty if it is not known.
std::vector<twin::Unit> source_of(const model::Program& program);

}  // namespace cleat::intercept
