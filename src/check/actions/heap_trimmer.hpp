#pragma once

#include <malloc.h>

#include "check/process/session.hpp"

namespace cleat::intercept {

/// A CPU driver's buffers come from the heap. Those that are freed late leave holes between newer blocks,
/// which aligned requests of the same size do not fit into, so the process would grow by far more than is
/// kept.
class HeapTrimmer {
public:
    void note_freed(Session& session, std::uint64_t bytes) {
        constexpr std::uint64_t bytes_between_trims = 32 << 20;
        constexpr model::Time pause_over_trim = 10;
        freed_ += bytes;
        if (freed_ < bytes_between_trims) return;
        const model::Time start = session.process().host.now();
        if (start < next_trim_) return;
        freed_ = 0;
        session.unlocked([] { return malloc_trim(0); });
        next_trim_ = start + ((session.process().host.now() - start) * pause_over_trim);
    }

private:
    std::uint64_t freed_ = 0;
    model::Time next_trim_ = 0;
};

}  // namespace cleat::intercept
