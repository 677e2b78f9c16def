#include "report/data/recording.hpp"

#include <fmt/format.h>

#include "protocol/recording.hpp"

namespace cleat::report {

std::string Recording::object_name(Row object) const {
    const Object& found = objects[object];
    const auto queue = std::ranges::find(queues, object, &Queue::object);
    if (queue != queues.end()) return fmt::format("queue {}", queue->number);
    const std::string name = found.name == none ? "" : fmt::format(" '{}'", text(found.name));
    return fmt::format("{}{} #{}", text(found.kind), name, found.serial);
}

std::string Recording::command_name(Row command) const {
    const Command& found = commands[command];
    return found.kernel == none ? call(found.site) : text(found.kernel);
}

Row Recording::find_object(std::uint64_t serial) const {
    if (serial == 0) return none;
    const auto found = std::ranges::find(objects, static_cast<std::int64_t>(serial), &Object::serial);
    return found == objects.end() ? none : found - objects.begin();
}

Row Recording::find_command(std::uint64_t serial) const {
    if (serial == 0) return none;
    const auto place = static_cast<std::int64_t>(protocol::place_of_command(serial));
    const auto found = std::ranges::find_if(commands, [&](const Command& command) {
        return command.place == place && queues[command.queue].number == protocol::queue_of_command(serial);
    });
    return found == commands.end() ? none : found - commands.begin();
}

std::string format_time(Time time) {
    return fmt::format("{}.{:03} ms", time / 1'000'000, time / 1000 % 1000);
}

}  // namespace cleat::report
