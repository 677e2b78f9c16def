#include <fmt/format.h>

#include <limits>
#include <stdexcept>

#include "report/json.hpp"
#include "report/json_support.hpp"
#include "report/merge.hpp"

namespace cleat::report {
namespace {

constexpr int deepest_nesting = 64;

/// A value with its place in the file, so that a complaint can name the field. Absent reads as null, and
/// null as unknown.
class Field {
public:
    Field(const Json& value, std::string path) : value_(value), path_(std::move(path)) {}

    bool is_null() const { return value_.is_null(); }

    Field operator[](const char* key) const {
        static const Json absent;
        expect(value_.is_object(), "an object");
        const auto found = value_.find(key);
        return {found == value_.end() ? absent : *found, path_ + "." + key};
    }

    const Field& required() const {
        if (is_null()) throw std::invalid_argument(path_ + " is missing");
        return *this;
    }

    std::string text() const {
        expect(is_null() || value_.is_string(), "a string");
        return is_null() ? "" : value_.get<std::string>();
    }

    std::uint64_t number() const {
        expect(is_null() || value_.is_number_unsigned(), "a whole number");
        return is_null() ? 0 : value_.get<std::uint64_t>();
    }

    int small_number() const {
        expect(number() <= std::numeric_limits<int>::max(), "a smaller number");
        return static_cast<int>(number());
    }

    bool flag() const {
        expect(is_null() || value_.is_boolean(), "true or false");
        return !is_null() && value_.get<bool>();
    }

    template <class Enum>
    Enum one_of(const std::array<std::string_view, 3>& words) const {
        const auto found = std::ranges::find(words, text());
        expect(found != words.end(), fmt::format("one of {}", fmt::join(words, ", ")));
        return static_cast<Enum>(found - words.begin());
    }

    template <class Read>
    auto list(Read read) const {
        expect(is_null() || value_.is_array(), "an array");
        std::vector<std::invoke_result_t<Read, Field>> elements;
        elements.reserve(value_.size());
        for (std::size_t i = 0; i < value_.size(); ++i) {
            elements.push_back(std::invoke(read, Field(value_[i], fmt::format("{}[{}]", path_, i))));
        }
        return elements;
    }

private:
    void expect(bool holds, std::string_view what) const {
        if (!holds) throw std::invalid_argument(fmt::format("{} should be {}", path_, what));
    }

    const Json& value_;
    std::string path_;
};

Frame parse_frame(const Field& field) {
    return {.function = field["function"].text(),
            .file = field["file"].text(),
            .line = field["line"].small_number(),
            .source = field["source"].text(),
            .module = field["module"].text(),
            .offset = field["offset"].number(),
            .inlined = field["inlined"].flag(),
            .own = field["own"].flag()};
}

Site parse_site(const Field& field) {
    return {.role = field["role"].text(),
            .call = field["call"].text(),
            .label = field["label"].text(),
            .times = std::max<std::uint64_t>(field["times"].number(), 1),
            .object = field["object"].number(),
            .command = field["command"].number(),
            .stack = field["stack"].list(parse_frame)};
}

Finding parse_finding(const Field& field) {
    Finding finding{.rule = field["rule"].required().text(),
                    .severity = field["severity"].one_of<Severity>(severity_words),
                    .count = field["count"].required().number(),
                    .bytes = field["bytes"].number(),
                    .subject = field["subject"].text(),
                    .message = field["message"].required().text(),
                    .note = field["note"].text(),
                    .fix = field["fix"].text(),
                    .detail = field["detail"].text(),
                    .sites = field["sites"].required().list(parse_site),
                    .pids = field["pids"].list(&Field::small_number)};
    finding.facts = recover_facts(finding);
    return finding;
}

Wait parse_wait(const Field& field) {
    Wait wait{.in = parse_site(field["in"])};
    if (!field["for"].is_null()) wait.awaited = parse_site(field["for"]);
    return wait;
}

Process parse_process(const Field& field) {
    return {.pid = field["pid"].small_number(),
            .program = field["program"].text(),
            .calls = field["calls"].number(),
            .end = field["end"].one_of<Process::End>(process_end_words),
            .lost_records = field["lost_records"].number(),
            .damaged = field["damaged"].flag(),
            .unknown_extensions = field["unknown_extensions"].list(&Field::text),
            .waits = field["waits"].list(parse_wait)};
}

Run parse_run(const Field& field) {
    return {.command = field["command"].list(&Field::text),
            .end = field["end"].one_of<Run::End>(run_end_words),
            .status = field["status"].small_number()};
}

Json parse_json(std::string_view text) {
    if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) throw std::runtime_error("is empty");
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest_nesting)
            throw std::runtime_error("is not a cleat report: it is nested too deeply");
        return true;
    };
    try {
        return Json::parse(text, limit_depth);
    } catch (const Json::parse_error& failure) {
        if (failure.byte > text.size()) throw std::runtime_error("is truncated: the JSON ends too early");
        const auto line = 1 + std::ranges::count(text.substr(0, failure.byte - 1), '\n');
        throw std::runtime_error(fmt::format("is not JSON in UTF-8: syntax error in line {}", line));
    } catch (const Json::out_of_range&) {
        throw std::runtime_error("is not a cleat report: it holds a number that is too large");
    }
}

Report parse_document(const Json& json) {
    if (!json.contains("schema") || !json["schema"].is_number_unsigned() || json["schema"] == 0) {
        throw std::runtime_error("is not a cleat report: it has no \"schema\" number; --json writes one");
    }
    const Field root(json, "");
    if (const std::uint64_t schema = root["schema"].number(); schema > json_schema) {
        throw std::runtime_error(fmt::format(
            "has schema {}, and needs a newer cleat: this one reads schema {}", schema, json_schema));
    }
    return {.calls = root["calls"].required().number(),
            .findings = root["findings"].required().list(parse_finding),
            .suppressed = root["suppressed"].number(),
            .runs = root["runs"].list(parse_run),
            .processes = root["processes"].list(parse_process)};
}

}  // namespace

Report parse_report(std::string_view text, std::string_view file_name) {
    try {
        return parse_document(parse_json(text));
    } catch (const std::invalid_argument& failure) {
        throw std::runtime_error(fmt::format("{} is not a cleat report: {}", file_name, failure.what()));
    } catch (const std::runtime_error& failure) {
        throw std::runtime_error(fmt::format("{} {}", file_name, failure.what()));
    }
}

}  // namespace cleat::report
