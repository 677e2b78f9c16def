// Reports made by hand.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "report/data/report.hpp"
#include "report/triage/merge.hpp"

namespace cleat::test {

using report::Finding;
using report::Frame;
using report::Report;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;

inline Frame frame_in(const std::string& function, int line, const std::string& source = "call();") {
    return {.function = function,
            .file = "/project/src/solver.c",
            .line = line,
            .source = source,
            .module = "solver",
            .offset = 0x1000U + line,
            .own = true};
}

inline Finding finding_of(const report::Facts& facts, std::vector<Frame> stack) {
    const report::Wording wording = word(facts);
    return {.rule = std::string(wording.rule),
            .kind = std::string(wording.kind),
            .severity = wording.severity,
            .count = facts.count,
            .bytes = facts.bytes,
            .code = wording.code,
            .subject = facts.subject,
            .message = wording.message,
            .note = wording.note,
            .fix = wording.fix,
            .sites = {{.role = "created", .call = facts.call, .stack = std::move(stack)}},
            .pids = {10},
            .facts = facts};
}

inline Finding buffer_leak(std::vector<Frame> stack = {frame_in("step", 20), frame_in("main", 40)}) {
    return finding_of({.fault = protocol::Fault::leak,
                       .count = 2,
                       .bytes = 200,
                       .subject = "buffer",
                       .call = "clCreateBuffer"},
                      std::move(stack));
}

inline Report report_of(std::vector<Finding> findings) {
    return {.calls = 7, .findings = std::move(findings)};
}

template <class Action>
std::string message_thrown_by(Action action) {
    try {
        action();
    } catch (const std::runtime_error& failure) {
        return failure.what();
    }
    return "nothing was thrown";
}

}  // namespace cleat::test
