// Files and streams, with errors that name the path and the cause.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace cleat::cli {

std::string read_file(const std::string& path);

/// Throws as `write_file` would, but leaves the file as it is.
void check_writable(const std::string& path);
void write_file(const std::string& path, std::string_view text);

/// For messages, whose loss must not stop the other outputs.
void print(std::FILE* stream, std::string_view text);

/// A private directory that is removed with all that it holds.
class TemporaryDirectory {
public:
    TemporaryDirectory();
    ~TemporaryDirectory();
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

/// A read-only view that follows what other processes write to the file.
class MappedFile {
public:
    explicit MappedFile(const std::string& path);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    std::span<const std::byte> bytes() const { return bytes_; }

private:
    std::span<const std::byte> bytes_;
};

}  // namespace cleat::cli
