// Drives the model and the rules with records alone: no driver, no real clock.
#pragma once

#include "check/rules/checker.hpp"

namespace cleat::test {

using namespace cleat::model;

class StillHost final : public Host {
public:
    Time now() override { return time; }
    void keep_unique(Handle /*handle*/, bool /*is_event*/) override {}

    Fate fate(Handle /*handle*/) override { return Fate::unknown; }
    std::optional<std::uint64_t> digest(const Region& /*memory*/, bool /*surely_mapped*/) override {
        return std::nullopt;
    }
    FrameMark frame_holding(std::uint64_t /*address*/) override { return {}; }
    bool frame_ended(FrameMark /*frame*/) override { return false; }
    void watch_frees(std::uint64_t /*address*/) override {}
    void unwatch_frees(std::uint64_t /*address*/) override {}
    std::uint32_t watch_pages(const Region& /*memory*/, SiteId /*site*/, Watching /*what*/) override {
        return 0;
    }
    bool still_watches(std::uint32_t /*watch*/) override { return false; }
    Range heap_block_at(std::uint64_t /*address*/) override { return {}; }
    SiteId site_at(std::uint64_t /*address*/) override { return 0; }
    bool is_mapped(Range /*memory*/) override { return true; }
    void unwatch_pages(std::uint32_t /*watch*/) override {}
    void watch_reads(bool /*watches*/) override {}
    bool is_dead_memory(std::uint64_t /*address*/) override { return false; }
    std::uint64_t sleeps() override { return times_slept; }
    Time processor_time() override { return time - time_off_processor; }

    std::uint64_t times_slept = 0;
    Time time = 1;
    Time time_off_processor = 0;
};

struct Reported {
    protocol::Fault fault;
    std::uint64_t count;
    std::vector<SiteId> sites;
    std::array<std::int64_t, 3> numbers;
};

class Rig {
public:
    /// A call from a site of its own.
    Caller caller() {
        return {thread, journal.append<protocol::Site>({}, [](protocol::Site&) {})};
    }

    template <class T, class... Args>
    T& create(Args... arguments) {
        const auto object = make<T>(arguments...);
        object->handle = new_handle();
        checker.tracker.lifetimes.created(caller(), object);
        return *object;
    }

    Queue& queue(bool in_order = true) {
        return create<Queue>(checker.model.objects.next_queue_number(), in_order);
    }

    Memory& buffer(std::uint64_t size) {
        const auto memory = make<Memory>();
        memory->handle = new_handle();
        memory->size = size;
        checker.tracker.lifetimes.created_with_storage(caller(), memory, {});
        return *memory;
    }

    Memory& part(const Memory& parent, Range range) {
        auto& memory = create<Memory>();
        memory.storage = parent.storage;
        ++memory.storage->live_objects;
        memory.offset = range.begin;
        memory.size = range.size();
        return memory;
    }

    Event& user_event() {
        const auto event = make<Event>();
        event->handle = new_handle();
        checker.tracker.lifetimes.user_event_created(caller(), event);
        return *event;
    }

    /// Gives the command's event, if the request has a variable for it.
    Event* enqueue(Caller call, const Request& request) {
        Command command{request};
        checker.tracker.commands.prepare(call, command);
        rules::CommandTracker::conclude(command);
        const Outcome outcome{request.event_variable ? new_handle() : nullptr};
        checker.tracker.commands.commit(call, command, outcome);
        asked_for_probe |= call.plan.probe_queue;
        return checker.model.objects.find_as<Event>(outcome.event);
    }

    std::vector<Reported> findings() const {
        std::vector<Reported> all;
        for (protocol::Id id = sizeof(protocol::Header); id < journal.header().used;
             id += journal.at<protocol::Record>(id).size) {
            if (journal.at<protocol::Record>(id).kind != protocol::Kind::finding) continue;
            const auto& finding = journal.at<protocol::Finding>(id);
            if (finding.count == 0 || finding.holds != protocol::Holds::always) continue;
            Reported& reported =
                all.emplace_back(Reported{finding.fault, finding.count, {}, finding.numbers});
            const std::span parts{&journal.at<protocol::Participant>(id + sizeof finding),
                                  finding.participants};
            for (const protocol::Participant& part : parts) reported.sites.push_back(part.site);
        }
        return all;
    }

    protocol::Writer journal;
    StillHost host;
    protocol::Options options;
    rules::Checker checker{journal, host, options};
    Thread thread{1};
    bool asked_for_probe = false;

private:
    Handle new_handle() { return reinterpret_cast<Handle>(handles_ += 16); }

    std::uintptr_t handles_ = 0;
};

}  // namespace cleat::test
