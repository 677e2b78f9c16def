#include "cli/io/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "cli/failure.hpp"

namespace cleat::cli {
namespace {

constexpr std::size_t largest_input_mib = 512;

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Opening these anew would cut off what the program wrote there.
std::FILE* standard_stream(const std::string& path) {
    if (path == "/dev/stdout") return stdout;
    return path == "/dev/stderr" ? stderr : nullptr;
}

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

void check_writable(const std::string& path) {
    if (standard_stream(path)) return;
    if (const int created = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666); created >= 0) {
        close(created);
        unlink(path.c_str());
        return;
    }
    if (errno != EEXIST) throw cannot("write", path);
    if (std::filesystem::is_directory(path)) throw cannot("write", path, EISDIR);
    if (access(path.c_str(), W_OK) != 0) throw cannot("write", path);
}

void write_file(const std::string& path, std::string_view text) {
    File opened;
    std::FILE* stream = standard_stream(path);
    if (!stream) {
        opened.reset(std::fopen(path.c_str(), "wbe"));
        stream = opened.get();
    }
    if (!stream || std::fwrite(text.data(), 1, text.size(), stream) != text.size() ||
        std::fflush(stream) != 0) {
        throw cannot("write", path);
    }
}

void print(std::FILE* stream, std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
}

TemporaryDirectory::TemporaryDirectory() {
    const char* chosen = std::getenv("TMPDIR");
    const auto parent = std::filesystem::absolute(chosen && *chosen ? chosen : "/tmp");
    std::string name = parent / "cleat-XXXXXX";
    if (!mkdtemp(name.data())) throw cannot("make a temporary directory in", parent.native());
    path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

MappedFile::MappedFile(const std::string& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) throw cannot("read", path);
    const off_t size = lseek(descriptor, 0, SEEK_END);
    void* start = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0) : nullptr;
    const int code = errno;
    close(descriptor);
    if (start == MAP_FAILED) throw cannot("map", path, code);
    if (!start) return;
    // Read-ahead over a sparse file costs milliseconds.
    madvise(start, size, MADV_RANDOM);
    bytes_ = {static_cast<const std::byte*>(start), static_cast<std::size_t>(size)};
}

MappedFile::~MappedFile() {
    if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

}  // namespace cleat::cli
