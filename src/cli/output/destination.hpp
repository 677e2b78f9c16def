// Where one output goes, and how it gets there without harm to what was there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cleat::cli {

class Destination {
public:
    /// Takes a name from the command line. Throws if nothing can be written there.
    explicit Destination(std::string name);

    const std::string& name() const { return name_; }
    bool is_standard_output() const;
    /// As opposed to a stream, pipe or device.
    bool is_file() const;
    bool is_same_as(const Destination& other) const;
    bool is_same_file_as(const std::string& path) const;

    /// Whether writing would replace a file that is not empty.
    bool replaces_something() const;

    /// A file gets the whole text or stays as it was.
    void write(std::string_view text) const;

private:
    void check_writable() const;
    int replace_file(std::string_view text) const;
    int overwrite_file(std::string_view text) const;

    std::string name_;
    std::filesystem::path target_;   ///< With links followed.
    std::optional<int> descriptor_;  ///< If it is one that cleat inherited.
};

}  // namespace cleat::cli
