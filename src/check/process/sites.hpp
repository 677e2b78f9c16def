#pragma once

#include "check/process/python.hpp"
#include "check/process/stack_cache.hpp"
#include "protocol/writer.hpp"

namespace cleat::intercept {

/// Writes each distinct call and stack to the journal once.
class Sites {
public:
    explicit Sites(protocol::Writer& journal) : journal_{journal} {}

    model::SiteId intern(const char* call, std::span<const UnwoundFrame> stack);
    /// The site with these lines in place of the interpreter's own frames.
    model::SiteId with_script(model::SiteId native, std::span<const python::Line> lines);

private:
    protocol::Frame locate(std::uintptr_t address);
    protocol::Id append(protocol::Id call, std::span<const protocol::Frame> frames);
    protocol::Id append(const python::Line& line);

    protocol::Writer& journal_;
    tsl::robin_map<std::uint64_t, protocol::Id> sites_;
    tsl::robin_map<std::uint64_t, protocol::Id> modules_;
    protocol::Id interpreter_ = 0;
};

}  // namespace cleat::intercept
