#include "report/formats/json/migration.hpp"

#include <charconv>

namespace cleat::report {
namespace {

struct OldWording {
    std::string_view kind;
    std::string_view phrase;
    bool errors_only = false;
};

// The phrases are release 0.1's, and must not follow faults.def. Of one rule's rows, the first that fits
// wins.
constexpr OldWording old_wordings[] = {
    {"leak.retained", "retained more often", true},
    {"leak.retained-once", "retained more often"},
    {"leak.kept", "kept until exit"},
    {"leak.unreleased", ""},
    {"use-after-release.release", "released once too often"},
    {"use-after-release.use", ""},
    {"invalid-handle.unknown", ", which is no "},
    {"invalid-handle.platform", "was given another platform's"},
    {"invalid-handle.type", ""},
    {"released-kernel-arg.launch", ""},
    {"release-before-user-event.release", ""},
    {"user-event-never-set.released", "was released unset"},
    {"user-event-never-set.wait", "is waiting behind"},
    {"user-event-never-set.observer", "is stuck behind"},
    {"user-event-never-set.commands", ""},
    {"missing-flush.dependency", "on another queue"},
    {"missing-flush.poll", "the program polls"},
    {"missing-flush.from-callback", "a callback enqueued"},
    {"missing-flush.callback", ""},
    {"blocking-in-callback.event", "", true},
    {"blocking-in-callback.other", ""},
    {"never-unmapped.mapping", ""},
    {"unfinished-at-exit.commands", ""},
    {"failed-call.command", "a command failed while it ran"},
    {"failed-call.call", ""},
    {"event-aliases-wait-list.enqueue", ""},
    {"busy-wait.spin", ""},
    {"redundant-wait.between-launches", "stands between launches"},
    {"redundant-wait.repeated", ""},
    {"queue-backlog.unflushed", "that nobody flushed"},
    {"queue-backlog.unfinished", ""},
    {"race.image", "an image, from pixel"},
    {"race.buffer", ""},
    {"host-race.source-behind-user-event", "a user event held it back"},
    {"host-race.stack-frame", "the stack frame"},
    {"host-race.destination", "the destination of a transfer"},
    {"host-race.mapping", "a mapped pointer"},
    {"host-race.source", ""},
    {"host-use-after-free.buffer", "behind a CL_MEM_USE_HOST_PTR"},
    {"host-use-after-free.command", ""},
    {"mapped-use.after-unmap", "after its unmap"},
    {"mapped-use.command", ""},
    {"overlapping-write-map.map", ""},
    {"host-ptr-alias.buffers", ""},
    {"unsynchronized-poll.host", "after only polling"},
    {"unsynchronized-poll.commands", ""},
    {"kernel-arg-race.displaced", "another thread replaced"},
    {"kernel-arg-race.concurrent", ""},
    {"svm-misuse.use-after-free", "a pointer into a freed"},
    {"svm-misuse.context", "another context's"},
    {"svm-misuse.free", ""},
};

std::string kind_of(const Finding& finding) {
    const std::string prefix = finding.rule + '.';
    for (const OldWording& old : old_wordings) {
        if (old.kind.starts_with(prefix) && finding.message.find(old.phrase) != std::string::npos &&
            (!old.errors_only || finding.severity == Severity::error)) {
            return std::string(old.kind);
        }
    }
    return prefix + "fault";
}

// The message ends as "CL_INVALID_VALUE (-30)".
std::int64_t error_code_in(std::string_view message) {
    const std::size_t end = message.find_last_of("0123456789") + 1;
    const std::size_t start = message.substr(0, end).find_last_not_of("-0123456789") + 1;
    std::int64_t code = 0;
    std::from_chars(message.data() + start, message.data() + end, code);
    return code;
}

}  // namespace

void migrate_from_0_1(Finding& finding) {
    finding.kind = kind_of(finding);
    if (finding.rule == "failed-call") finding.code = error_code_in(finding.message);
}

}  // namespace cleat::report
