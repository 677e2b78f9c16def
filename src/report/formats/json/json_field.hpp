// Reads saved JSON, with complaints that name the field.
#pragma once

#include <fmt/format.h>

#include <limits>
#include <span>
#include <stdexcept>

#include "report/formats/json/json_support.hpp"

namespace cleat::report {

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

    std::int64_t integer() const {
        expect(is_null() || value_.is_number_integer(), "an integer");
        return is_null() ? 0 : value_.get<std::int64_t>();
    }

    double amount() const {
        expect(is_null() || (value_.is_number() && value_ >= 0), "a number that is not negative");
        return is_null() ? 0 : value_.get<double>();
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
    Enum one_of(std::span<const std::string_view> words) const {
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

    /// For long arrays, which `list` would be slow to read.
    std::vector<std::int64_t> integers() const {
        expect(value_.is_array() && std::ranges::all_of(value_, &Json::is_number_integer),
               "an array of integers");
        std::vector<std::int64_t> elements;
        elements.reserve(value_.size());
        for (const Json& element : value_) elements.push_back(element.get<std::int64_t>());
        return elements;
    }

    void expect(bool holds, std::string_view what) const {
        if (!holds) throw std::invalid_argument(fmt::format("{} should be {}", path_, what));
    }

private:
    const Json& value_;
    std::string path_;
};

Site parse_site(const Field& field);

}  // namespace cleat::report
