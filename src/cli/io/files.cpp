#include "cli/io/files.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>

#include "cli/failure.hpp"

namespace cleat::cli {
namespace {

constexpr std::size_t largest_input_mib = 512;

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

}  // namespace

std::string read_file(const std::string& path) {
    const File file(std::fopen(path.c_str(), "rbe"));
    if (!file) throw cannot("read", path);
    std::string text;
    std::array<char, 65536> chunk{};
    while (const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
        text.append(chunk.data(), size);
        if (text.size() > largest_input_mib << 20) {
            throw Failure(fmt::format("cannot read {}: it is larger than {} MiB", path, largest_input_mib));
        }
    }
    if (std::ferror(file.get())) throw cannot("read", path);
    return text;
}

int write_all(int descriptor, std::string_view text) {
    while (!text.empty()) {
        if (const ssize_t written = write(descriptor, text.data(), text.size()); written >= 0) {
            text.remove_prefix(written);
        } else if (errno == EAGAIN) {
            pollfd writable{.fd = descriptor, .events = POLLOUT};
            poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

void print(std::string_view text) {
    if (const int error = write_all(STDOUT_FILENO, text)) throw cannot("write", "the standard output", error);
}

bool print_message(std::string_view text) {
    const int error = write_all(STDERR_FILENO, text);
    return error == 0 || error == EBADF || error == EPIPE;
}

MappedFile::MappedFile(int descriptor) {
    const off_t size = lseek(descriptor, 0, SEEK_END);
    if (size <= 0) return;
    void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED) throw cannot("map", "a journal");
    bytes_ = {static_cast<const std::byte*>(start), static_cast<std::size_t>(size)};
}

MappedFile::~MappedFile() {
    if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

}  // namespace cleat::cli
