// Recordings made by hand, so that their times are known.
#pragma once

#include "command/samples.hpp"

namespace cleat::test {

using report::none;
using report::Recording;
using report::Row;
using report::Time;

inline constexpr Time ms = 1'000'000;

/// A site's line is its row plus 10.
inline Recording recording_with_calls(const std::vector<std::string>& calls) {
    Recording recording{.start = 1'700'000'000'000'000, .length = 100 * ms};
    for (const std::string& call : calls) {
        const int line = static_cast<int>(recording.sites.size()) + 10;
        recording.sites.push_back({.call = call, .stack = {frame_in("main", line)}});
    }
    return recording;
}

namespace relay {
enum Objects : Row { first_queue, second_queue, buffer, part, event };
enum Commands : Row { fill, launch };
enum Sites : Row { create, retain, release, enqueue_fill, enqueue_launch, set_callback, flush, finish };
}  // namespace relay

/// A fill of part of a buffer runs from 30 to 40 ms. A kernel on another queue waits for its event, and runs
/// from 60 to 80. The program lets go of the part, the buffer and the event by 25.
inline Recording relay_recording() {
    using namespace relay;
    using Change = Recording::Change;
    Recording recording =
        recording_with_calls({"clCreate", "clRetain", "clRelease", "clEnqueueFillBuffer",
                              "clEnqueueNDRangeKernel", "clSetEventCallback", "clFlush", "clFinish"});
    recording.texts = {"queue", "buffer", "sub-buffer", "event", "blur", "a device"};
    recording.objects = {{{0, create, 1}, 1, none, 0, 0, 5},
                         {{1 * ms, create, 1}, 2, none, 0, 0, 5},
                         {{2 * ms, create, 1}, 3, none, 4096, 1},
                         {{3 * ms, create, 1}, 4, buffer, 1024, 2},
                         {{11 * ms, enqueue_fill, 1}, 5, first_queue, 0, 3}};
    recording.queues = {{1, first_queue}, {2, second_queue}};
    recording.commands = {
        {{10 * ms, enqueue_fill, 1}, 0, 1, none, 11 * ms, 20 * ms, flush, 30 * ms, 40 * ms, 90 * ms, finish},
        {{12 * ms, enqueue_launch, 1}, 1, 1, 4, 13 * ms, 50 * ms, finish, 60 * ms, 80 * ms, 90 * ms, finish}};
    recording.holds = {{fill, part},
                       {fill, event, Recording::Hold::own_event},
                       {launch, event, Recording::Hold::wait_list, fill}};
    recording.changes = {{{14 * ms, set_callback, 1}, event, Change::callback_set, 1},
                         {{21 * ms, retain, 1}, buffer, Change::retained, 2},
                         {{22 * ms, release, 1}, buffer, Change::released, 1},
                         {{23 * ms, release, 1}, buffer, Change::released, 0},
                         {{24 * ms, release, 1}, part, Change::released, 0},
                         {{25 * ms, release, 1}, event, Change::released, 0},
                         {{45 * ms, set_callback, 2}, event, Change::callback_returned, 0}};
    recording.spans = {{{41 * ms, set_callback, 2}, 45 * ms, Recording::Span::callback},
                       {{50 * ms, finish, 1}, 90 * ms, Recording::Span::wait}};
    return recording;
}

/// With one finding, which names an object and a command by their serial numbers.
inline Report report_with(Recording recording, std::uint64_t object, std::uint64_t command = 0) {
    Finding finding =
        finding_of({.fault = protocol::Fault::unflushed_dependency, .count = 1, .call = "clFinish"},
                   {frame_in("main", 5)});
    finding.sites.front().object = object;
    finding.sites.front().command = command;
    Report result = report_of({finding});
    result.processes.push_back({.pid = 10, .program = "/bin/solver", .recording = std::move(recording)});
    return result;
}

inline const std::string markup = "\"'\\</script><!--<script><img id=injected src=x>{{data}}";
inline const std::string hostile_bytes = markup + "\x1b[2J\n\xff\xe2\x80\xae";
inline const std::string hostile_shown = markup + R"(\x1b[2J\x0a\xff\xe2\x80\xae)";

/// Every text that a program controls is hostile.
inline Report hostile_recorded_report() {
    Report result = report_with(relay_recording(), 5, (std::uint64_t{2} << 36) + 1);
    Recording& recording = *result.processes.front().recording;
    const Frame frame{
        .function = hostile_bytes, .file = "/a/x\x1b<b>.c", .line = 3, .source = hostile_bytes, .own = true};
    for (report::Site& site : recording.sites) site.stack = {frame};
    recording.texts[4] = recording.texts[5] = hostile_bytes;
    Finding& finding = result.findings.front();
    finding.sites.front().stack = {frame};
    finding.message = finding.detail = finding.sites.front().label = hostile_bytes;
    result.processes.front().program = "x\x1b<b>";
    result.runs.push_back({.command = {"solver", hostile_bytes}});
    return result;
}

}  // namespace cleat::test
