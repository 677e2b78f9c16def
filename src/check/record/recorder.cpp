#include "check/record/recorder.hpp"

namespace cleat::rules {

protocol::Moment Recorder::moment(const Caller& caller) {
    const Time now = host_.now();
    if (commands_ >= protocol::most_recorded_commands || journal_.header().used >= journal_.capacity() / 2) {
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
            record.returned = std::exchange(record.moment.time, command.notes.of<Began>().time);
            record.serial = point.serial();
            record.kernel = point.command.kernel;
            record.holds = static_cast<std::uint32_t>(holds.size());
        });
    if (id != 0) unsynchronized_.add(point, id);
    return id;
}

void Recorder::write_flush(const Caller& caller, const Queue& queue) {
    journal_.append<protocol::Flush>({}, [&](protocol::Flush& record) {
        record.moment = moment(caller);
        record.last_command = queue.order.tail().at.serial();
    });
}

void Recorder::on(const Synchronizing& e) {
    Time now = 0;
    unsynchronized_.for_each_covered(e.position, Stage::synchronized, [&](auto entry) {
        if (now == 0) now = host_.now();
        auto& record = journal_.at<protocol::Command>(entry->second);
        record.synchronized_at = e.site;
        record.synchronized = now;
        unsynchronized_.erase(entry);
    });
}

void Recorder::begin_span(const Caller& caller, const Notes& notes, protocol::Span::What what) {
    if (!on_) return;
    notes.of<OpenSpans>().records.push_back(journal_.append<protocol::Span>({}, [&](protocol::Span& record) {
        record.moment = moment(caller);
        record.what = what;
    }));
}

void Recorder::end_span(const Notes& notes) {
    auto* open = notes.find<OpenSpans>();
    if (!open || open->records.empty()) return;
    if (open->records.back() != 0) journal_.at<protocol::Span>(open->records.back()).end = host_.now();
    open->records.pop_back();
}

}  // namespace cleat::rules
