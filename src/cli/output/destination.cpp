#include "cli/output/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <charconv>
#include <random>

#include "cli/failure.hpp"
#include "cli/io/descriptor.hpp"
#include "cli/io/files.hpp"

namespace cleat::cli {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;

std::optional<int> descriptor_named(const fs::path& path) {
    std::error_code ignored;
    if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
    const std::string digits = path.filename();
    int descriptor = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), descriptor);
    return descriptor;
}

// Not weakly_canonical: a link may point at a file that does not exist yet, or at an open descriptor.
fs::path follow_links(fs::path path) {
    std::error_code error;
    for (int links = 0; links < most_links && !descriptor_named(path); ++links) {
        const fs::path next = fs::read_symlink(path, error);
        if (error) break;
        path = path.parent_path() / next;
    }
    return path;
}

bool is_open_as(const fs::path& path, int descriptor) {
    struct stat named{};
    struct stat open{};
    return stat(path.c_str(), &named) == 0 && S_ISREG(named.st_mode) && fstat(descriptor, &open) == 0 &&
           named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

fs::path directory_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

fs::path name_beside(const fs::path& path) {
    return directory_of(path) / fmt::format(".cleat-{}-{:x}", getpid(), std::random_device{}());
}

Descriptor create(const fs::path& path) {
    return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

}  // namespace

Destination::Destination(std::string name) : name_(std::move(name)) {
    if (name_.empty()) throw Failure("an output file's name is empty");
    if (name_ == "-") name_ = "/dev/stdout";
    for (std::size_t at = 0; (at = name_.find("%p", at)) != std::string::npos;) {
        name_.replace(at, 2, std::to_string(getpid()));
    }
    target_ = follow_links(name_);
    // Opening these anew would cut off what the program writes there.
    descriptor_ = descriptor_named(target_);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (!descriptor_ && is_open_as(target_, stream)) descriptor_ = stream;
    }
    check_writable();
}

void Destination::check_writable() const {
    if (descriptor_) {
        const int flags = fcntl(*descriptor_, F_GETFL);
        if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) throw cannot("write", name_, EBADF);
        return;
    }
    std::error_code error;
    const fs::file_status status = fs::status(target_, error);
    if (fs::is_directory(status)) throw cannot("write", name_, EISDIR);
    if (fs::exists(status)) {
        if (access(target_.c_str(), W_OK) != 0) throw cannot("write", name_);
        return;
    }
    if (error != std::errc::no_such_file_or_directory) throw cannot("write", name_, error.value());
    const fs::path probe = name_beside(target_);
    if (!create(probe)) throw cannot("write", name_);
    unlink(probe.c_str());
}

bool Destination::is_standard_output() const { return descriptor_ == STDOUT_FILENO; }

bool Destination::is_file() const {
    std::error_code ignored;
    return !descriptor_ && !fs::is_other(target_, ignored);
}

bool Destination::is_same_as(const Destination& other) const {
    if (descriptor_ || other.descriptor_) return descriptor_ == other.descriptor_;
    if (target_ == "/dev/null") return false;
    std::error_code ignored;
    return is_same_file_as(other.target_) ||
           (target_.filename() == other.target_.filename() &&
            fs::equivalent(directory_of(target_), directory_of(other.target_), ignored));
}

bool Destination::is_same_file_as(const std::string& path) const {
    std::error_code ignored;
    return fs::is_regular_file(target_, ignored) && fs::equivalent(target_, path, ignored);
}

bool Destination::replaces_something() const {
    std::error_code error;
    return is_file() && fs::file_size(target_, error) > 0 && !error;
}

void Destination::write(std::string_view text) const {
    int error = 0;
    if (descriptor_) {
        error = write_all(*descriptor_, text);
    } else if (is_file()) {
        error = replace_file(text);
        // The folder is not the user's, or the file is mounted by itself, as into a container.
        const bool cannot_rename = error == EACCES || error == EPERM || error == EROFS || error == EBUSY;
        if (cannot_rename && access(target_.c_str(), W_OK) == 0) error = overwrite_file(text);
    } else {
        const Descriptor device(open(target_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
        error = device ? write_all(device.get(), text) : errno;
    }
    if (error != 0) throw cannot("write", name_, error);
}

int Destination::replace_file(std::string_view text) const {
    const fs::path temporary = name_beside(target_);
    const Descriptor file = create(temporary);
    if (!file) return errno;
    if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
        // Only root may give a file away.
        [[maybe_unused]] const int owned = fchown(file.get(), old.st_uid, old.st_gid);
        fchmod(file.get(), old.st_mode & ACCESSPERMS);
    }
    int error = write_all(file.get(), text);
    if (error == 0 && (fdatasync(file.get()) != 0 || rename(temporary.c_str(), target_.c_str()) != 0))
        error = errno;
    if (error != 0) unlink(temporary.c_str());
    return error;
}

int Destination::overwrite_file(std::string_view text) const {
    const Descriptor file(open(target_.c_str(), O_RDWR | O_CLOEXEC));
    if (!file) return errno;
    const auto size = static_cast<off_t>(text.size());
    // With the room secured first, a full disk leaves the old text whole.
    if (const int error = size > 0 ? posix_fallocate(file.get(), 0, size) : 0) return error;
    if (const int error = write_all(file.get(), text)) return error;
    return ftruncate(file.get(), size) == 0 ? 0 : errno;
}

}  // namespace cleat::cli
