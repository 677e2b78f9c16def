// queue-backlog.
#include "scenarios/scenario.hpp"

namespace {

constexpr int beyond_the_limit = 110'000;

}  // namespace

REPORTS(queue_backlog, never_flushed, "advice[queue-backlog]") {
    for (int i = 0; i < beyond_the_limit; ++i)
        clEnqueueBarrierWithWaitList(w.q, 0, nullptr, nullptr);  // here
    ok(clFinish(w.q));
}

SILENT(queue_backlog, finished_now_and_then) {
    for (int i = 1; i <= beyond_the_limit; ++i) {
        clEnqueueBarrierWithWaitList(w.q, 0, nullptr, nullptr);
        if (i % 10'000 == 0) ok(clFinish(w.q));
    }
}
