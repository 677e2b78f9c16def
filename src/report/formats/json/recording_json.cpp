#include "report/formats/json/recording_json.hpp"

#include <iterator>
#include <numeric>

namespace cleat::report {
namespace {

struct Bounds {
    std::int64_t least = 0;
    std::int64_t most = largest_number;
};

template <class T>
struct Column {
    const char* name;
    std::int64_t T::* member;
    Bounds bounds;
};

template <class T>
using Columns = std::vector<Column<T>>;

/// Calls `visit(name, rows, columns)`. The bounds follow the tables' present sizes.
template <class AnyRecording, class Visit>
void for_each_table(AnyRecording& recording, Visit visit) {
    using R = Recording;
    const auto row_of = [](const auto& table) { return Bounds{0, std::ssize(table) - 1}; };
    const auto or_none = [](Bounds bounds) { return Bounds{none, bounds.most}; };
    const Bounds time{0, recording.length};
    const Bounds site = or_none(row_of(recording.sites));
    const Bounds text = or_none(row_of(recording.texts));
    const Bounds object = row_of(recording.objects);
    const Bounds command = row_of(recording.commands);
    const auto with_moment = [&]<class T>(Columns<T> columns) {
        columns.insert(columns.begin(),
                       {{"time", &T::time, time}, {"site", &T::site, site}, {"thread", &T::thread}});
        return columns;
    };

    visit("objects", recording.objects,
          with_moment(Columns<R::Object>{{"serial", &R::Object::serial},
                                         {"parent", &R::Object::parent, or_none(object)},
                                         {"bytes", &R::Object::bytes},
                                         {"kind", &R::Object::kind, text},
                                         {"name", &R::Object::name, text}}));
    visit("changes", recording.changes,
          with_moment(Columns<R::Change>{{"object", &R::Change::object, object},
                                         {"what", &R::Change::what, {0, R::Change::cancelled}},
                                         {"references", &R::Change::references}}));
    visit("queues", recording.queues,
          Columns<R::Queue>{{"number", &R::Queue::number},
                            {"object", &R::Queue::object, or_none(object)},
                            {"in_order", &R::Queue::in_order, {0, 1}}});
    visit("commands", recording.commands,
          with_moment(Columns<R::Command>{{"queue", &R::Command::queue, row_of(recording.queues)},
                                          {"place", &R::Command::place},
                                          {"kernel", &R::Command::kernel, text},
                                          {"returned", &R::Command::returned, time},
                                          {"flushed", &R::Command::flushed, or_none(time)},
                                          {"flushed_at", &R::Command::flushed_at, site},
                                          {"started", &R::Command::started, or_none(time)},
                                          {"finished", &R::Command::finished, or_none(time)},
                                          {"synchronized", &R::Command::synchronized, or_none(time)},
                                          {"synchronized_at", &R::Command::synchronized_at, site}}));
    visit("holds", recording.holds,
          Columns<R::Hold>{{"command", &R::Hold::command, command},
                           {"object", &R::Hold::object, object},
                           {"as", &R::Hold::as, {0, R::Hold::own_event}},
                           {"awaited", &R::Hold::awaited, or_none(command)}});
    visit("spans", recording.spans,
          with_moment(Columns<R::Span>{{"end", &R::Span::end, or_none(time)},
                                       {"what", &R::Span::what, {0, R::Span::build}}}));
}

std::string recording_json(const Recording& recording, std::size_t process) {
    const auto place_json = [](const Site& site) {
        return Json{{"call", site.call}, {"stack", stack_json(site)}};
    };
    std::string text = dump_compact({{"process", process},
                                     {"start", recording.start},
                                     {"length", recording.length},
                                     {"cut", recording.cut == none ? Json() : Json(recording.cut)},
                                     {"dropped_commands", recording.dropped_commands},
                                     {"texts", recording.texts},
                                     {"sites", json_array(recording.sites, place_json)}});
    return text.insert(text.size() - 1, "," + tables_json(recording));
}

std::int64_t parse_amount(const Field& field) {
    field.expect(field.required().number() <= largest_number, "a smaller number");
    return static_cast<std::int64_t>(field.number());
}

template <class T>
void parse_table(const Field& table, std::vector<T>& rows, const Columns<T>& columns) {
    for (const Column<T>& column : columns) {
        const Field field = table[column.name];
        const std::vector<std::int64_t> differences = field.integers();
        if (&column == &columns.front()) rows.resize(differences.size());
        field.expect(differences.size() == rows.size(), "as long as the table's other columns");
        std::uint64_t sum = 0;
        for (std::size_t row = 0; row < rows.size(); ++row) {
            sum += static_cast<std::uint64_t>(differences[row]);
            rows[row].*column.member = static_cast<std::int64_t>(sum);
        }
    }
}

template <class T>
void check_table(const Field& table, const std::vector<T>& rows, const Columns<T>& columns) {
    for (const Column<T>& column : columns) {
        const auto fits = [&](const T& row) {
            return row.*column.member >= column.bounds.least && row.*column.member <= column.bounds.most;
        };
        table[column.name].expect(std::ranges::all_of(rows, fits),
                                  fmt::format("differences that add up to numbers from {} to {}",
                                              column.bounds.least, column.bounds.most));
    }
}

Recording parse_recording(const Field& field) {
    Recording recording{.start = parse_amount(field["start"]),
                        .length = parse_amount(field["length"]),
                        .cut = field["cut"].is_null() ? none : parse_amount(field["cut"]),
                        .dropped_commands = field["dropped_commands"].number(),
                        .texts = field["texts"].list(&Field::text),
                        .sites = field["sites"].list(parse_site)};
    for_each_table(recording, [&](const char* name, auto& rows, const auto& columns) {
        parse_table(field[name], rows, columns);
    });
    for_each_table(recording, [&](const char* name, auto& rows, const auto& columns) {
        check_table(field[name], rows, columns);
    });

    Row row = 0;
    field["objects"]["parent"].expect(
        std::ranges::all_of(recording.objects,
                            [&](const Recording::Object& object) { return object.parent < row++; }),
        "earlier rows");
    return recording;
}

}  // namespace

std::string column_json(std::span<const std::int64_t> values) {
    std::vector<std::int64_t> differences(values.size());
    std::adjacent_difference(values.begin(), values.end(), differences.begin());
    return fmt::format("[{}]", fmt::join(differences, ","));
}

std::string tables_json(const Recording& recording) {
    std::vector<std::string> tables;
    for_each_table(recording, [&](const char* name, const auto& rows, const auto& columns) {
        std::vector<std::string> members;
        std::vector<std::int64_t> values(rows.size());
        for (const auto& column : columns) {
            std::ranges::transform(rows, values.begin(), column.member);
            members.push_back(fmt::format(R"("{}":{})", column.name, column_json(values)));
        }
        tables.push_back(fmt::format(R"("{}":{{{}}})", name, fmt::join(members, ",")));
    });
    return fmt::format("{}", fmt::join(tables, ","));
}

std::string recordings_json(const std::vector<Process>& processes) {
    std::vector<std::string> recordings;
    for (std::size_t process = 0; process < processes.size(); ++process) {
        if (const auto& recording = processes[process].recording)
            recordings.push_back(recording_json(*recording, process));
    }
    return fmt::format("[\n    {}\n  ]", fmt::join(recordings, ",\n    "));
}

void parse_recordings(const Field& field, std::vector<Process>& processes) {
    for (const Field& element : field.list([](const Field& each) { return each; })) {
        const std::uint64_t process = element["process"].required().number();
        element["process"].expect(process < processes.size(), "the place of a process");
        processes[process].recording = parse_recording(element);
    }
}

}  // namespace cleat::report
