#include "check/record/recorder.hpp"

namespace cleat::rules {

using namespace model;

protocol::Moment Recorder::moment(const Caller& caller) {
    const Time now = host_.now();
    if (commands_ >= protocol::most_recorded_commands ||
        journal_.header().used >= protocol::most_recorded_bytes) {
        on_ = false;
        journal_.header().recording_ended = now;
    }
    return {now, caller.site, caller.thread.id};
}

void Recorder::write_object(const Caller& caller, const Object& object) {
    const protocol::Id noun = journal_.text(object.noun);
    journal_.append<protocol::Object>({}, [&](protocol::Object& record) {
        record.moment = moment(caller);
        record.serial = object.serial;
        record.parent = object.parent ? object.parent->serial : 0;
        record.bytes = object.bytes;
        record.noun = noun;
        if (object.type == Type::kernel) record.name = static_cast<const Kernel&>(object).name;
        if (object.type != Type::queue) return;
        const auto& queue = static_cast<const Queue&>(object);
        record.name = queue.device_name;
        record.queue = queue.order.chain().number;
        record.in_order = queue.order.in_order() ? 1 : 0;
    });
}

void Recorder::write_change(const Caller& caller, const Object& object, protocol::Change::What what) {
    if (object.origin != Object::Origin::created) return;
    journal_.append<protocol::Change>({}, [&](protocol::Change& record) {
        record.moment = moment(caller);
        record.object = object.serial;
        record.what = what;
        record.references = static_cast<std::int32_t>(object.references);
    });
}

protocol::Id Recorder::write_command(const Caller& caller, const Command& command, const Event* event) {
    if (!on_) {
        ++journal_.header().unrecorded_commands;
        return 0;
    }
    using enum protocol::Hold::As;
    std::vector<protocol::Hold> holds;
    const auto use = [&](const Object* object) {
        if (!object || std::ranges::find(holds, object->serial, &protocol::Hold::object) != holds.end())
            return;
        holds.push_back({object->serial, 0, used});
    };
    use(command.kernel.get());
    for (const Access& access : command.accesses) use(access.object.get());
    for (const Ref<Resource>& object : command.other_objects) use(object.get());
    for (const Command::Awaited& awaited : command.awaited)
        holds.push_back({awaited.event, awaited.command, wait_list});
    if (event) holds.push_back({event->serial, 0, own_event});

    ++commands_;
    const Point& point = command.position.at;
    const protocol::Id id =
        journal_.append<protocol::Command, protocol::Hold>(holds, [&](protocol::Command& record) {
            record.moment = moment(caller);
            record.returned = std::exchange(record.moment.time, command.began);
            record.serial = point.serial();
            record.kernel = point.command.kernel;
            record.holds = static_cast<std::uint32_t>(holds.size());
        });
    if (id != 0) unsynchronized_.add(point, {id, point.chain});
    return id;
}

void Recorder::flushed(const Caller& caller, const Queue& queue) {
    if (!on_) return;
    journal_.append<protocol::Flush>({}, [&](protocol::Flush& record) {
        record.moment = moment(caller);
        record.last_command = queue.order.tail().at.serial();
    });
}

void Recorder::synchronized(const Position& position, SiteId site) {
    Time now = 0;
    unsynchronized_.for_each_covered(position, [&](auto entry) {
        if (now == 0) now = host_.now();
        auto& record = journal_.at<protocol::Command>(entry->second.record);
        record.synchronized_at = site;
        record.synchronized = now;
        unsynchronized_.erase(entry);
    });
}

protocol::Id Recorder::begin_span(const Caller& caller, protocol::Span::What what) {
    if (!on_) return 0;
    return journal_.append<protocol::Span>({}, [&](protocol::Span& record) {
        record.moment = moment(caller);
        record.what = what;
    });
}

void Recorder::end_span(protocol::Id span) {
    if (span != 0) journal_.at<protocol::Span>(span).end = host_.now();
}

}  // namespace cleat::rules
