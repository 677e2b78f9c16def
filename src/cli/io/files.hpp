// Files and streams, with errors that name the path and the cause.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace cleat::cli {

std::string read_file(const std::string& path);

/// Returns the error, or 0. Waits where the program has made the descriptor non-blocking.
int write_all(int descriptor, std::string_view text);

/// Throws if the standard output does not take the text.
void print(std::string_view text);

/// For the standard error. Returns false if the text is lost, unless the user closed that stream.
bool print_message(std::string_view text);

/// A read-only view that follows what other processes write to the file.
class MappedFile {
public:
    explicit MappedFile(int descriptor);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    std::span<const std::byte> bytes() const { return bytes_; }

private:
    std::span<const std::byte> bytes_;
};

}  // namespace cleat::cli
